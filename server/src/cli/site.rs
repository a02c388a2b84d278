use std::path::PathBuf;

use anyhow::Result;
use burn::tensor::Device;
use clap::Args;
use serde_json::json;

use super::print_line;
use crate::http::web_app::WebApp;

#[derive(Args)]
pub struct Site {
    /// The folder to write, for any file server to serve under any path
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A bundle from `r2a train`, `tune` or `learn-attention` [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
}

impl Site {
    pub fn run(self) -> Result<()> {
        let (bundle, _) = r2a_learn::model_file::open_any_bundle(self.model.as_deref(), &Device::flex())?;
        WebApp::write_site(&self.out, &bundle)?;
        let path = |name| self.out.join(name).to_string_lossy().into_owned();
        print_line(&json!({"page": path("index.html"), "tour": path("classroom.html")}))
    }
}
