//! Finding the unanswered texts that are like some words, a highlight or a label.

use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{
    FirstTexts, FoundPassage, FoundPassages, FoundText, PassageSearch, Standing, TextState,
};

use crate::page::console::fields::{Dropdown, TextField, text};
use crate::page::console::found_texts::Line;
use crate::page::console::learner::{Finding, label_options, status};
use crate::page::console::project::Project;
use crate::page::user_action::{Alert, UserAction};
use crate::page::wording::counted;

/// The tab that searches by meaning.
#[component]
pub fn Find(project: Project) -> impl IntoView {
    let Finding { typed, search } = Finding::of(project);
    let (question, question_choice) = project.question_choice(|own| !own.retired);
    let earlier = search.get_untracked().unwrap_or_default();
    earlier.question.into_iter().for_each(|name| question.set(name));
    let label = text(earlier.label.unwrap_or_default());
    let labels = label_options(project, question, "–");
    Effect::watch(move || question.track(), move |_, _, _| label.set(String::new()), false);
    let by_label = move |label: &String, _: Option<&_>, _| {
        if !label.is_empty() {
            let (question, label) = (Some(question.get_untracked()), Some(label.clone()));
            Finding::open(project, PassageSearch { text: String::new(), question, label });
        }
    };
    Effect::watch(move || label.get(), by_label, false);
    let by_words = move |text: String| {
        label.set(String::new());
        Finding::open(project, PassageSearch { text, ..PassageSearch::default() });
    };

    let found = RwSignal::new(None::<FoundPassages>);
    let error = RwSignal::new(None);
    // Made once for each search, so that the list does not move while the owner works.
    Effect::new(move || {
        let Some(request) = search.get() else { return };
        let route = project.route("/passage-searches");
        found.set(None);
        error.set(None);
        spawn_local_scoped_with_cancellation(async move {
            loop {
                match project.owner.call::<FoundPassages>(Method::POST, &route, &request).await {
                    Ok(answer) => found.set(Some(answer)),
                    Err(cause) => return error.set(Some(cause)),
                }
                if found.read_untracked().as_ref().is_some_and(|found| found.passages.is_some()) {
                    return;
                }
                TimeoutFuture::new(1_000).await;
            }
        });
    });
    let passages = Memo::new(move |_| found.get()?.passages);
    let summary = move || match found.get() {
        None if search.read().is_none() || error.read().is_some() => String::new(),
        None => "Searching…".into(),
        Some(FoundPassages { learner, passages: None, .. }) => status(project, &learner),
        Some(FoundPassages { learner, passages: Some(passages), .. }) => {
            let again = if learner.read < learner.ranked { " Search again later for more." } else { "" };
            format!(
                "Found {}, the nearest first. {}{again}",
                counted(passages.len(), "text"),
                status(project, &learner)
            )
        }
    };
    let phrases = move || {
        let phrases =
            found.get().filter(|_| search.read().as_ref().is_some_and(|own| own.label.is_some()))?.phrases;
        let button = move |phrase: String| {
            let words = format!("{phrase:.60}");
            view! { <button type="button" dir="auto" on:click=move |_| by_words(phrase.clone())>{words}</button> }
        };
        Some(view! {
            <p class="faint">"It searches with the label's examples, definition and latest highlights. Pick one to search with that alone."</p>
            <div class="fields">{phrases.into_iter().map(button).collect_view()}</div>
        })
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        by_words(typed.get_untracked());
    };
    view! {
        <form class="card" role="search" aria-label="Passages" on:submit=submit>
            <h2>"Find more like this"</h2>
            <div class="fields">
                <TextField label="Words, or an example" help="It looks for their meaning, in the texts that have no answer." kind="search" required=true value=typed />
                <button class="primary">"Find"</button>
            </div>
            <div class="fields">{question_choice} <Dropdown label="Or more of the label" value=label options=labels /></div>
            {phrases}
            <p role="status">{summary}</p>
            <Alert cause=error />
        </form>
        {move || passages.get().filter(|own| !own.is_empty()).map(|passages| untrack(|| view! { <Passages project passages /> }))}
    }
}

#[component]
fn Passages(project: Project, passages: Vec<FoundPassage>) -> impl IntoView {
    let user_action = UserAction::default();
    let all = StoredValue::new(passages.iter().map(|own| own.id.clone()).collect::<Vec<_>>());
    let ticked = RwSignal::new(all.get_value());
    let line = move |FoundPassage { id, passage }| {
        let own = StoredValue::new(id.clone());
        let toggle = move |event| {
            let mut ticked = ticked.write();
            ticked.retain(|other| *other != *own.read_value());
            ticked.extend(event_target_checked(&event).then(|| own.get_value()));
        };
        let name = format!("Send “{passage:.60}”");
        let standing = Standing { state: TextState::Unannotated, labels: Vec::new() };
        view! {
            <Line project text=FoundText { id, excerpt: passage, standing }>
                <input type="checkbox" aria-label=name prop:checked=move || ticked.read().contains(&own.read_value()) on:change=toggle />
            </Line>
        }
    };
    let send = move |_| {
        let ids = ticked.get_untracked();
        let done = format!("Workers get {} next.", counted(ids.len(), "text"));
        let change =
            project.change::<serde::de::IgnoredAny, _>(Method::POST, "/first-texts", FirstTexts { ids });
        user_action.run(async move { change.await.map(|_| done) });
    };
    let is_none = move || ticked.read().is_empty();
    view! {
        <section class="card">
            <p class="faint">"Open a text to answer it yourself, or send the ticked ones to the front of the workers' queue."</p>
            <ul class="found ticked">{passages.into_iter().map(line).collect_view()}</ul>
            <div class="actions">
                <button class="steady" on:click=move |_| ticked.set(if untrack(is_none) { all.get_value() } else { Vec::new() })>
                    {move || if is_none() { "Tick all" } else { "Tick none" }}
                </button>
                <button class="primary" disabled=is_none on:click=send>"Send to the front"</button>
            </div>
            {user_action.view()}
        </section>
    }
}
