//! The web server: the API, the app, which is embedded at build time, and the bundle that it runs.

mod api;
mod asset;

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::RawQuery;
use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::routing::{MethodRouter, get};
use r2a_shared::protocol::{BUNDLE_URL, MODELS_URL};
use r2a_shared::text::Tokenizer;

use crate::frequencies::Frequencies;
use crate::store::Store;
use asset::Asset;

#[derive(rust_embed::Embed)]
#[folder = "../dist"]
#[allow_missing = true]
struct WebApp;

pub fn router(
    bundle: Cow<'static, [u8]>,
    tokenizer: Tokenizer,
    store: Store,
    rate_limit: NonZeroU32,
) -> Result<Router> {
    let embedded = |name: &str| -> Result<MethodRouter> {
        let file =
            WebApp::get(name).context("this r2a was built without its web app; build it with `make`")?;
        Ok(serve(Asset::new(file.data, file.metadata.mimetype())?))
    };
    let bundle = Asset::new(bundle, "application/octet-stream")?;
    let (model, bundle, page) = (bundle.id().to_owned(), serve(bundle), embedded("index.html")?);
    let mut router = Router::new()
        .route("/", redirect("playground"))
        .route("/playground/", redirect("../playground"))
        .route("/healthz", get(async || "ok"))
        .route("/playground", page.clone())
        .route("/annotate", page)
        .route("/annotate/", redirect("../annotate"))
        .route(&format!("/{MODELS_URL}/{model}"), bundle.clone())
        .route(&format!("/{BUNDLE_URL}"), bundle);
    for name in WebApp::iter() {
        router = router.route(&format!("/{name}"), embedded(&name)?);
    }
    Ok(router.merge(api::router(api::App::new(store, model, Frequencies::new(tokenizer), rate_limit))))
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
