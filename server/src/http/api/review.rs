//! The routes for watching a study, and ruling on its annotators and answers.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use r2a_shared::api::{
    ConsentRecord, Disagreement, Disagreements, Exclusion, Report, Settlement, WorkerName, WorkerSummary,
};
use r2a_store::{self as store, Project};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, ProjectPath, Reviewed, Viewed};
use super::error::ApiResult;
use super::extract::{Body, Query};
use super::redaction::shown;
use super::{App, Shared, on_own_thread};
use crate::report::Analysis;

const PAGE: usize = 10;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(show_report))
        .routes(routes!(list_disagreements))
        .routes(routes!(list_opinions))
        .routes(routes!(settle_item))
        .routes(routes!(list_workers))
        .routes(routes!(list_consents))
        .routes(routes!(exclude_worker))
        .routes(routes!(revoke_worker))
        .routes(routes!(erase_worker))
}

impl App {
    pub(super) async fn analyse(&self, project: &Project) -> store::Result<Analysis> {
        let mut index = self.indexes(project.id).await?.annotations.lock_owned().await;
        let store = self.store.clone();
        let project = project.clone();
        on_own_thread(async move || index.analyse(&store, &project).await).await
    }
}

/// Progress, agreement and each annotator's figures.
#[utoipa::path(
    get, path = "/projects/{project}/report", tag = "review", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath), responses((status = OK, body = Report))
)]
async fn show_report(app: Shared, Viewed(project, access): Viewed) -> ApiResult<Json<Report>> {
    Ok(shown(app.analyse(&project).await?.report, &access))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct Page {
    /// By default, all of them.
    question: Option<String>,
    /// The settled items, and not the open ones.
    settled: bool,
    /// How many to pass over.
    skip: u32,
}

/// Ten of the items whose labels for a question differ, with everyone's answer.
#[utoipa::path(
    get, path = "/projects/{project}/disagreements", tag = "review", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath, Page), responses((status = OK, body = Disagreements))
)]
async fn list_disagreements(
    app: Shared,
    Viewed(project, access): Viewed,
    Query(page): Query<Page>,
) -> ApiResult<Json<Disagreements>> {
    let analyse = app.analyse(&project).await?;
    let mut found = if page.settled { analyse.settled } else { analyse.disputed };
    if page.question.is_some() {
        let wanted = project.question(page.question.as_deref())?;
        found.retain(|(_, question)| *question == wanted);
    }
    let mut items = Vec::new();
    for &(position, question) in found.iter().skip(page.skip as usize).take(PAGE) {
        items.push(app.store.disagreement(&project, position, question).await?);
    }
    Ok(shown(Disagreements { total: found.len() as u64, items }, &access))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ItemName {
    /// The item's id.
    pub id: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct QuestionName {
    /// By default, the only one.
    pub question: Option<String>,
}

/// One item with everyone's answer to a question, whether or not they differ.
#[utoipa::path(
    get, path = "/projects/{project}/opinions", tag = "review", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath, ItemName, QuestionName), responses((status = OK, body = Disagreement))
)]
async fn list_opinions(
    app: Shared,
    Viewed(project, access): Viewed,
    Query(item): Query<ItemName>,
    Query(name): Query<QuestionName>,
) -> ApiResult<Json<Disagreement>> {
    let position = app.store.position_of(&project, &item.id).await?;
    let question = project.question(name.question.as_deref())?;
    Ok(shown(app.store.disagreement(&project, position, question).await?, &access))
}

/// Rules on an item's answer to a question. Training then reads only the annotations that agree.
#[utoipa::path(
    post, path = "/projects/{project}/settlements", tag = "review", security(("owner" = []), ("reviewer" = [])),
    params(ProjectPath), request_body = Settlement, responses((status = NO_CONTENT))
)]
async fn settle_item(
    app: Shared,
    Reviewed(project, _): Reviewed,
    Body(settlement): Body<Settlement>,
) -> ApiResult<StatusCode> {
    app.store.settle(&project, &settlement).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Leaves an annotator's answers out of training, agreement and progress, or puts them back. Nothing is deleted.
#[utoipa::path(
    post, path = "/projects/{project}/exclusions", tag = "review", security(("owner" = [])),
    params(ProjectPath), request_body = Exclusion, responses((status = NO_CONTENT))
)]
async fn exclude_worker(
    app: Shared,
    Owned(project): Owned,
    Body(exclusion): Body<Exclusion>,
) -> ApiResult<StatusCode> {
    app.store.exclude_annotator(&project, &exclusion).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Deletes an annotator's id, answers and consent for good, with the jobs' results that hold single annotators' answers or styles.
#[utoipa::path(
    post, path = "/projects/{project}/erasures", tag = "review", security(("owner" = [])),
    params(ProjectPath), request_body = WorkerName, responses((status = NO_CONTENT))
)]
async fn erase_worker(
    app: Shared,
    Owned(project): Owned,
    Body(name): Body<WorkerName>,
) -> ApiResult<StatusCode> {
    app.store.erase_annotator(&project, &name.worker).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Each annotator, with how much they have done.
#[utoipa::path(
    get, path = "/projects/{project}/workers", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<WorkerSummary>))
)]
async fn list_workers(app: Shared, Owned(project): Owned) -> ApiResult<Json<Vec<WorkerSummary>>> {
    Ok(Json(app.store.annotators(&project).await?))
}

/// Each consent text that the project has had, with those who agreed to it.
#[utoipa::path(
    get, path = "/projects/{project}/consents", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<ConsentRecord>))
)]
async fn list_consents(app: Shared, Owned(project): Owned) -> ApiResult<Json<Vec<ConsentRecord>>> {
    Ok(Json(app.store.consent_records(&project).await?))
}

/// Shuts an annotator out. Their work stays.
#[utoipa::path(
    post, path = "/projects/{project}/revocations", tag = "projects", security(("owner" = [])),
    params(ProjectPath), request_body = WorkerName, responses((status = NO_CONTENT))
)]
async fn revoke_worker(
    app: Shared,
    Owned(project): Owned,
    Body(name): Body<WorkerName>,
) -> ApiResult<StatusCode> {
    app.store.revoke_annotator(&project, &name.worker).await?;
    Ok(StatusCode::NO_CONTENT)
}
