//! One text of the list, with its cells and answers, and what the team can do with it.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{
    Answer, Answers, ItemKind, MAX_PHRASE_CODE_POINTS, Opinion, OwnAnswer, PassageSearch, Review, Role,
    ShownCell, Standing, TextDetails, TextState, Withdrawal, Withdrawn,
};

use crate::page::answering::{AnswerForm, FormHighlighter, Questions};
use crate::page::console::learner::Finding;
use crate::page::console::opinions::overlaid;
use crate::page::console::project::Project;
use crate::page::location::encoded;
use crate::page::owner::Polled;
use crate::page::passage::{Draft, quote};
use crate::page::user_action::{Alert, UserAction, confirmed};
use crate::page::wording::counted;

/// It keeps `standing` up to date, and empties it if the text is removed.
#[component]
pub fn OpenText(project: Project, id: String, standing: RwSignal<Option<Standing>>) -> impl IntoView {
    let route = project.route(&format!("/text?id={}", encoded(&id)));
    let details = Polled::<TextDetails>::new(move || route.clone(), |_| 86_400_000);
    Effect::new(move || {
        if let Some(details) = details.value.get() {
            standing.set(Some(details.standing));
        }
    });
    let is_shown = Memo::new(move |_| details.value.read().is_some() && standing.read().is_some());
    let about = {
        let id = id.clone();
        move || details.value.get().map(|details| cells(&id, &details))
    };
    // Below the buttons, so that a new answer moves none of them.
    let answers = move || {
        let details = details.value.get().filter(|details| !details.opinions.is_empty())?;
        Some(view! { <h2>"Answers"</h2> {overlaid(&details.text, &details.opinions)} })
    };
    let unanswered = move || {
        let details = details.value.get().filter(|details| details.opinions.is_empty())?;
        Some(overlaid(&details.text, &[]))
    };
    let id = StoredValue::new(id);
    view! {
        <Alert cause=details.error />
        <Show when=move || is_shown.get()>
            {about.clone()}
            {match project.allows(Role::Reviewer) {
                true => view! { <Answering project id details standing /> }.into_any(),
                false => unanswered.into_any(),
            }}
            {answers}
        </Show>
    }
}

fn cells(id: &str, details: &TextDetails) -> impl IntoView + use<> {
    let cell = |name: &str, value: &str| view! { <div><dt>{name.to_owned()}</dt> <dd dir="auto">{format!("{value:.300}")}</dd></div> };
    let others = details.cells.iter().filter(|cell| cell.value != id);
    let others = others.map(|ShownCell { column, value }| cell(column, value));
    let repeats = (details.rows > 1)
        .then(|| cell("Repeated", &format!("{}, of which this is the first", counted(details.rows, "row"))));
    view! { <dl class="cells">{cell("Id", id)} {others.collect_view()} {repeats}</dl> }
}

/// The annotation of whoever is signed in.
fn own_answer(project: Project, details: &TextDetails) -> Option<Answers> {
    let name = project.member.value.get_untracked()?.annotator().to_lowercase();
    let own = details.opinions.iter().filter(|opinion| opinion.worker.to_lowercase() == name).cloned();
    let answers: Vec<_> = own
        .map(|Opinion { question, label, rationales, .. }| Answer { question, label, rationales })
        .collect();
    (!answers.is_empty()).then_some(Answers(answers))
}

