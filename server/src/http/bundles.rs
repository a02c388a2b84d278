//! Serves bundles. They need no token: a page's inference worker has none, and a bundle holds no text.

use std::sync::{Arc, Mutex, Weak};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::get;
use r2a_shared::protocol::{BUNDLE_URL, MODELS_URL};

use super::api::{ApiError, ApiResult};
use super::asset::Asset;
use crate::models::{Model, Models};

struct Bundles {
    models: Arc<Models>,
    /// Kept, with its compressed form, for as long as its model is.
    assets: Mutex<Vec<(Weak<Model>, Arc<Asset>)>>,
}

pub fn router(models: Arc<Models>) -> Router {
    Router::new()
        .route(&format!("/{BUNDLE_URL}"), get(serve))
        .route(&format!("/{MODELS_URL}/{{id}}"), get(serve))
        .with_state(Arc::new(Bundles { models, assets: Mutex::default() }))
}

async fn serve(
    bundles: State<Arc<Bundles>>,
    id: Option<Path<String>>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let model = bundles.models.get(id.as_ref().map(|id| id.as_str())).await?;
    Ok(bundles.asset(&model).map_err(ApiError::internal)?.respond(&headers).await)
}

impl Bundles {
    fn asset(&self, model: &Arc<Model>) -> anyhow::Result<Arc<Asset>> {
        let mut assets = self.assets.lock().expect("nothing panics under this lock");
        assets.retain(|(model, _)| model.strong_count() > 0);
        if let Some((_, asset)) = assets.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(model)) {
            return Ok(asset.clone());
        }
        let asset = Arc::new(Asset::new(model.bytes(), "application/octet-stream")?);
        assets.push((Arc::downgrade(model), asset.clone()));
        Ok(asset)
    }
}
