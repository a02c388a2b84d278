use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use r2a_files as files;

use super::terminal::Terminal;
use super::{Caching, Computing, print};
use crate::experiment::{Config, Experiment, Lab, Overrides, report};

#[derive(Args)]
pub struct Compare {
    /// TOML files that each describe an experiment; the flags below override their keys
    #[arg(value_name = "CONFIG")]
    configs: Vec<PathBuf>,
    /// The folder for results.json, report.html, classroom.json and the finished work from which a run resumes
    #[arg(long, value_name = "DIR", default_value = "comparison")]
    out: PathBuf,
    /// A bundle from `r2a train`, for experiments that train none [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    computing: Computing,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let terminal = Terminal::default();
        let experiments = self.experiments(&terminal)?;
        let runtime = self.caching.runtime(self.computing.open()?, &terminal)?;
        let lab = Lab::open(&self.out.join("work"), self.model.as_deref(), self.computing.seed, &runtime)?;
        let [json, html, classroom] =
            ["results.json", "report.html", "classroom.json"].map(|name| self.out.join(name));
        for (output, mark) in [&json, &html, &classroom].into_iter().zip(report::MARKS) {
            let is_earlier =
                |path: &Path| Ok(String::from_utf8_lossy(&files::start_of(path)?).contains(mark));
            files::check_output(
                output,
                self.configs.iter().chain(&self.model),
                "from `r2a compare`",
                is_earlier,
            )?;
        }
        let mut findings = Vec::new();
        for experiment in &experiments {
            findings.push(experiment.run(&lab).with_context(|| format!("in \"{}\"", experiment.title))?);
            terminal.clear();
            files::write_whole(&json, &serde_json::to_vec(&report::json(&findings))?)?;
            files::write_whole(&html, report::page(&findings).as_bytes())?;
            files::write_whole(&classroom, report::for_classroom(&findings).as_bytes())?;
            print(&findings[findings.len() - 1].to_string())?;
        }
        let (asked, run) = lab.tally();
        if run < asked {
            note!("{} of {asked} fits were already done, and were not run again", asked - run);
        }
        note!("Wrote {} and {}", json.display(), html.display());
        Ok(())
    }

    /// All are checked before any is run.
    fn experiments(&self, terminal: &Terminal) -> Result<Vec<Experiment>> {
        let resolve = |config: Config| {
            let mut experiment = config.resolve(&self.overrides, self.computing.seed, terminal)?;
            experiment.check_sources(terminal)?;
            Ok(experiment)
        };
        if self.configs.is_empty() {
            return Ok(vec![resolve(Config::default())?]);
        }
        let read =
            |path: &PathBuf| Config::read(path).and_then(resolve).with_context(|| path.display().to_string());
        self.configs.iter().map(read).collect()
    }
}
