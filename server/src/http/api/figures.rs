//! The routes for accuracy, shares, agreement and the report.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use r2a_formats::{Format, fold};
use r2a_shared::api::{CoderAgreement, Figures, SampleDeclaration, Shares};
use r2a_store::{Access, Error, Project, Time};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, ProjectPath, Viewed};
use super::error::{ApiError, ApiResult};
use super::extract::{Body, Query};
use super::redaction::shown;
use super::transfer::attachment;
use super::{App, Shared, on_own_thread};
use crate::figures::{Grouping, Study, document, write_table};
use crate::report::coders;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(show_figures))
        .routes(routes!(show_shares))
        .routes(routes!(download_shares))
        .routes(routes!(show_agreement))
        .routes(routes!(download_report))
        .routes(routes!(declare_sample))
}

async fn with_study<T: Send + 'static>(
    app: Shared,
    project: Project,
    access: Access,
    work: impl AsyncFnOnce(&mut Study<'_>) -> r2a_store::Result<T> + Send + 'static,
) -> ApiResult<T> {
    let mut index = app.indexes(project.id).await?.annotations.lock_owned().await;
    let read = async move || {
        let standings = index.standings(&app.store, &project).await?;
        let mut study = Study::read(&app.store, &project, &standings).await?;
        study.hides_workers = !access.is_owner();
        Ok(work(&mut study).await?)
    };
    on_own_thread(read).await
}

fn file(name: &str, bytes: Vec<u8>) -> Response {
    attachment(name, bytes.len() as u64, bytes.into())
}

/// Each question's random sample, and how the latest classifier does on it.
#[utoipa::path(
    get, path = "/projects/{project}/figures", tag = "figures", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), params(ProjectPath),
    responses((status = OK, body = Figures))
)]
async fn show_figures(app: Shared, Viewed(project, access): Viewed) -> ApiResult<Json<Figures>> {
    with_study(app, project, access, async |study| study.figures().await).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Subject {
    /// By default, the only one.
    question: Option<String>,
    /// By default, all of them.
    label: Option<String>,
    /// The proposer whose labels to correct. By default, the classifier's are.
    proposer: Option<String>,
}

async fn shares(
    app: Shared,
    project: Project,
    access: Access,
    subject: Subject,
    grouping: Grouping,
) -> ApiResult<Shares> {
    let question = project.question(subject.question.as_deref())?;
    with_study(app, project, access, async move |study| {
        study.use_proposals(question, subject.proposer.as_deref()).await?;
        study.shares(question, subject.label.as_deref(), &study.count_rows(&grouping).await?)
    })
    .await
}

/// Each label's share of all the rows, or of each group's, from the random sample.
#[utoipa::path(
    get, path = "/projects/{project}/shares", tag = "figures", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), params(ProjectPath, Subject, Grouping),
    responses((status = OK, body = Shares))
)]
async fn show_shares(
    app: Shared,
    Viewed(project, access): Viewed,
    Query(subject): Query<Subject>,
    Query(grouping): Query<Grouping>,
) -> ApiResult<Json<Shares>> {
    shares(app, project, access, subject, grouping).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SharesFile {
    /// By default, csv.
    #[param(inline)]
    to: Option<SharesFormat>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum SharesFormat {
    Csv,
    Svg,
}

/// The same shares, as a table or a chart.
#[utoipa::path(
    get, path = "/projects/{project}/shares/file", tag = "figures", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), params(ProjectPath, Subject, Grouping, SharesFile),
    responses((status = OK, body = String, content_type = "application/octet-stream"))
)]
async fn download_shares(
    app: Shared,
    Viewed(project, access): Viewed,
    Query(subject): Query<Subject>,
    Query(grouping): Query<Grouping>,
    Query(wanted): Query<SharesFile>,
) -> ApiResult<Response> {
    let shares = shares(app, project, access, subject, grouping).await?;
    if shares.lines.is_empty() {
        return Err(Error::Conflict(
            "no randomly drawn text has an answer yet, so there are no shares".into(),
        )
        .into());
    }
    if let Some(SharesFormat::Svg) = wanted.to {
        return Ok(file("shares.svg", shares.chart.into()));
    }
    let mut table = Vec::new();
    write_table(&shares.lines, Format::Csv, &mut table).map_err(ApiError::internal)?;
    Ok(file("shares.csv", table))
}

/// For each question, Cohen's kappa and the share agreed, by label and by pair of annotators.
#[utoipa::path(
    get, path = "/projects/{project}/agreement", tag = "figures", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), params(ProjectPath),
    responses((status = OK, body = Vec<CoderAgreement>))
)]
async fn show_agreement(
    app: Shared,
    Viewed(project, access): Viewed,
) -> ApiResult<Json<Vec<CoderAgreement>>> {
    let mut index = app.indexes(project.id).await?.annotations.lock_owned().await;
    let read = async move || {
        let standings = index.standings(&app.store, &project).await?;
        let annotators = app.store.annotators(&project).await?.into_iter();
        let names: HashMap<_, _> =
            annotators.map(|own| (standings.index.annotators.get(&fold(&own.worker)), own.worker)).collect();
        let name = |coder| names.get(&Some(coder)).cloned().unwrap_or_default();
        let questions = project.codebook().questions.iter().enumerate();
        let all = questions.map(|(place, question)| coders::agreement(&standings, place, question, name));
        Ok(shown(all.collect::<Vec<_>>(), &access))
    };
    on_own_thread(read).await
}

/// One HTML file with the codebook, counts, agreement, evaluation, shares, versions and a methods paragraph. It names no annotator.
#[utoipa::path(
    get, path = "/projects/{project}/report/file", tag = "figures", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), params(ProjectPath, Grouping),
    responses((status = OK, body = String, content_type = "application/octet-stream"))
)]
async fn download_report(
    app: Shared,
    Viewed(project, access): Viewed,
    Query(grouping): Query<Grouping>,
) -> ApiResult<Response> {
    let report = app.analyse(&project).await?.report;
    let page = with_study(app, project, access, async move |study| {
        document::write(study, &report, &grouping, Time::now()).await
    });
    Ok(file("report.html", page.await?.into()))
}

/// Says that the annotations imported so far are of a random sample of the project's present texts, or takes that back.
#[utoipa::path(
    put, path = "/projects/{project}/sample-declaration", tag = "figures", security(("owner" = [])), params(ProjectPath), request_body = SampleDeclaration,
    responses((status = NO_CONTENT))
)]
async fn declare_sample(
    app: Shared,
    Owned(project): Owned,
    Body(declaration): Body<SampleDeclaration>,
) -> ApiResult<StatusCode> {
    app.store.declare_sample(&project, declaration.declared).await?;
    Ok(StatusCode::NO_CONTENT)
}
