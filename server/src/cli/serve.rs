use std::path::PathBuf;

use anyhow::{Context, Result};
use burn::tensor::Device;
use clap::Args;
use tokio::net::TcpListener;

use crate::{files, http};

#[derive(Args)]
pub struct Serve {
    /// Where to listen. Port 0 takes any free one
    #[arg(long, default_value = "127.0.0.1:8080")]
    addr: String,
    /// A bundle from `r2a train` [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
}

impl Serve {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        // Opened here so that a bad bundle stops the server, and not every visitor's page.
        let (_, bundle) = files::open_bundle(self.model.as_deref(), &Device::flex())?;
        let app = http::router(bundle)?;
        let listener =
            TcpListener::bind(&self.addr).await.with_context(|| format!("cannot listen on {}", self.addr))?;
        println!("r2a is running at http://{}/playground", listener.local_addr()?);
        Ok(axum::serve(listener, app).await?)
    }
}
