//! The owner's routes for projects, their invites and their workers.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use r2a_shared::api::{Invite, NewProject, ProjectSummary, Settings, WorkerName, WorkerSummary};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, Owner, ProjectPath};
use super::error::ApiResult;
use super::extract::Body;
use super::{App, Shared};
use crate::store::Time;

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(show_project))
        .routes(routes!(change_settings))
        .routes(routes!(create_invite, revoke_invites))
        .routes(routes!(list_workers))
        .routes(routes!(revoke_worker))
}

/// Every project, oldest first.
#[utoipa::path(get, path = "/projects", tag = "projects", security(("owner" = [])), responses((status = OK, body = Vec<ProjectSummary>)))]
async fn list_projects(app: Shared, _: Owner) -> ApiResult<Json<Vec<ProjectSummary>>> {
    let mut summaries = Vec::new();
    for project in app.store.projects().await? {
        summaries.push(app.store.summary(project).await?);
    }
    Ok(Json(summaries))
}

/// Makes a project and its first invite.
#[utoipa::path(
    post, path = "/projects", tag = "projects", security(("owner" = [])),
    request_body = NewProject, responses((status = CREATED, body = Invite))
)]
async fn create_project(
    app: Shared,
    _: Owner,
    Body(new): Body<NewProject>,
) -> ApiResult<(StatusCode, Json<Invite>)> {
    let project = app.store.create_project(&new.name, new.settings, Time::now()).await?;
    Ok((StatusCode::CREATED, Json(app.store.new_invite(&project).await?)))
}

/// A project's settings and size.
#[utoipa::path(
    get, path = "/projects/{project}", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = ProjectSummary))
)]
async fn show_project(app: Shared, Owned(project): Owned) -> ApiResult<Json<ProjectSummary>> {
    Ok(Json(app.store.summary(project).await?))
}

/// Replaces every setting. Once a project has items, its labels can only be added to.
#[utoipa::path(
    put, path = "/projects/{project}/settings", tag = "projects", security(("owner" = [])),
    params(ProjectPath), request_body = Settings, responses((status = OK, body = ProjectSummary))
)]
async fn change_settings(
    app: Shared,
    Owned(project): Owned,
    Body(settings): Body<Settings>,
) -> ApiResult<Json<ProjectSummary>> {
    let project = app.store.change_settings(&project, settings).await?;
    Ok(Json(app.store.summary(project).await?))
}

/// One more invite.
#[utoipa::path(
    post, path = "/projects/{project}/invites", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = CREATED, body = Invite))
)]
async fn create_invite(app: Shared, Owned(project): Owned) -> ApiResult<(StatusCode, Json<Invite>)> {
    Ok((StatusCode::CREATED, Json(app.store.new_invite(&project).await?)))
}

/// Withdraws every invite. Workers who have come in carry on.
#[utoipa::path(
    delete, path = "/projects/{project}/invites", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = NO_CONTENT))
)]
async fn revoke_invites(app: Shared, Owned(project): Owned) -> ApiResult<StatusCode> {
    app.store.revoke_invites(&project).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Each worker, with how much they have done.
#[utoipa::path(
    get, path = "/projects/{project}/workers", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<WorkerSummary>))
)]
async fn list_workers(app: Shared, Owned(project): Owned) -> ApiResult<Json<Vec<WorkerSummary>>> {
    Ok(Json(app.store.workers(&project).await?))
}

/// Shuts a worker out. Their work stays.
#[utoipa::path(
    post, path = "/projects/{project}/revocations", tag = "projects", security(("owner" = [])),
    params(ProjectPath), request_body = WorkerName, responses((status = NO_CONTENT))
)]
async fn revoke_worker(
    app: Shared,
    Owned(project): Owned,
    Body(name): Body<WorkerName>,
) -> ApiResult<StatusCode> {
    app.store.revoke_worker(&project, &name.worker).await?;
    Ok(StatusCode::NO_CONTENT)
}
