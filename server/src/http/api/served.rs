//! The routes of `serve --classifier`.

use std::sync::Arc;

use axum::Json;
use axum::extract::DefaultBodyLimit;
use r2a_shared::api::{Codebook, PredictRequest, Prediction};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::auth::ClassifierToken;
use super::error::ApiResult;
use super::extract::{Body, MAX_TEXTS_BYTES};

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(predict, show_questions))
        .layer(DefaultBodyLimit::max(MAX_TEXTS_BYTES))
}

/// The served classifier's answer to one question for each of up to 1,000 texts, with its evidence.
#[utoipa::path(
    post, path = "/predict", tag = "serving", security(("classifier" = [])),
    request_body = PredictRequest, responses((status = OK, body = Vec<Prediction>))
)]
async fn predict(
    ClassifierToken(served): ClassifierToken,
    Body(request): Body<PredictRequest>,
) -> ApiResult<Json<Vec<Prediction>>> {
    Ok(Json(served.predict(request).await?))
}

/// The questions that it answers, with their labels.
#[utoipa::path(get, path = "/predict", tag = "serving", security(("classifier" = [])), responses((status = OK, body = Codebook)))]
async fn show_questions(ClassifierToken(served): ClassifierToken) -> Json<Codebook> {
    Json(Codebook::clone(&served.codebook))
}
