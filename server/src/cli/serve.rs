use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, Result};
use burn::tensor::Device;
use clap::Args;
use tokio::net::TcpListener;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::storage::Storage;
use crate::{files, http};

#[derive(Args)]
pub struct Serve {
    /// Where to listen. Port 0 takes any free one
    #[arg(long, default_value = "127.0.0.1:8080")]
    addr: String,
    /// A bundle from `r2a train` [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// The API requests a minute that each worker may make, and each address without a token
    #[arg(long, value_name = "N", default_value = "6000")]
    rate_limit: NonZeroU32,
    #[command(flatten)]
    storage: Storage,
}

impl Serve {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        tracing_subscriber::registry()
            .with(log.with_filter(Targets::new().with_target("r2a", tracing::Level::INFO)))
            .init();
        // Opened here so that a bad bundle stops the server, and not every visitor's page.
        let (bundle, bytes) = files::open_bundle(self.model.as_deref(), &Device::flex())?;
        let store = self.storage.open().await?;
        let app = http::router(bytes, bundle.lexicon.tokenizer, store.clone(), self.rate_limit)?;
        let listener =
            TcpListener::bind(&self.addr).await.with_context(|| format!("cannot listen on {}", self.addr))?;
        let mut greeting = format!("r2a is running at http://{}/playground\n", listener.local_addr()?);
        if !store.has_owner().await? {
            greeting +=
                &format!("The owner's token, shown only this once: {}\n", store.new_owner_token().await?);
        }
        super::print(&greeting)?;
        Ok(axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await?)
    }
}
