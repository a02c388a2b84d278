//! The web server: the API, the app and the bundles that it runs.

mod api;
mod asset;
mod bundles;
mod demo;
mod monitoring;
mod policy;
mod predictor;
pub mod prolific;
pub mod web_app;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::Result;
use asset::Asset;
use axum::Router;
use axum::body::Bytes;
use axum::extract::RawQuery;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Redirect;
use axum::routing::{MethodRouter, get};
use prolific::Verifier;
use r2a_store::Store;
use web_app::{ModelFiles, WebApp};

use crate::models::Models;

pub fn router(
    store: Store,
    models: Arc<Models>,
    model_files: ModelFiles,
    rate_limit: NonZeroU32,
    listening: SocketAddr,
    prolific: Verifier,
) -> Result<Router> {
    let embedded = |name: &str| -> Result<MethodRouter> {
        let file = WebApp::file(name)?;
        serve(name, Bytes::from_owner(file.data), file.metadata.mimetype())
    };
    let mut router = Router::new().route("/", redirect("console".into()));
    for (page, file) in [
        ("playground", "index.html"),
        ("annotate", "annotate.html"),
        ("console", "console.html"),
        ("classroom", "classroom.html"),
    ] {
        router = router
            .route(&format!("/{page}"), embedded(file)?)
            .route(&format!("/{page}/"), redirect(format!("../{page}")));
    }
    for name in WebApp::iter() {
        router = router.route(&format!("/{name}"), embedded(&name)?);
    }
    for (name, bytes) in model_files {
        router = router.route(&format!("/{name}"), serve(name, bytes.into(), "application/octet-stream")?);
    }
    let api = api::router(store.clone(), models.clone(), rate_limit, listening, prolific)?;
    Ok(monitoring::watch(router.merge(bundles::router(store.clone(), models)).merge(api), store))
}

fn serve(name: &str, bytes: Bytes, content_type: &str) -> Result<MethodRouter> {
    let policy = [(CONTENT_SECURITY_POLICY, HeaderValue::try_from(policy::of(name, &bytes))?)];
    let asset = Arc::new(Asset::new(bytes, content_type)?);
    Ok(get(async move |headers: HeaderMap| (policy, asset.respond(&headers).await)))
}

/// Relative, so that it holds under a sub-path, and with the query kept.
fn redirect(to: String) -> MethodRouter {
    get(async move |RawQuery(query)| {
        Redirect::temporary(&query.map_or(to.clone(), |query| format!("{to}?{query}")))
    })
}
