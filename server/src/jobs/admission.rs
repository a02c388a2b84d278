//! Refuses a job that could only fail, and says what it lacks.

use futures_util::future::LocalBoxFuture;
use r2a_shared::api::Report;
use r2a_store::{Error, Project, Result, Store};

pub const MIN_TEXTS: u64 = 10;
pub const MIN_FOR_A_CURVE: u64 = 40;
const MIN_OF_A_LABEL: u64 = 3;

/// What a request is checked against.
pub struct Admission<'a> {
    pub store: &'a Store,
    pub project: &'a Project,
    pub report: &'a dyn Fn(Project) -> LocalBoxFuture<'a, Result<Report>>,
}

impl Admission<'_> {
    pub async fn own_report(&self) -> Result<Report> {
        (self.report)(self.project.clone()).await
    }

    pub async fn other_report(&self, name: &str) -> Result<Report> {
        let other = self.store.project(name).await?;
        require(
            other.id != self.project.id,
            &format!("{name:?} is this project; a source or a dev set must be another"),
        )?;
        (self.report)(other).await
    }
}

pub fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(cause.into())) }
}

pub fn enough(report: &Report, fewest: u64, purpose: &str) -> Result<()> {
    let name = &report.name;
    let texts = report.training_texts;
    let more = fewest.saturating_sub(texts);
    require(
        more == 0,
        &format!(
            "{purpose} needs {fewest} annotated texts, and \"{name}\" has {texts}: {more} more are needed"
        ),
    )?;
    let counts: Vec<_> =
        report.labels.iter().map(|count| format!("{} {}", count.texts, count.label)).collect();
    require(
        report.labels.iter().filter(|count| count.texts >= MIN_OF_A_LABEL).count() >= 2,
        &format!(
            "{purpose} needs {MIN_OF_A_LABEL} texts for each of two labels, and \"{name}\" has {}",
            counts.join(", ")
        ),
    )
}

pub fn highlighted(report: &Report, cause: &str) -> Result<()> {
    require(
        report.workers.iter().any(|worker| !worker.summary.excluded && worker.marked_share > Some(0.0)),
        cause,
    )
}
