use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use burn::tensor::Device;
use clap::Args;
use tokio::net::TcpListener;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::owner::owner_link;
use super::storage::Storage;
use crate::data::restaurants;
use crate::device::DeviceChoice;
use crate::jobs::Runner;
use crate::models::Models;
use crate::web_app::WebApp;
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
    /// Where training jobs compute
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto)]
    device: DeviceChoice,
    /// A mirror of the restaurant corpus, for jobs that train a bundle
    #[arg(long, value_name = "URL", default_value = restaurants::URL, hide_default_value = true)]
    corpus_url: String,
    /// The models for jobs that train with auto, as in `r2a fit`
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    pretrained: Vec<String>,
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
        let model_files = WebApp::model_files(&bundle)?;
        let models = Arc::new(Models::new(store.clone(), bundle, bytes));
        let listener =
            TcpListener::bind(&self.addr).await.with_context(|| format!("cannot listen on {}", self.addr))?;
        let app = http::router(
            store.clone(),
            models.clone(),
            model_files,
            self.rate_limit,
            listener.local_addr()?,
        )?;
        let site = format!("http://{}", listener.local_addr()?);
        let console = match store.has_owner().await? {
            true => format!("The console is at {site}/console (`r2a owner-token` makes a new link to it)"),
            false => format!(
                "The owner's link, shown only this once: {site}/{}",
                owner_link(&store.new_owner_token().await?)
            ),
        };
        super::print(&format!("r2a is running at {site}/playground\n{console}\n"))?;
        // A job runs in a folder of its own.
        let whole =
            |model: String| std::fs::canonicalize(&model).map_or(model, |path| path.to_string_lossy().into());
        let pretrained = self.pretrained.into_iter().map(whole).collect();
        Runner { store, models, device: self.device, corpus_url: self.corpus_url, pretrained }.start();
        Ok(axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await?)
    }
}
