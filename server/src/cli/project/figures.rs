//! A project's accuracy, shares and report.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use r2a_files as files;
use r2a_store::{Project, Store, Time};

use crate::cli::print_line;
use crate::figures::{Grouping, Study, document};
use crate::report::AnnotationIndex;

pub async fn print_figures(store: &Store, project: &Project) -> Result<()> {
    let mut index = AnnotationIndex::default();
    let standings = index.standings(store, project).await?;
    print_line(&Study::read(store, project, &standings).await?.figures().await?)
}

#[derive(Args)]
pub struct Shares {
    /// The question [default: the only one]
    #[arg(long, value_name = "NAME")]
    question: Option<String>,
    /// Correct this proposer's labels, and not the classifier's
    #[arg(long, value_name = "NAME")]
    proposer: Option<String>,
    #[command(flatten)]
    grouping: Grouping,
}

impl Shares {
    pub async fn run(self, store: &Store, project: &Project) -> Result<()> {
        let question = project.question(self.question.as_deref())?;
        let mut index = AnnotationIndex::default();
        let standings = index.standings(store, project).await?;
        let mut study = Study::read(store, project, &standings).await?;
        study.use_proposals(question, self.proposer.as_deref()).await?;
        let shares = study.shares(question, None, &study.count_rows(&self.grouping).await?)?;
        ensure!(
            shares.sample.answered > 0,
            "no randomly drawn text has an answer, so there are no shares. Annotate some with `r2a project set --order random`; \
             or, if the imported annotations are a random sample, say so with `r2a project declare-sample`"
        );
        shares.sample.cautions().iter().for_each(|caution| note!("warning: {caution}"));
        shares.lines.iter().try_for_each(print_line)
    }
}

#[derive(Args)]
pub struct Report {
    /// The HTML file to write, with the codebook, agreement, evaluation, shares and a methods paragraph. It names no annotator
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    grouping: Grouping,
}

impl Report {
    pub async fn run(self, store: &Store, project: &Project) -> Result<()> {
        let mut index = AnnotationIndex::default();
        let report = index.analyse(store, project).await?.report;
        let Some(out) = self.out else {
            ensure!(self.grouping.by.is_none(), "--by is for the HTML report; give --out report.html");
            return print_line(&report);
        };
        let is_html = out
            .extension()
            .is_some_and(|ending| ["html", "htm"].iter().any(|html| ending.eq_ignore_ascii_case(html)));
        ensure!(is_html, "the report is a web page, so --out must end in .html");
        let title = format!("<title>{}", document::TITLE);
        let is_report = |path: &Path| Ok(String::from_utf8_lossy(&files::start_of(path)?).contains(&title));
        files::check_output(&out, store.file(), "a report that r2a wrote", is_report)?;
        let standings = index.standings(store, project).await?;
        let study = Study::read(store, project, &standings).await?;
        files::write_whole(
            &out,
            document::write(&study, &report, &self.grouping, Time::now()).await?.as_bytes(),
        )
    }
}
