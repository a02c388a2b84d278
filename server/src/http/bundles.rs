//! Serves bundles. The server's own is public. One that a project has published names its sources, and needs a token.

use std::sync::{Arc, Mutex, Weak};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use axum::routing::get;
use r2a_shared::protocol::{BUNDLE_URL, MODELS_URL};
use r2a_store::Store;

use super::api::{ApiError, ApiResult, bearer};
use super::asset::Asset;
use crate::models::{Model, Models};

struct Bundles {
    store: Store,
    models: Arc<Models>,
    /// Kept, with its compressed form, for as long as its model is.
    assets: Mutex<Vec<(Weak<Model>, Arc<Asset>)>>,
}

pub fn router(store: Store, models: Arc<Models>) -> Router {
    Router::new()
        .route(&format!("/{BUNDLE_URL}"), get(serve))
        .route(&format!("/{MODELS_URL}/{{id}}"), get(serve))
        .with_state(Arc::new(Bundles { store, models, assets: Mutex::default() }))
}

async fn serve(
    bundles: State<Arc<Bundles>>,
    id: Option<Path<String>>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let published = id.as_ref().map(|id| id.as_str()).filter(|id| *id != bundles.models.own().id);
    if let Some(id) = published {
        bundles.store.check_bundle_reader(id, bearer(&headers).ok().as_deref()).await?;
    }
    let model = bundles.models.get(published).await?;
    let mut response = bundles.asset(&model).map_err(ApiError::internal)?.respond(&headers).await;
    if published.is_some() {
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
    }
    Ok(response)
}

impl Bundles {
    fn asset(&self, model: &Arc<Model>) -> anyhow::Result<Arc<Asset>> {
        let mut assets = self.assets.lock().expect("nothing panics under this lock");
        assets.retain(|(model, _)| model.strong_count() > 0);
        if let Some((_, asset)) = assets.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(model)) {
            return Ok(asset.clone());
        }
        let asset = Arc::new(Asset::plain(model.bytes(), "application/octet-stream")?);
        assets.push((Arc::downgrade(model), asset.clone()));
        Ok(asset)
    }
}
