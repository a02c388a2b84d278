//! The lists of methods and formats, for the console.

use std::sync::Arc;

use axum::Json;
use r2a_formats::Format;
use r2a_learn::Method;
use r2a_learn::classifier::ModelSet;
use r2a_shared::api::{Choice, Choices};
use strum::VariantArray;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::auth::Viewer;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(list_choices))
}

/// The methods and pretrained models that a job can use, and the formats that the console offers.
#[utoipa::path(get, path = "/choices", tag = "about", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), responses((status = OK, body = Choices)))]
async fn list_choices(_: Viewer) -> Json<Choices> {
    let method = |method: &Method| {
        Some(Choice {
            name: method.to_string(),
            title: format!("{method}: {}", method.title()?),
            ending: None,
        })
    };
    let import = |format: &Format| {
        Some(Choice { name: format.to_string(), title: format.import_title()?.into(), ending: None })
    };
    let export = |format: &Format| {
        let ending = Some(format.download_ending().into());
        Some(Choice { name: format.to_string(), title: format.export_title()?.into(), ending })
    };
    Json(Choices {
        methods: Method::VARIANTS.iter().filter_map(method).collect(),
        models: ModelSet::ALL
            .map(|set| Choice { name: set.name.into(), title: set.title.into(), ending: None })
            .into(),
        imports: Format::VARIANTS.iter().filter_map(import).collect(),
        exports: Format::VARIANTS.iter().filter_map(export).collect(),
        sheets: Format::for_sheets().filter_map(|format| export(&format)).collect(),
    })
}
