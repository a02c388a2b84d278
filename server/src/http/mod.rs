//! The web server: the app, embedded at build time, and the bundle that it runs.

mod asset;

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::RawQuery;
use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::routing::{MethodRouter, get};
use r2a_shared::protocol::BUNDLE_URL;

use asset::Asset;

#[derive(rust_embed::Embed)]
#[folder = "../dist"]
#[allow_missing = true]
struct WebApp;

pub fn router(bundle: Cow<'static, [u8]>) -> Result<Router> {
    let embedded = |name: &str| -> Result<MethodRouter> {
        let file =
            WebApp::get(name).context("this r2a was built without its web app; build it with `make`")?;
        Ok(serve(Asset::new(file.data, file.metadata.mimetype())?))
    };
    let mut router = Router::new()
        .route("/", redirect("playground"))
        .route("/playground/", redirect("../playground"))
        .route("/healthz", get(async || "ok"))
        .route("/playground", embedded("index.html")?)
        .route(&format!("/{BUNDLE_URL}"), serve(Asset::new(bundle, "application/octet-stream")?));
    for name in WebApp::iter() {
        router = router.route(&format!("/{name}"), embedded(&name)?);
    }
    Ok(router)
}

/// Relative, so that it holds under a sub-path, and with the query kept.
fn redirect(to: &'static str) -> MethodRouter {
    get(async move |RawQuery(query)| {
        Redirect::temporary(&query.map_or(to.into(), |query| format!("{to}?{query}")))
    })
}

fn serve(asset: Asset) -> MethodRouter {
    let asset = Arc::new(asset);
    get(async move |headers: HeaderMap| asset.respond(&headers).await)
}
