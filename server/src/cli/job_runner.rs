use anyhow::Result;
use clap::Args;
use tracing::Level;

use super::service::Service;

#[derive(Args)]
pub struct JobRunner {
    #[command(flatten)]
    service: Service,
}

impl JobRunner {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let (runner, _) = self.service.open(Level::INFO).await?;
        let store = runner.store.clone();
        tracing::info!(database = store.name(), "waiting for jobs");
        runner.start().await?;
        store.close().await;
        Ok(())
    }
}
