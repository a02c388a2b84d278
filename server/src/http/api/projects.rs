//! The routes for projects and their invites.

use std::sync::Arc;

use axum::Json;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::StatusCode;
use r2a_formats::{MAX_CODEBOOK_BYTES, read_codebook};
use r2a_shared::api::{
    Codebook, Invite, NewProject, ProjectSummary, Rehearsal, Settings, SettingsPatch, Withdrawal, Withdrawn,
    WorkerName,
};
use r2a_store::{Error, Time};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, Owner, ProjectPath, Viewed, Viewer};
use super::error::ApiResult;
use super::extract::{Body, Query, body_bytes};
use super::redaction::shown;
use super::transfer::UploadName;
use super::{App, Shared, on_own_thread};
use crate::http::demo;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(change_settings))
        .routes(routes!(parse_codebook))
        // Twice a codebook's limit leaves room for the other settings, and for spacing.
        .layer(DefaultBodyLimit::max(2 * MAX_CODEBOOK_BYTES))
        .routes(routes!(show_project, delete_project))
        .routes(routes!(create_invite, revoke_invites))
        .routes(routes!(create_personal_link))
        .routes(routes!(withdraw_items))
        .routes(routes!(rehearse))
        .routes(routes!(open_demo))
}

/// Every project that the token opens, oldest first.
#[utoipa::path(get, path = "/projects", tag = "projects", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), responses((status = OK, body = Vec<ProjectSummary>)))]
async fn list_projects(app: Shared, Viewer(access): Viewer) -> ApiResult<Json<Vec<ProjectSummary>>> {
    let mut summaries = Vec::new();
    let projects = app.store.projects().await?.into_iter();
    for project in projects.filter(|project| access.project.is_none_or(|own| own == project.id)) {
        summaries.push(app.store.summary(project).await?);
    }
    Ok(shown(summaries, &access))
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
    let project = app.store.create_project(&new.name, &new.settings, Time::now()).await?;
    Ok((StatusCode::CREATED, Json(app.store.new_invite(&project).await?)))
}

/// A project's settings and size.
#[utoipa::path(
    get, path = "/projects/{project}", tag = "projects", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath), responses((status = OK, body = ProjectSummary))
)]
async fn show_project(app: Shared, Viewed(project, access): Viewed) -> ApiResult<Json<ProjectSummary>> {
    Ok(shown(app.store.summary(project).await?, &access))
}

/// Changes the settings that the body names, and no other. Once a project is in use, a label can be renamed or merged, but not dropped.
#[utoipa::path(
    put, path = "/projects/{project}/settings", tag = "projects", security(("owner" = [])),
    params(ProjectPath), request_body = Settings, responses((status = OK, body = ProjectSummary))
)]
async fn change_settings(
    app: Shared,
    Owned(project): Owned,
    Body(patch): Body<SettingsPatch>,
) -> ApiResult<Json<ProjectSummary>> {
    let project = app.store.change_settings(&project, &patch).await?;
    Ok(Json(app.store.summary(project).await?))
}

/// The codebook in the file that is the body: TOML or REFI-QDA if its name says so, and otherwise JSON. It stores nothing.
#[utoipa::path(
    post, path = "/codebooks", tag = "projects", security(("owner" = [])), params(UploadName),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = Codebook))
)]
async fn parse_codebook(
    _: Owner,
    Query(upload): Query<UploadName>,
    request: Request,
) -> ApiResult<Json<Codebook>> {
    let file = std::io::Cursor::new(body_bytes(request).await?);
    Ok(Json(
        read_codebook(file, upload.name.as_deref().unwrap_or("the file").as_ref()).map_err(Error::invalid)?,
    ))
}

/// One more invite.
#[utoipa::path(
    post, path = "/projects/{project}/invites", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = CREATED, body = Invite))
)]
async fn create_invite(app: Shared, Owned(project): Owned) -> ApiResult<(StatusCode, Json<Invite>)> {
    Ok((StatusCode::CREATED, Json(app.store.new_invite(&project).await?)))
}

/// A link for one annotator alone, with which they can carry on from any device.
#[utoipa::path(
    post, path = "/projects/{project}/personal-links", tag = "projects", security(("owner" = [])),
    params(ProjectPath), request_body = WorkerName, responses((status = CREATED, body = Invite))
)]
async fn create_personal_link(
    app: Shared,
    Owned(project): Owned,
    Body(name): Body<WorkerName>,
) -> ApiResult<(StatusCode, Json<Invite>)> {
    Ok((StatusCode::CREATED, Json(app.store.personal_link(&project, &name.worker, Time::now()).await?)))
}

/// Withdraws every invite. Annotators who have come in carry on.
#[utoipa::path(
    delete, path = "/projects/{project}/invites", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = NO_CONTENT))
)]
async fn revoke_invites(app: Shared, Owned(project): Owned) -> ApiResult<StatusCode> {
    app.store.revoke_invites(&project).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Deletes a project with all its texts, annotations and models, for good.
#[utoipa::path(
    delete, path = "/projects/{project}", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = NO_CONTENT))
)]
async fn delete_project(app: Shared, Owned(project): Owned) -> ApiResult<StatusCode> {
    app.indexes.remove(project.id);
    // The task goes on if the client disconnects.
    on_own_thread(async move || app.store.delete_project(&project).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Removes items that no annotator has had and that have no annotation.
#[utoipa::path(
    post, path = "/projects/{project}/withdrawals", tag = "projects", security(("owner" = [])),
    params(ProjectPath), request_body = Withdrawal, responses((status = OK, body = Withdrawn))
)]
async fn withdraw_items(
    app: Shared,
    Owned(project): Owned,
    Body(withdrawal): Body<Withdrawal>,
) -> ApiResult<Json<Withdrawn>> {
    Ok(Json(app.store.withdraw(&project, &withdrawal).await?))
}

/// What an annotator would be shown, with the first few texts. It takes no lease.
#[utoipa::path(
    get, path = "/projects/{project}/rehearsal", tag = "projects", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = Rehearsal))
)]
async fn rehearse(app: Shared, Owned(project): Owned) -> ApiResult<Json<Rehearsal>> {
    let (texts, contexts) = app.store.first_texts(&project).await?.into_iter().unzip();
    Ok(Json(Rehearsal { study: app.study(project).await?, texts, contexts }))
}

/// The demo project, which is made if it is not there.
#[utoipa::path(post, path = "/demo", tag = "projects", security(("owner" = [])), responses((status = OK, body = ProjectSummary)))]
async fn open_demo(app: Shared, _: Owner) -> ApiResult<Json<ProjectSummary>> {
    let open = async move || app.store.summary(demo::open(&app.store).await?).await;
    Ok(Json(on_own_thread(open).await?))
}
