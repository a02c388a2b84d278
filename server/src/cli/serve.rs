use std::num::NonZeroU32;

use anyhow::{Context, Result};
use clap::Args;
use r2a_store::Time;
use tokio::net::TcpListener;
use tracing::Level;

use super::service::Service;
use crate::http;
use crate::http::prolific::{self, Verifier};

#[derive(Args)]
pub struct Serve {
    /// Where to listen. Port 0 takes any free one
    #[arg(long, default_value = "127.0.0.1:8080")]
    addr: String,
    /// The API requests a minute that each annotator may make, and each address without a token
    #[arg(long, value_name = "N", default_value = "6000")]
    rate_limit: NonZeroU32,
    /// Leave training jobs, and the models that choose texts, to `r2a worker`
    #[arg(long)]
    no_jobs: bool,
    /// Log a line for each request
    #[arg(long)]
    log_requests: bool,
    /// Where the keys for Prolific's signed links are fetched from
    #[arg(long, value_name = "URL", default_value = prolific::KEYS_URL, hide_default_value = true)]
    prolific_keys_url: String,
    #[command(flatten)]
    service: Service,
}

impl Serve {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let (runner, model_files) =
            self.service.open(if self.log_requests { Level::DEBUG } else { Level::INFO }).await?;
        let store = runner.store.clone();
        let stopping = runner.stopping.clone();
        let listener =
            TcpListener::bind(&self.addr).await.with_context(|| format!("cannot listen on {}", self.addr))?;
        let address = listener.local_addr()?;
        let prolific = Verifier::new(self.prolific_keys_url);
        let app = http::router(
            store.clone(),
            runner.models.clone(),
            model_files,
            self.rate_limit,
            address,
            prolific,
        )?;
        // Windows and Safari do not open 0.0.0.0.
        let site = match address.ip().is_unspecified() {
            true => format!("http://localhost:{}", address.port()),
            false => format!("http://{address}"),
        };
        store.empty_log().await;
        let console = match store.sign_in_code(Time::now()).await? {
            Some(code) => {
                format!("The owner's link, which works once, within an hour: {site}/console#code={code}")
            }
            None => format!("The console is at {site}/console (`r2a owner-token` makes a new link to it)"),
        };
        super::print(&format!("r2a is running at {site}/playground\n{console}\n"))?;
        let jobs = (!self.no_jobs).then(|| runner.start());
        http::connections::serve(listener, app, stopping).await;
        if let Some(jobs) = jobs {
            jobs.await?;
        }
        store.close().await;
        Ok(())
    }
}
