//! The routes for other models' labels, and for reviewing a machine's answers.

use std::collections::HashSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use r2a_formats::{Names, Needs, ReadOptions, Warnings};
use r2a_learn::active::Guess;
use r2a_shared::api::{ImportedProposals, Proposer, Review, ReviewItem, ReviewKind, ReviewSearch, ToReview};
use r2a_store::{self as store, Choice, Error, Position, Project, Proposal, ProposalOptions, Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, ProjectPath, Reviewed, Viewed};
use super::error::ApiResult;
use super::extract::{Body, Query};
use super::learner::check_ids;
use super::redaction::shown;
use super::transfer::{UploadName, receive};
use super::{App, Shared, on_own_thread};
use crate::advice;
use crate::learner::{Ask, TO_REVIEW, ask};

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(import_proposals, list_proposers, remove_proposals))
        .routes(routes!(search_reviews))
        .routes(routes!(review_text))
}

/// Imports the labels in the file that is the body, as another model's proposals for the project's texts.
#[utoipa::path(
    post, path = "/projects/{project}/proposals", tag = "proposals", security(("owner" = [])),
    params(ProjectPath, UploadName, ReadOptions, ProposalOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = ImportedProposals))
)]
async fn import_proposals(
    app: Shared,
    Owned(project): Owned,
    Query(upload): Query<UploadName>,
    Query(reading): Query<ReadOptions>,
    Query(options): Query<ProposalOptions>,
    request: Request,
) -> ApiResult<Json<ImportedProposals>> {
    let file = receive(request).await?;
    let name = upload.name.unwrap_or("upload".into());
    let import = async move || {
        let warnings = Warnings::default();
        let rows = reading.for_proposals().read(file, name.as_ref(), Needs::Labels, &warnings);
        let rows = rows.map_err(Error::invalid)?;
        let (rows, proposals) = app.store.import_proposals(&project, rows, &options, &warnings).await?;
        Ok(ImportedProposals { rows, proposals, warnings: advice::warnings(&warnings) })
    };
    on_own_thread(import).await.map(Json)
}

/// How many texts each proposer has labelled, for each question.
#[utoipa::path(
    get, path = "/projects/{project}/proposals", tag = "proposals", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<Proposer>))
)]
async fn list_proposers(app: Shared, Viewed(project, _): Viewed) -> ApiResult<Json<Vec<Proposer>>> {
    Ok(Json(app.store.proposers(&project).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ProposerName {
    proposer: String,
}

/// Removes all of one proposer's. The owner's reviews of them stay.
#[utoipa::path(
    delete, path = "/projects/{project}/proposals", tag = "proposals", security(("owner" = [])),
    params(ProjectPath, ProposerName), responses((status = NO_CONTENT))
)]
async fn remove_proposals(
    app: Shared,
    Owned(project): Owned,
    Query(name): Query<ProposerName>,
) -> ApiResult<StatusCode> {
    app.store.remove_proposals(&project, &name.proposer).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The next few predictions, proposals or doubted annotations, each with its evidence. It stores nothing.
#[utoipa::path(
    post, path = "/projects/{project}/review-searches", tag = "proposals", security(("owner" = []), ("reviewer" = [])),
    params(ProjectPath), request_body = ReviewSearch, responses((status = OK, body = ToReview))
)]
async fn search_reviews(
    app: Shared,
    Reviewed(project, access): Reviewed,
    Body(search): Body<ReviewSearch>,
) -> ApiResult<Json<ToReview>> {
    check_ids(&search.passed)?;
    let question = project.question(search.question.as_deref())?;
    let label = search.label.as_deref().map(|label| Names::new(project.codebook()).label(question, label));
    let label = label.transpose().map_err(Error::invalid)?;
    let passed = app.store.positions_of(&project, &search.passed).await?;
    let (learner, found) = if search.kind == ReviewKind::Proposals {
        let proposer = app.store.proposer(&project, question, search.proposer.as_deref()).await?;
        (Default::default(), Some(open_proposals(&app, &project, question, proposer, label, passed).await?))
    } else {
        let passed = passed.into_iter().map(|position| position.0).collect();
        let (learner, guesses) = ask::<Vec<Guess>>(
            &app.store,
            &project,
            Ask::Review { kind: search.kind, question, label, passed },
        )
        .await?;
        let answer = |Guess { key, labels }| {
            let choices =
                labels.into_iter().map(|(label, spans)| Choice { label, rationales: Some(spans) }).collect();
            (Position(key), Proposal { response: Response { question, choices }, confidence: None })
        };
        (learner, guesses.map(|guesses| guesses.into_iter().map(answer).collect()))
    };
    let mut items = Vec::new();
    for (position, Proposal { response, confidence }) in found.iter().flatten() {
        let opinions = app.store.opinions(&project, *position, Some(question)).await?;
        items.extend(app.store.text_at(&project, *position).await?.map(|item| ReviewItem {
            id: item.name,
            text: item.text,
            answers: response.answers(project.codebook()).collect(),
            confidence: *confidence,
            opinions,
        }));
    }
    Ok(shown(ToReview { learner, items: found.map(|_| items) }, &access))
}

/// The first few for texts that people have not answered. A question with a condition waits until their answers open it.
async fn open_proposals(
    app: &App,
    project: &Project,
    question: usize,
    proposer: String,
    label: Option<usize>,
    passed: HashSet<Position>,
) -> store::Result<Vec<(Position, Proposal)>> {
    let mut index = app.indexes(project.id).await?.annotations.lock_owned().await;
    let (store, project) = (app.store.clone(), project.clone());
    let find = async move || {
        let standings = index.standings(&store, &project).await?;
        let parent = project.codebook().conditions().parent(question);
        let is_wanted = |position, proposal: &Proposal| {
            label.is_none_or(|label| proposal.response.labels().contains(&label))
                && !passed.contains(&position)
                && !standings.has_right_answer(position)
                && parent.is_none_or(|parent| standings.best_answer(position, parent).is_some())
                && standings.best_answer(position, question).is_none()
        };
        store.least_confident(&project, question, &proposer, TO_REVIEW, is_wanted).await
    };
    on_own_thread(find).await
}

/// Stores an answer that was given in sight of a machine's. It is trained on and fills the sheet, and enters no accuracy or share.
#[utoipa::path(
    post, path = "/projects/{project}/reviews", tag = "proposals", security(("owner" = []), ("reviewer" = [])),
    params(ProjectPath), request_body = Review, responses((status = NO_CONTENT))
)]
async fn review_text(
    app: Shared,
    Reviewed(project, _): Reviewed,
    Body(review): Body<Review>,
) -> ApiResult<StatusCode> {
    app.store.review(&project, &review).await?;
    Ok(StatusCode::NO_CONTENT)
}
