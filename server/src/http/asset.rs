use std::io::Read;

use anyhow::Result;
use axum::body::Bytes;
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY,
    VARY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::read::GzEncoder;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

/// A file held in memory and compressed once, on first demand. Browsers keep it and ask only
/// whether it has changed, so a new bundle or release is never hidden by a cache.
pub struct Asset {
    plain: Bytes,
    gzipped: OnceCell<Bytes>,
    content_type: HeaderValue,
    hash: String,
}

impl Asset {
    pub fn new(bytes: Bytes, content_type: &str) -> Result<Self> {
        let hash = format!("\"{}\"", hex::encode(&Sha256::digest(&bytes)[..16]));
        Ok(Self { plain: bytes, gzipped: OnceCell::new(), content_type: content_type.parse()?, hash })
    }

    pub async fn respond(&self, request: &HeaderMap) -> Response {
        // Weak, because the plain and the compressed form share it.
        let tag = [(ETAG, format!("W/{}", self.hash))];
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
        if listed(request, IF_NONE_MATCH).any(|tag| tag.trim_start_matches("W/") == self.hash) {
            return (StatusCode::NOT_MODIFIED, caching).into_response();
        }
        let content_type = [(CONTENT_TYPE, self.content_type.clone())];
        if listed(request, ACCEPT_ENCODING).any(accepts_gzip) {
            let body = self.gzipped.get_or_init(|| gzip(self.plain.clone())).await.clone();
            (caching, content_type, [(CONTENT_ENCODING, "gzip")], body).into_response()
        } else {
            (caching, content_type, self.plain.clone()).into_response()
        }
    }
}

fn listed(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    headers
        .get_all(name)
        .into_iter()
        .flat_map(HeaderValue::to_str)
        .flat_map(|value| value.split(','))
        .map(str::trim)
}

fn accepts_gzip(entry: &str) -> bool {
    let (coding, quality) = entry.split_once(';').unwrap_or((entry, "q=1"));
    coding.trim().eq_ignore_ascii_case("gzip") && quality.trim().trim_start_matches("q=").parse() != Ok(0.0)
}

async fn gzip(plain: Bytes) -> Bytes {
    let compress = move || {
        let mut gzipped = Vec::new();
        GzEncoder::new(&plain[..], Compression::default())
            .read_to_end(&mut gzipped)
            .expect("memory can be read");
        gzipped.into()
    };
    tokio::task::spawn_blocking(compress).await.expect("compression does not panic")
}
