//! The content security policy. A page loads only from this server, and runs no script but its own.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

/// Each word's heat is a style attribute, and the classroom draws its PNG from a `data:` SVG.
const COMMON: &str = "default-src 'none'; base-uri 'none'; form-action 'none'; connect-src 'self'; worker-src 'self'; \
    img-src 'self' data:; style-src 'self' 'unsafe-inline'; script-src 'self' 'wasm-unsafe-eval'";

/// For one of the app's files. A Web Worker's script needs it too, for it does not take its page's.
/// `page` is the file's HTML, if it has any.
pub fn of(name: &str, page: &str) -> String {
    let scripts =
        page.split("<script").skip(1).filter_map(|rest| rest.split_once('>')?.1.split_once("</script>"));
    let hashes =
        scripts.map(|(script, _)| format!(" 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(script))));
    // The others may stand in a survey or a slide.
    let framing = if name == "console.html" { "; frame-ancestors 'none'" } else { "" };
    format!("{COMMON}{}{framing}", hashes.collect::<String>())
}
