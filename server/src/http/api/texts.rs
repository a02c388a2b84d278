//! The routes for finding texts, and for answering one.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use r2a_shared::api::{FoundTexts, OwnAnswer, TextDetails, TextSearch};
use r2a_store::Time;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, ProjectPath, Reviewed, Viewed};
use super::error::ApiResult;
use super::extract::{Body, Query};
use super::redaction::shown;
use super::review::ItemName;
use super::{App, Shared, on_own_thread};
use crate::search::{self, TextIndex};

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(search_texts))
        .routes(routes!(show_text))
        .routes(routes!(annotate_text))
        .routes(routes!(set_right_answer))
}

/// Twenty of the texts, gold items and practice items that a search finds. It stores nothing.
#[utoipa::path(
    post, path = "/projects/{project}/searches", tag = "texts", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath), request_body = TextSearch, responses((status = OK, body = FoundTexts))
)]
async fn search_texts(
    app: Shared,
    Viewed(project, access): Viewed,
    Body(request): Body<TextSearch>,
) -> ApiResult<Json<FoundTexts>> {
    let indexes = app.indexes(project.id).await?;
    let mut texts = indexes.texts.lock_owned().await;
    let search = async move || {
        let texts = match texts.take().filter(|index| index.text_changes >= project.text_changes) {
            Some(fresh) => texts.insert(fresh),
            None => texts.insert(TextIndex::read(&app.store, &project).await?),
        };
        let mut annotations = indexes.annotations.lock().await;
        let standings = annotations.standings(&app.store, &project).await?;
        Ok(Json(search::find(&request, access.is_owner(), texts, &standings, &app.store, &project).await?))
    };
    on_own_thread(search).await
}

/// An item of any kind, with its cells and everyone's answer.
#[utoipa::path(
    get, path = "/projects/{project}/text", tag = "texts", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath, ItemName), responses((status = OK, body = TextDetails))
)]
async fn show_text(
    app: Shared,
    Viewed(project, access): Viewed,
    Query(name): Query<ItemName>,
) -> ApiResult<Json<TextDetails>> {
    let mut annotations = app.indexes(project.id).await?.annotations.lock_owned().await;
    let show = async move || {
        let item = app.store.text_named(&project, &name.id).await?;
        let (rows, mut cells) = app.store.rows_of(&project, item.position).await?;
        cells.retain(|cell| access.is_owner() || search::is_context(&project, &cell.column));
        let details = TextDetails {
            standing: annotations.standings(&app.store, &project).await?.of(item.position),
            in_sheet: item.is_in_sheet(),
            rows,
            cells,
            right_answer: item.right_answer(&project)?,
            opinions: app.store.opinions(&project, item.position, None).await?,
            text: item.text,
        };
        Ok(shown(details, &access))
    };
    on_own_thread(show).await
}

/// Stores or corrects your own annotation of a text, as the annotator `(owner)` or `(reviewer NAME)`.
#[utoipa::path(
    post, path = "/projects/{project}/annotations", tag = "texts", security(("owner" = []), ("reviewer" = [])),
    params(ProjectPath), request_body = OwnAnswer, responses((status = NO_CONTENT))
)]
async fn annotate_text(
    app: Shared,
    Reviewed(project, access): Reviewed,
    Body(own): Body<OwnAnswer>,
) -> ApiResult<StatusCode> {
    app.store.annotate(&project, &access.member, &own, Time::now()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Sets an item's right answer, which makes a text gold. Taking it back makes it a text again, settled with that label.
#[utoipa::path(
    post, path = "/projects/{project}/right-answers", tag = "texts", security(("owner" = [])),
    params(ProjectPath), request_body = OwnAnswer, responses((status = NO_CONTENT))
)]
async fn set_right_answer(
    app: Shared,
    Owned(project): Owned,
    Body(own): Body<OwnAnswer>,
) -> ApiResult<StatusCode> {
    app.store.set_right_answer(&project, &own).await?;
    Ok(StatusCode::NO_CONTENT)
}
