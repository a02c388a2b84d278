//! Refuses a job that could only fail, and says what it lacks.

use r2a_learn::classifier::Method;
use r2a_shared::api::{JobRequest, Report};
use r2a_store::{Error, Project, Result, Store};
use strum::VariantArray;

const MIN_TEXTS: u64 = 10;
const MIN_FOR_A_CURVE: u64 = 40;
const MIN_OF_A_LABEL: u64 = 3;
const MAX_UPDATES: u32 = 100_000;
const MAX_SOURCES: usize = 20;

pub fn method(name: Option<&str>) -> Result<Method> {
    let offered = || Method::VARIANTS.iter().copied().filter(|&method| method != Method::Oracle);
    offered().find(|method| method.to_string() == name.unwrap_or("auto")).ok_or_else(|| {
        Error::Invalid(format!(
            "the method must be one of {:?}",
            offered().map(|method| method.to_string()).collect::<Vec<_>>()
        ))
    })
}

/// The request as it will be stored, with its defaults settled.
pub async fn admit(
    mut request: JobRequest,
    store: &Store,
    project: &Project,
    report: impl AsyncFn(&Project) -> Result<Report>,
) -> Result<JobRequest> {
    let other = async |name: &str| match store.project(name).await? {
        other if other.id == project.id => {
            Err(Error::Invalid(format!("{name:?} is this project; a source or a dev set must be another")))
        }
        other => report(&other).await,
    };
    match &mut request {
        JobRequest::Classifier { method: name, dev, .. } => {
            let (method, own) = (method(name.as_deref())?, report(project).await?);
            enough(&own, MIN_TEXTS, "training")?;
            if let Some(plain) = method.without_rationales() {
                highlighted(
                    &own,
                    &format!("{method} needs highlights, and there are none; {plain} needs none"),
                )?;
            }
            if let Some(dev) = dev {
                enough(&other(dev).await?, MIN_TEXTS, "a dev set")?;
            }
            *name = Some(method.to_string());
        }
        JobRequest::Curve {} => {
            let own = report(project).await?;
            enough(&own, MIN_FOR_A_CURVE, "a learning curve")?;
            highlighted(&own, "the curve compares learning with and without highlights, and there are none")?;
        }
        JobRequest::Styles {} => {
            let own = report(project).await?;
            enough(&own, MIN_TEXTS, "the annotator model")?;
            highlighted(&own, "a style is a way of highlighting, and there are no highlights")?;
        }
        JobRequest::Bundle { restaurants, sources, adapt, updates } => {
            sources.sort();
            sources.dedup();
            require(
                *restaurants || !sources.is_empty(),
                "a bundle needs a source task: the restaurants, or another project",
            )?;
            require(sources.len() <= MAX_SOURCES, &format!("a bundle takes up to {MAX_SOURCES} projects"))?;
            let in_range = updates.is_none_or(|updates| (1..=MAX_UPDATES).contains(&updates));
            require(in_range, &format!("the updates must be from 1 to {MAX_UPDATES}"))?;
            require(!*adapt || project.work_items > 0, "the project has no texts to adapt to")?;
            for source in sources {
                enough(&other(source).await?, MIN_FOR_A_CURVE, "a source task")?;
            }
        }
        JobRequest::Labels { classifier, every_item, .. } => {
            *classifier = Some(store.classifier(project, classifier.as_deref()).await?);
            let own = report(project).await?;
            require(
                *every_item || own.training_texts < own.items,
                "every item has an annotation, so none is left to label; add texts first",
            )?;
        }
    }
    Ok(request)
}

fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(cause.into())) }
}

fn enough(report: &Report, fewest: u64, purpose: &str) -> Result<()> {
    let (name, texts) = (&report.name, report.training_texts);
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

fn highlighted(report: &Report, cause: &str) -> Result<()> {
    require(
        report.workers.iter().any(|worker| !worker.summary.excluded && worker.marked_share > Some(0.0)),
        cause,
    )
}
