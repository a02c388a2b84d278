//! The first sign-in to a new server.

use std::sync::Arc;

use axum::Json;
use axum::http::HeaderMap;
use r2a_shared::api::SignIn;
use r2a_store::Time;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Visitor, bearer};
use super::error::ApiResult;
use super::{App, Shared};

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(sign_in))
}

/// Exchanges the code in a new server's link for the owner's token. It works once, within an hour.
#[utoipa::path(post, path = "/sign-ins", tag = "about", security(("sign_in" = [])), responses((status = OK, body = SignIn)))]
async fn sign_in(app: Shared, _: Visitor, headers: HeaderMap) -> ApiResult<Json<SignIn>> {
    Ok(Json(SignIn { token: app.store.sign_in(&bearer(&headers)?, Time::now()).await? }))
}
