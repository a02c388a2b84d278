//! The web server: the API, the app and the bundles that it runs.

mod api;
mod asset;
pub mod connections;
mod demo;
mod monitoring;
mod policy;
mod predictor;
pub mod prolific;
pub mod served;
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
use served::Served;
use web_app::{ModelFiles, WebApp};

use crate::models::Models;

pub fn router(
    store: Store,
    models: Arc<Models>,
    model_files: ModelFiles,
    rate_limit: NonZeroU32,
    listening: SocketAddr,
    prolific: Verifier,
    served: Option<Served>,
) -> Result<Router> {
    let embedded = |name: &str| -> Result<MethodRouter> {
        let page =
            if name.ends_with(".html") { String::from_utf8(WebApp::file(name)?)? } else { String::new() };
        let content_type = mime_guess::from_path(name).first_or_octet_stream();
        let asset = Asset::gzipped(Bytes::from_static(WebApp::gzipped(name)?), content_type.as_ref())?;
        serve(asset, policy::of(name, &page))
    };
    let mut router = Router::new().route("/", redirect("console".into()));
    let pages = [
        ("playground", "index.html"),
        ("annotate", "annotate.html"),
        ("console", "console.html"),
        ("classroom", "classroom.html"),
    ];
    for (page, file) in pages.into_iter().chain(served.is_some().then_some(("try", "try.html"))) {
        router = router
            .route(&format!("/{page}"), embedded(file)?)
            .route(&format!("/{page}/"), redirect(format!("../{page}")));
    }
    for (name, _) in WebApp::FILES {
        router = router.route(&format!("/{name}"), embedded(name)?);
    }
    for (name, bytes) in model_files {
        let asset = Asset::plain(bytes.into(), "application/octet-stream")?;
        router = router.route(&format!("/{name}"), serve(asset, policy::of(name, ""))?);
    }
    let api = api::router(store.clone(), models, rate_limit, listening, prolific, served)?;
    Ok(monitoring::watch(router.merge(api), store))
}

fn serve(asset: Asset, policy: String) -> Result<MethodRouter> {
    let policy = [(CONTENT_SECURITY_POLICY, HeaderValue::try_from(policy)?)];
    let asset = Arc::new(asset);
    Ok(get(async move |headers: HeaderMap| (policy, asset.respond(&headers).await)))
}

/// Relative, so that it holds under a sub-path, and with the query kept.
fn redirect(to: String) -> MethodRouter {
    get(async move |RawQuery(query)| {
        Redirect::temporary(&query.map_or(to.clone(), |query| format!("{to}?{query}")))
    })
}
