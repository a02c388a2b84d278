use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use ureq::tls::{RootCerts, TlsConfig};

/// A client that trusts the system's certificates, and gives a request so much time.
pub fn agent(timeout: Duration) -> ureq::Agent {
    #[expect(deprecated, reason = "public files need no post-quantum secrecy, and ring builds far faster")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(timeout))
        .build()
        .new_agent()
}

/// Fetches at most `limit` bytes, with a progress bar.
pub fn download(url: &str, limit: u64) -> Result<Vec<u8>> {
    eprintln!("Downloading {url}");
    let fetch = || -> Result<Vec<u8>> {
        let body = agent(Duration::from_secs(3600)).get(url).call()?.into_body();
        let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.set_style(ProgressStyle::with_template("{bar:30} {bytes}/{total_bytes}")?);
        let mut bytes = Vec::new();
        bar.wrap_read(body.into_with_config().limit(limit).reader()).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    fetch().with_context(|| format!("cannot download {url}"))
}
