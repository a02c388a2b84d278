//! `/api/v1`. Its OpenAPI description is made from the handlers' own attributes and comments.

mod addresses;
mod auth;
mod bundles;
mod choices;
mod error;
mod extract;
mod figures;
mod learner;
mod projects;
mod proposals;
mod redaction;
mod review;
mod served;
mod sign_in;
mod team;
mod texts;
mod training;
mod transfer;
mod work;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use auth::Limiter;
use axum::extract::DefaultBodyLimit;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{map_request_with_state, map_response};
use axum::response::Response;
use axum::{Extension, Json, Router};
use bundles::Bundles;
use error::{ApiError, ApiResult};
use r2a_shared::api::Fault;
use r2a_store::{self as store, ProjectId, Store};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::http::predictor::Predictor;
use crate::http::prolific::Verifier;
use crate::http::served::Served;
use crate::models::Models;
use crate::project_cache::ProjectCache;
use crate::report::AnnotationIndex;
use crate::search::TextIndex;

/// For a JSON body. An import has a limit of its own.
const MAX_BODY_BYTES: usize = 256 << 10;

struct App {
    store: Store,
    models: Arc<Models>,
    predictor: Predictor,
    served: Option<Served>,
    bundles: Bundles,
    indexes: ProjectCache<Indexes>,
    limiter: Limiter,
    listening: SocketAddr,
    prolific: Verifier,
}

/// What is kept of a project between requests.
#[derive(Clone, Default)]
struct Indexes {
    annotations: Arc<tokio::sync::Mutex<AnnotationIndex>>,
    /// Made by the first search.
    texts: Arc<tokio::sync::Mutex<Option<TextIndex>>>,
}

impl App {
    async fn indexes(&self, project: ProjectId) -> store::Result<Indexes> {
        self.indexes.get(&self.store, project).await
    }
}

type Shared = axum::extract::State<Arc<App>>;

#[derive(utoipa::OpenApi)]
#[openapi(info(title = "r2a", license(name = "Apache-2.0")), components(schemas(Fault)))]
struct Description;

pub fn router(
    store: Store,
    models: Arc<Models>,
    requests_a_minute: NonZeroU32,
    listening: SocketAddr,
    prolific: Verifier,
    served: Option<Served>,
) -> anyhow::Result<Router> {
    let app = Arc::new(App {
        store,
        models,
        predictor: Predictor::default(),
        served,
        bundles: Bundles::default(),
        indexes: ProjectCache::default(),
        limiter: Limiter::new(requests_a_minute),
        listening,
        prolific,
    });
    let routes = OpenApiRouter::new()
        .routes(routes!(describe_api))
        .merge(addresses::routes())
        .merge(choices::routes())
        .merge(sign_in::routes())
        .merge(work::routes())
        .merge(projects::routes())
        .merge(team::routes())
        .merge(transfer::routes())
        .merge(review::routes())
        .merge(figures::routes())
        .merge(texts::routes())
        .merge(learner::routes())
        .merge(proposals::routes())
        .merge(training::routes())
        .merge(if app.served.is_some() { served::routes() } else { OpenApiRouter::new() })
        .fallback(async || {
            ApiError::new(StatusCode::NOT_FOUND, "there is no such route; see /api/v1/openapi.json")
        });
    let (router, description) = OpenApiRouter::with_openapi(<Description as utoipa::OpenApi>::openapi())
        .nest("/api/v1", routes)
        .split_for_parts();
    let description = Arc::new(complete(description));
    Ok(router
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .route_layer(map_request_with_state(description.clone(), extract::refuse_unknown_parameters))
        .layer(Extension(description))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(map_response(async |mut response: Response| {
            response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
            response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
            response
        }))
        .with_state(app.clone())
        .merge(bundles::router(app)))
}

/// For work that computes, or reads or writes a file, between its queries, and would hold up other requests.
async fn on_own_thread<T: Send + 'static, E: From<store::Error> + Send + 'static>(
    work: impl AsyncFnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    let runtime = tokio::runtime::Handle::current();
    let outcome = tokio::task::spawn_blocking(move || runtime.block_on(work())).await;
    outcome.map_err(|panic| store::Error::Internal(panic.into()))?
}

/// This description.
#[utoipa::path(get, path = "/openapi.json", tag = "about", security(), responses((status = OK, body = Object)))]
async fn describe_api(Extension(description): Extension<Arc<OpenApi>>) -> Json<OpenApi> {
    Json(OpenApi::clone(&description))
}

/// Adds what all routes have in common: the kinds of token, and the form of a refusal.
fn complete(mut description: OpenApi) -> OpenApi {
    for (name, about) in [
        ("worker", "From `POST /api/v1/sessions`."),
        ("owner", "From `r2a owner-token`, or `POST /api/v1/sign-ins`."),
        ("reviewer", "For one project, from `POST /api/v1/projects/{project}/team`."),
        ("viewer", "For one project, likewise."),
        ("predictor", "For one project, likewise."),
        ("classifier", "For `r2a serve --classifier`: `R2A_PREDICT_TOKEN`, or else the one that it prints."),
        ("sign_in", "The code in the link that a server prints while there is no owner's token."),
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
