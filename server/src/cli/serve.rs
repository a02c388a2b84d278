use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use r2a_learn::{ClassifierSet, Runtime};
use r2a_store::Time;
use tokio::net::TcpListener;
use tracing::Level;

use super::service::Service;
use super::terminal::Terminal;
use crate::http;
use crate::http::prolific::{self, Verifier};
use crate::http::served::Served;

const TOKEN_VARIABLE: &str = "R2A_PREDICT_TOKEN";

#[derive(Args)]
pub struct Serve {
    /// Where to listen. Port 0 takes any free one
    #[arg(long, default_value = "127.0.0.1:8080")]
    addr: String,
    /// Also answer POST /api/v1/predict with this classifier, for the token in R2A_PREDICT_TOKEN or else a new one
    #[arg(long, value_name = "FILE")]
    classifier: Option<PathBuf>,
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

/// It also gives the token, if that is a new one.
fn open_classifier(path: &Path) -> Result<(Served, Option<String>)> {
    let given = std::env::var_os(TOKEN_VARIABLE).map(|token| token.to_string_lossy().trim().to_owned());
    ensure!(
        given
            .as_ref()
            .is_none_or(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())),
        "{TOKEN_VARIABLE} is empty, or has a space or a character outside ASCII; unset it to get a new token"
    );
    let token = given.clone().unwrap_or_else(r2a_store::random_hex::<24>);
    let classifier =
        ClassifierSet::load(&[path], &Runtime { progress: &Terminal::default(), ..Runtime::cpu() })?;
    Ok((Served::start(classifier, &token), given.is_none().then_some(token)))
}

impl Serve {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        let (served, new_token) = self.classifier.as_deref().map(open_classifier).transpose()?.unzip();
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
            served,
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
        let classifier = match new_token {
            Some(Some(token)) => format!(
                "Try the classifier at {site}/try#token={token}\nIts token, for POST /api/v1/predict: {token}\n"
            ),
            Some(None) => format!("Try the classifier, with the token in {TOKEN_VARIABLE}, at {site}/try\n"),
            None => String::new(),
        };
        super::print(&format!("r2a is running at {site}/playground\n{console}\n{classifier}"))?;
        let jobs = (!self.no_jobs).then(|| runner.start());
        http::connections::serve(listener, app, stopping).await;
        if let Some(jobs) = jobs {
            jobs.await?;
        }
        store.close().await;
        Ok(())
    }
}
