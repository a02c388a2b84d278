//! The pages' files, which are embedded at build time, and the static site that some of them make.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use r2a_shared::protocol::BUNDLE_URL;
use rust_embed::EmbeddedFile;

use crate::files;

/// What the playground needs to run on the CPU, and so what is kept for offline use.
const PLAYGROUND: [&str; 6] =
    ["page.js", "page_bg.wasm", "worker.js", "cpu_worker.js", "cpu_worker_bg.wasm", "icon.svg"];
const ONLINE_ONLY: [&str; 3] = ["offline.js", "webgpu_worker.js", "webgpu_worker_bg.wasm"];

#[derive(rust_embed::Embed)]
#[folder = "../dist"]
#[allow_missing = true]
pub struct WebApp;

impl WebApp {
    pub fn file(name: &str) -> Result<EmbeddedFile> {
        Self::get(name).context("this r2a was built without its web app; build it with `make`")
    }

    /// Writes the playground, with this bundle, to a new folder or over an earlier site.
    pub fn write_site(folder: &Path, bundle: &[u8]) -> Result<()> {
        let is_site = ["page_bg.wasm", BUNDLE_URL].iter().all(|name| folder.join(name).is_file());
        ensure!(
            is_site || !folder.join("index.html").exists(),
            "{} has an index.html that is not r2a's, and it would be lost; choose another --out",
            folder.display()
        );
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        for name in PLAYGROUND.into_iter().chain(ONLINE_ONLY) {
            files::write_whole(&folder.join(name), &Self::file(name)?.data)?;
        }
        files::write_whole(&folder.join(BUNDLE_URL), bundle)?;
        let kept = format!("./,index.html,{BUNDLE_URL},{}", PLAYGROUND.join(","));
        let keep =
            format!("<script>navigator.serviceWorker?.register('offline.js?keep={kept}')</script></head>");
        let page = str::from_utf8(&Self::file("index.html")?.data)?.replacen("</head>", &keep, 1);
        files::write_whole(&folder.join("index.html"), page.as_bytes())
    }
}
