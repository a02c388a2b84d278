//! The routes for the model in the loop: the live view, and finding more like something.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use r2a_formats::{Names, quotes};
use r2a_learn::active::{Key, Subject};
use r2a_shared::api::{
    FirstTexts, FoundPassage, FoundPassages, LearnerStatus, LiveView, MAX_IDS, MAX_PHRASE_CODE_POINTS,
    PassageSearch,
};
use r2a_shared::text::{Span, validate, words};
use r2a_store::{self as store, Error, Position, Project, Time};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{ProjectPath, Reviewed, Viewed};
use super::error::ApiResult;
use super::extract::{Body, Query};
use super::review::QuestionName;
use super::{App, Shared, on_own_thread};
use crate::learner::{Answered, Ask, ask, live_view};

/// Of a label's latest highlights, so many are searched with.
const HIGHLIGHTS: usize = 8;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(show_learner))
        .routes(routes!(show_live_view))
        .routes(routes!(search_passages))
        .routes(routes!(put_first))
}

impl App {
    /// One question's answers, and how many texts need none.
    async fn answered(&self, project: &Project, question: usize) -> store::Result<(Vec<Answered>, usize)> {
        let mut index = self.indexes(project.id).await?.annotations.lock_owned().await;
        let (store, project) = (self.store.clone(), project.clone());
        let read = async move || {
            let (answers, closed) = Answered::all(&index.standings(&store, &project).await?, question);
            Ok((answers, closed.len()))
        };
        on_own_thread(read).await
    }

    /// A label's examples and definition, and its latest highlights.
    async fn phrases_of(
        &self,
        project: &Project,
        question: usize,
        label: usize,
    ) -> store::Result<Vec<String>> {
        let answers = self.answered(project, question).await?.0;
        let marked = answers.iter().rev().filter(|own| own.labels.contains(&label) && !own.marks.is_empty());
        let mut phrases = Vec::new();
        for answered in marked.take(HIGHLIGHTS) {
            let text = self.store.text_at(project, answered.position).await?;
            phrases.extend(text.map(|item| answered.marks.phrase(&item.text)));
        }
        let label = &project.codebook().questions[question].labels[label];
        let has_others = !phrases.is_empty() || Subject::seeds(label, true).next().is_some();
        let mut kept = Vec::new();
        for phrase in Subject::seeds(label, has_others).chain(&phrases) {
            let phrase = format!("{phrase:.MAX_PHRASE_CODE_POINTS$}");
            kept.extend((words(&phrase).next().is_some() && !kept.contains(&phrase)).then_some(phrase));
        }
        Ok(kept)
    }
}

pub(super) fn check_ids(ids: &[String]) -> store::Result<()> {
    if ids.len() > MAX_IDS {
        Err(Error::Invalid(format!("send up to {MAX_IDS} ids at a time")))
    } else {
        Ok(())
    }
}

/// How the project's model stands. Asking does not start it.
#[utoipa::path(
    get, path = "/projects/{project}/learner", tag = "learner", security(("owner" = []), ("reviewer" = []), ("viewer" = [])), params(ProjectPath),
    responses((status = OK, body = LearnerStatus))
)]
async fn show_learner(app: Shared, Viewed(project, _): Viewed) -> ApiResult<Json<LearnerStatus>> {
    Ok(Json(app.store.learner_status(project.id, Time::now()).await?))
}

/// The cases found for each label, the model's accuracy as the answers came, and a suggestion.
#[utoipa::path(
    get, path = "/projects/{project}/live-view", tag = "learner", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath, QuestionName), responses((status = OK, body = LiveView))
)]
async fn show_live_view(
    app: Shared,
    Viewed(project, _): Viewed,
    Query(name): Query<QuestionName>,
) -> ApiResult<Json<LiveView>> {
    let question = project.question(name.question.as_deref())?;
    let (answers, closed) = app.answered(&project, question).await?;
    let measured = ask(&app.store, &project, Ask::Accuracy { question }).await?;
    let open = (project.work_items as u64).saturating_sub(closed as u64);
    Ok(Json(live_view(&project.codebook().questions[question], &answers, open, measured)))
}

/// The twenty passages of unanswered texts that are nearest in meaning to some words, or to a label.
#[utoipa::path(
    post, path = "/projects/{project}/passage-searches", tag = "learner", security(("owner" = []), ("reviewer" = [])),
    params(ProjectPath), request_body = PassageSearch, responses((status = OK, body = FoundPassages))
)]
async fn search_passages(
    app: Shared,
    Reviewed(project, _): Reviewed,
    Body(search): Body<PassageSearch>,
) -> ApiResult<Json<FoundPassages>> {
    let phrases = match &search.label {
        _ if search.text.chars().count() > MAX_PHRASE_CODE_POINTS => {
            return Err(
                Error::Invalid(format!("search with up to {MAX_PHRASE_CODE_POINTS} characters")).into()
            );
        }
        _ if words(&search.text).next().is_some() => vec![search.text],
        Some(label) => {
            let question = project.question(search.question.as_deref())?;
            let label = Names::new(project.codebook()).label(question, label).map_err(Error::invalid)?;
            app.phrases_of(&project, question, label).await?
        }
        None => return Err(Error::Invalid("give some words, or a label".into()).into()),
    };
    let (learner, found) =
        ask::<Vec<(Key, Span)>>(&app.store, &project, Ask::Search { phrases: phrases.clone() }).await?;
    let mut passages = Vec::new();
    for &(key, span) in found.iter().flatten() {
        // Another text may have taken its place meanwhile.
        let item = app
            .store
            .text_at(&project, Position(key))
            .await?
            .filter(|item| validate(&item.text, &[span]).is_ok());
        passages.extend(
            item.map(|item| FoundPassage { passage: quotes(&item.text, &[span]).concat(), id: item.name }),
        );
    }
    Ok(Json(FoundPassages { learner, phrases, passages: found.map(|_| passages) }))
}

/// Sends texts to the front of the queue. They count as chosen, and so are not in the random sample until their rank comes up.
#[utoipa::path(
    post, path = "/projects/{project}/first-texts", tag = "learner", security(("owner" = []), ("reviewer" = [])),
    params(ProjectPath), request_body = FirstTexts, responses((status = NO_CONTENT))
)]
async fn put_first(
    app: Shared,
    Reviewed(project, _): Reviewed,
    Body(first): Body<FirstTexts>,
) -> ApiResult<StatusCode> {
    check_ids(&first.ids)?;
    app.store.put_first(&project, &first.ids).await?;
    Ok(StatusCode::NO_CONTENT)
}
