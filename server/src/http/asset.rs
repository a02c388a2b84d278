use std::io::Read;

use anyhow::Result;
use axum::body::Bytes;
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, REFERRER_POLICY, VARY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

/// A file held in memory. Browsers keep it and ask only whether it has changed, so a new bundle or
/// release is never hidden by a cache.
pub struct Asset {
    given: Bytes,
    is_gzipped: bool,
    /// The other form, made once, on first demand. tower-http would compress it again for each request.
    converted: OnceCell<Bytes>,
    content_type: HeaderValue,
    tag: ETag,
}

impl Asset {
    pub fn plain(bytes: Bytes, content_type: &str) -> Result<Self> {
        // Weak, because the plain and the compressed form share it.
        let tag = format!("W/\"{}\"", hex::encode(&Sha256::digest(&bytes)[..16])).parse()?;
        let content_type = content_type.parse()?;
        Ok(Self { given: bytes, is_gzipped: false, converted: OnceCell::new(), content_type, tag })
    }

    pub fn gzipped(bytes: Bytes, content_type: &str) -> Result<Self> {
        Ok(Self { is_gzipped: true, ..Self::plain(bytes, content_type)? })
    }

    pub async fn respond(&self, request: &HeaderMap) -> Response {
        let mut tag = HeaderMap::new();
        tag.typed_insert(self.tag.clone());
        let caching = (
            tag,
            [
                (CACHE_CONTROL, "public, no-cache"),
                (VARY, "accept-encoding"),
                // A page's address may hold an invite.
                (REFERRER_POLICY, "no-referrer"),
                (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            ],
        );
        if request.typed_get::<IfNoneMatch>().is_some_and(|known| !known.precondition_passes(&self.tag)) {
            return (StatusCode::NOT_MODIFIED, caching).into_response();
        }
        let wants_gzip = accepts_gzip(request);
        let body = match wants_gzip == self.is_gzipped {
            true => &self.given,
            false => self.converted.get_or_init(|| self.convert()).await,
        };
        let encoding = wants_gzip.then_some([(CONTENT_ENCODING, "gzip")]);
        (caching, [(CONTENT_TYPE, self.content_type.clone())], encoding, body.clone()).into_response()
    }

    async fn convert(&self) -> Bytes {
        let given = self.given.clone();
        let is_gzipped = self.is_gzipped;
        let convert = move || {
            let mut converted = Vec::new();
            let read = match is_gzipped {
                true => GzDecoder::new(&given[..]).read_to_end(&mut converted),
                false => GzEncoder::new(&given[..], Compression::default()).read_to_end(&mut converted),
            };
            read.expect("r2a made these bytes");
            converted.into()
        };
        tokio::task::spawn_blocking(convert).await.expect("compression does not panic")
    }
}

/// The `headers` crate has no type for this header.
fn accepts_gzip(request: &HeaderMap) -> bool {
    let values = request.get_all(ACCEPT_ENCODING).into_iter().flat_map(HeaderValue::to_str);
    values.flat_map(|value| value.split(',')).any(|entry| {
        let (coding, quality) = entry.split_once(';').unwrap_or((entry, "q=1"));
        coding.trim().eq_ignore_ascii_case("gzip")
            && quality.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}