#[component]
fn Answering(
    project: Project,
    id: StoredValue<String>,
    details: Polled<TextDetails>,
    standing: RwSignal<Option<Standing>>,
) -> impl IntoView {
    let first = details.value.get_untracked()?;
    let earlier = first.right_answer.clone().or(own_answer(project, &first));
    let user_action = UserAction::default();
    let form = AnswerForm::of_all(Draft::default(), &project.codebook().get_untracked(), &first.text);
    let unsaved =
        project.form(&format!("text {}", id.read_value()), || StoredValue::new(None::<Vec<Answer>>));
    let saved = earlier.unwrap_or_default().0;
    form.load(&saved);
    let saved = StoredValue::new(untrack(|| form.unfinished_answers()));
    if let Some(answers) = unsaved.get_value() {
        form.load(&answers);
        user_action.say("This answer has changes of yours that are not saved.");
    }
    // The line goes when the page is turned, or the search changes.
    on_cleanup(move || {
        let answers = untrack(|| form.unfinished_answers());
        unsaved.set_value((answers != *saved.read_value()).then_some(answers));
    });
    let kind =
        Memo::new(move |_| match details.value.read().as_ref().map(|details| details.standing.state) {
            Some(TextState::Gold) => ItemKind::Gold,
            Some(TextState::Practice) => ItemKind::Practice,
            _ => ItemKind::Work,
        });
    let is_work = move || kind.get() == ItemKind::Work;
    let has_own_answer = move || {
        is_work() && details.value.read().as_ref().and_then(|details| own_answer(project, details)).is_some()
    };

    let send = move |end: &'static str, answer: Option<Answers>, done: &'static str| {
        let lacks_label = answer.as_ref().is_some_and(|answer| answer.0.is_empty());
        let sent = untrack(|| form.unfinished_answers());
        let change = project.change::<serde::de::IgnoredAny, _>(
            Method::POST,
            end,
            OwnAnswer { id: id.get_value(), answer },
        );
        user_action.run(async move {
            if lacks_label {
                return Err("choose a label first".into());
            }
            change.await?;
            saved.try_set_value(sent);
            unsaved.set_value(None);
            details.refresh();
            Ok(done.into())
        });
    };
    let answer = move || Some(Answers(untrack(|| form.answers())));
    let save =
        move |_| send(if untrack(is_work) { "/annotations" } else { "/right-answers" }, answer(), "Saved.");
    let change_kind = move |_| match untrack(is_work) {
        true => send(
            "/right-answers",
            answer(),
            "It is gold. Every worker will get it, and training will leave it out.",
        ),
        false => send("/right-answers", None, "It is an ordinary text again, settled with that label."),
    };
    let remove = move |_| {
        if confirmed("Remove this text, and its rows from your sheet?") {
            let withdrawal = Withdrawal { kind: kind.get_untracked(), id: Some(id.get_value()) };
            let change = project.change::<Withdrawn, _>(Method::POST, "/withdrawals", withdrawal);
            user_action.run(async move {
                if change.await?.removed == 0 {
                    return Err("it stays, since it has an answer or a worker has had it".into());
                }
                standing.try_set(None);
                Ok(String::new())
            });
        }
    };
    let is_reviewed = move || standing.read().as_ref().is_some_and(|own| own.state == TextState::Reviewed);
    let take_review_back = move |_| {
        let review = Review { id: id.get_value(), answer: None, question: None };
        project.submit(user_action, Method::POST, "/reviews", review, move || details.refresh());
    };
    let is_owner = project.allows(Role::Owner);
    let text = StoredValue::new(first.text.clone());
    let find_more = move |_| {
        let text = text.read_value();
        let marked: Vec<_> =
            untrack(|| form.draft.highlights()).into_iter().map(|span| quote(&text, span)).collect();
        let words = if marked.is_empty() { text.clone() } else { marked.join(" ") };
        Finding::open(
            project,
            PassageSearch { text: format!("{words:.MAX_PHRASE_CODE_POINTS$}"), ..PassageSearch::default() },
        );
    };
    Some(view! {
        <FormHighlighter form />
        <p class="faint">{move || if is_work() { "To annotate it yourself, highlight the words that explain your label." } else { "This is its right answer." }}</p>
        <Questions form />
        <div class="fields">
            <button class="primary" hidden=move || !is_owner && !is_work() on:click=save>"Save"</button>
            {(first.in_sheet && is_owner).then(|| view! { <button class="steady" on:click=change_kind>{move || if is_work() { "Make it gold" } else { "Make it ordinary" }}</button> })}
            <button hidden=!is_owner on:click=remove>"Remove"</button>
            <button disabled=move || !has_own_answer() on:click=move |_| send("/annotations", None, "Your answer is gone.")>"Take my answer back"</button>
            <button on:click=find_more>"Find more like this"</button>
            <Show when=is_reviewed><button on:click=take_review_back>"Take my review back"</button></Show>
        </div>
        {user_action.view()}
    })
}
