//! An annotator's routes.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use r2a_shared::api::{
    Annotation, Assignment, Attention, AttentionGroup, Consent, Invitation, NewSession, Next, NextRequest,
    Receipt, Session, Skip, Study,
};
use r2a_store::{self as store, Annotator, Handed, LeaseId, Offer, Project, Time};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{AnnotatorToken, Visitor};
use super::error::{ApiError, ApiResult};
use super::extract::{Body, Path};
use super::{App, Shared};

const RETRY_SECONDS: u32 = 3;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(show_study, show_own_study))
        .routes(routes!(start_session))
        .routes(routes!(answer_consent))
        .routes(routes!(next_item))
        .routes(routes!(store_annotation))
        .routes(routes!(skip_item))
        .routes(routes!(renew_lease))
}

impl App {
    pub(super) async fn study(&self, project: Project) -> store::Result<Study> {
        // In the experiment, the practice is the same for both groups.
        let mode = project.settings.attention.mode(AttentionGroup::Off);
        let model = project.shown_model(AttentionGroup::Off, &self.models.own().id);
        self.store
            .study(project, Attention { mode, model, counts: Vec::new(), further_counts: Vec::new() })
            .await
    }

    fn receipt(&self, project: &Project, annotator: &Annotator, LeaseId(lease): LeaseId) -> Json<Receipt> {
        Json(Receipt {
            lease,
            model: project.shown_model(annotator.attention_group(), &self.models.own().id),
        })
    }
}

/// What an invite is for: the codebook, instructions, consent text and practice. It stores nothing.
#[utoipa::path(post, path = "/study", tag = "work", security(), request_body = Invitation, responses((status = OK, body = Study)))]
async fn show_study(app: Shared, _: Visitor, Body(request): Body<Invitation>) -> ApiResult<Json<Study>> {
    Ok(Json(app.study(app.store.invited_to(&request.invite).await?).await?))
}

/// The same for an annotator who is in, whose invite may have been withdrawn.
#[utoipa::path(get, path = "/study", tag = "work", security(("worker" = [])), responses((status = OK, body = Study)))]
async fn show_own_study(app: Shared, AnnotatorToken(annotator): AnnotatorToken) -> ApiResult<Json<Study>> {
    Ok(Json(app.study(app.store.project_by_id(annotator.project).await?).await?))
}

/// Trades an invite for an annotator's token. With their `key`, the same annotator comes back to the same work.
#[utoipa::path(post, path = "/sessions", tag = "work", security(), request_body = NewSession, responses((status = OK, body = Session)))]
async fn start_session(app: Shared, _: Visitor, Body(request): Body<NewSession>) -> ApiResult<Json<Session>> {
    let project = app.store.invited_to(&request.invite).await?;
    let is_signed = match &project.settings.signed_links {
        Some(expected) => app.prolific.verify(&request, expected).await.map_err(ApiError::internal)?,
        None => false,
    };
    Ok(Json(app.store.enter(&project, &request, is_signed, Time::now()).await?))
}

/// Answers the consent text again, as when it has changed.
#[utoipa::path(put, path = "/consent", tag = "work", security(("worker" = [])), request_body = Consent, responses((status = NO_CONTENT)))]
async fn answer_consent(
    app: Shared,
    AnnotatorToken(annotator): AnnotatorToken,
    Body(consent): Body<Consent>,
) -> ApiResult<StatusCode> {
    app.store.consent(&annotator, &consent, Time::now()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The item to work on, which stays the same until it is answered or skipped; or `wait`, or `done`.
#[utoipa::path(
    post, path = "/next", tag = "work", security(("worker" = [])),
    request_body = Option<NextRequest>, responses((status = OK, body = Next))
)]
async fn next_item(
    app: Shared,
    AnnotatorToken(annotator): AnnotatorToken,
    Body(request): Body<NextRequest>,
) -> ApiResult<Json<Next>> {
    Ok(Json(match app.store.next(&annotator, &request, &app.models.own().id, Time::now()).await? {
        offer @ (Offer::Wait | Offer::Paused) => {
            Next::Wait { retry_seconds: RETRY_SECONDS, paused: offer == Offer::Paused }
        }
        Offer::Done(outcome, completion) => Next::Done { outcome, completion },
        Offer::Item(handed) => {
            let mut counts = match &handed.model {
                Some(id) => {
                    app.models
                        .get(Some(id))
                        .await?
                        .frequencies
                        .of_item(&app.store, annotator.project, &handed)
                        .await?
                }
                None => Vec::new(),
            }
            .into_iter();
            let Handed {
                lease,
                item,
                questions,
                number,
                lease_seconds,
                progress,
                attention: mode,
                model,
                study_version,
                ..
            } = handed;
            Next::Item(Assignment {
                lease: lease.0,
                item,
                questions: questions.into_iter().map(|(_, name)| name).collect(),
                number,
                lease_seconds,
                progress,
                study_version,
                attention: Attention {
                    mode,
                    model,
                    counts: counts.next().unwrap_or_default(),
                    further_counts: counts.collect(),
                },
            })
        }
    }))
}

/// Stores all of the answers or none, and replies once they are on disk. The same ones again store nothing; others correct them.
#[utoipa::path(
    put, path = "/leases/{lease}/annotation", tag = "work", security(("worker" = [])),
    request_body = Annotation, responses((status = OK, body = Receipt))
)]
async fn store_annotation(
    app: Shared,
    AnnotatorToken(annotator): AnnotatorToken,
    Path(lease): Path<String>,
    Body(answer): Body<Annotation>,
) -> ApiResult<Json<Receipt>> {
    let lease = LeaseId(lease);
    let project = app.store.answer(&annotator, &lease, &answer, Time::now()).await?;
    Ok(app.receipt(&project, &annotator, lease))
}

/// Gives the item up to another annotator.
#[utoipa::path(
    put, path = "/leases/{lease}/skip", tag = "work", security(("worker" = [])),
    request_body = Skip, responses((status = OK, body = Receipt))
)]
async fn skip_item(
    app: Shared,
    AnnotatorToken(annotator): AnnotatorToken,
    Path(lease): Path<String>,
    Body(skip): Body<Skip>,
) -> ApiResult<Json<Receipt>> {
    let lease = LeaseId(lease);
    let project = app.store.skip(&annotator, &lease, &skip.reason).await?;
    Ok(app.receipt(&project, &annotator, lease))
}

/// Starts the lease's time again. 409 means that the item is no longer this annotator's to do.
#[utoipa::path(post, path = "/leases/{lease}/renewal", tag = "work", security(("worker" = [])), responses((status = OK, body = Receipt)))]
async fn renew_lease(
    app: Shared,
    AnnotatorToken(annotator): AnnotatorToken,
    Path(lease): Path<String>,
) -> ApiResult<Json<Receipt>> {
    let lease = LeaseId(lease);
    let project = app.store.renew(&annotator, &lease, Time::now()).await?;
    Ok(app.receipt(&project, &annotator, lease))
}
