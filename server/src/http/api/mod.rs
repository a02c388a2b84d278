//! `/api/v1`. Its OpenAPI description is made from the handlers' own attributes and comments.

mod auth;
mod error;
mod extract;
mod projects;
mod transfer;
mod work;

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use axum::{Extension, Json, Router};
use r2a_shared::api::Fault;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::frequencies::Frequencies;
use crate::store::Store;
use auth::Limiter;
use error::ApiError;

/// For a JSON body. An import has a limit of its own.
const MAX_BODY_BYTES: usize = 256 << 10;

pub struct App {
    store: Store,
    /// The id of the bundle that workers' pages run.
    model: String,
    frequencies: Frequencies,
    limiter: Limiter,
}

type Shared = axum::extract::State<Arc<App>>;

impl App {
    pub fn new(store: Store, model: String, frequencies: Frequencies, requests_a_minute: NonZeroU32) -> Self {
        Self { store, model, frequencies, limiter: Limiter::new(requests_a_minute) }
    }
}

#[derive(utoipa::OpenApi)]
#[openapi(info(title = "r2a", license(name = "Apache-2.0")), components(schemas(Fault)))]
struct Description;

pub fn router(app: App) -> Router {
    let routes = OpenApiRouter::new()
        .routes(routes!(describe_api))
        .merge(work::routes())
        .merge(projects::routes())
        .merge(transfer::routes())
        .fallback(async || {
            ApiError::new(StatusCode::NOT_FOUND, "there is no such route; see /api/v1/openapi.json")
        });
    let (router, description) = OpenApiRouter::with_openapi(<Description as utoipa::OpenApi>::openapi())
        .nest("/api/v1", routes)
        .split_for_parts();
    router
        .layer(Extension(Arc::new(complete(description))))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(axum::middleware::map_response(async |mut response: Response| {
            response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
            response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
            response
        }))
        .with_state(Arc::new(app))
}

/// This description.
#[utoipa::path(get, path = "/openapi.json", tag = "about", security(), responses((status = OK, body = Object)))]
async fn describe_api(Extension(description): Extension<Arc<OpenApi>>) -> Json<OpenApi> {
    Json(OpenApi::clone(&description))
}

/// Adds what all routes have in common: the two kinds of token, and the form of a refusal.
fn complete(mut description: OpenApi) -> OpenApi {
    for (name, about) in [
        ("worker", "From `POST /api/v1/sessions`."),
        ("owner", "Printed when the server first starts, and by `r2a owner-token`."),
    ] {
        let mut scheme = Http::new(HttpAuthScheme::Bearer);
        scheme.description = Some(about.into());
        description
            .components
            .get_or_insert_default()
            .add_security_scheme(name, SecurityScheme::Http(scheme));
    }
    let refusal = ResponseBuilder::new()
        .description(
            "Refused, with the cause. After 429, or a failure of the server, the request can be sent again.",
        )
        .content("application/json", Content::new(Some(Ref::from_schema_name("Fault"))))
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("4XX".into(), refusal.clone().into());
        }
    }
    description
}
