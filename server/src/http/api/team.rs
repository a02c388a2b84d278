//! A project's team: the owner's routes for its tokens, and what a token stands for.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use r2a_shared::api::{Member, MemberToken};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, ProjectPath, Viewer};
use super::error::ApiResult;
use super::extract::{Body, Query};
use super::{App, Shared};

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(show_access)).routes(routes!(list_members, add_member, revoke_member))
}

/// The name and the role of this request's token.
#[utoipa::path(get, path = "/access", tag = "team", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), responses((status = OK, body = Member)))]
async fn show_access(Viewer(access): Viewer) -> Json<Member> {
    Json(access.member)
}

/// Everyone who has a token for this project, but for the owner and the annotators.
#[utoipa::path(
    get, path = "/projects/{project}/team", tag = "team", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<Member>))
)]
async fn list_members(app: Shared, Owned(project): Owned) -> ApiResult<Json<Vec<Member>>> {
    Ok(Json(app.store.members(&project).await?))
}

/// Makes a token for a viewer, a reviewer, or a program that only asks for predictions.
#[utoipa::path(
    post, path = "/projects/{project}/team", tag = "team", security(("owner" = [])),
    params(ProjectPath), request_body = Member, responses((status = CREATED, body = MemberToken))
)]
async fn add_member(
    app: Shared,
    Owned(project): Owned,
    Body(member): Body<Member>,
) -> ApiResult<(StatusCode, Json<MemberToken>)> {
    Ok((StatusCode::CREATED, Json(app.store.add_member(&project, &member).await?)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct MemberName {
    name: String,
}

/// Revokes one member's token. Their work stays.
#[utoipa::path(
    delete, path = "/projects/{project}/team", tag = "team", security(("owner" = [])),
    params(ProjectPath, MemberName), responses((status = NO_CONTENT))
)]
async fn revoke_member(
    app: Shared,
    Owned(project): Owned,
    Query(member): Query<MemberName>,
) -> ApiResult<StatusCode> {
    app.store.revoke_member(&project, &member.name).await?;
    Ok(StatusCode::NO_CONTENT)
}
