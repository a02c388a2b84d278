//! HTTP downloads, with their progress.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::progress::Progress;

pub(crate) const MEGABYTE: u64 = 1_000_000;
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// A client that trusts the system's certificates, and gives up on a server that is silent for `idle_timeout`.
pub fn agent(idle_timeout: Duration) -> Agent {
    #[expect(deprecated, reason = "public files need no post-quantum secrecy, and ring builds far faster")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .tls_config(tls.build())
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(idle_timeout))
        .timeout_per_read(Some(idle_timeout))
        .build()
        .new_agent()
}

/// Fetches at most `limit` bytes.
pub(crate) fn download(url: &str, limit: u64, progress: &dyn Progress) -> Result<Vec<u8>> {
    progress.note(&format!("Downloading {url}"));
    let fetch = || -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        copy(agent(IDLE_TIMEOUT).get(url).call()?.into_body(), limit, &mut bytes, "Downloading", progress)?;
        Ok(bytes)
    };
    fetch().with_context(|| format!("cannot download {url}"))
}

/// Copies a response's body, as a stage whose steps are megabytes.
pub(crate) fn copy(
    body: Body,
    limit: u64,
    to: &mut impl Write,
    stage: &str,
    progress: &dyn Progress,
) -> io::Result<()> {
    progress.begin(stage, body.content_length().map(|bytes| bytes.div_ceil(MEGABYTE) as usize));
    let mut body = body.into_with_config().limit(limit).reader();
    for megabytes in 1.. {
        if io::copy(&mut body.by_ref().take(MEGABYTE), to)? == 0 {
            break;
        }
        progress.reached(megabytes);
    }
    Ok(())
}
