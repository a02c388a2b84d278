//! The texts that a search finds, a page at a time. Each opens to show its answers.

use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{FoundText, FoundTexts, Standing, TEXTS_A_PAGE, TextSearch};

use super::open_text::OpenText;
use super::pager::Pager;
use super::project::Project;
use crate::page::direction::direction_of;
use crate::page::user_action::Alert;
use crate::page::wording::counted;

const TYPING_MILLISECONDS: u32 = 150;

/// It puts each of the server's answers in `found`.
#[component]
pub fn FoundList(
    project: Project,
    search: Memo<TextSearch>,
    #[prop(optional)] found: RwSignal<Option<FoundTexts>>,
) -> impl IntoView {
    let skip = RwSignal::new(0);
    Effect::watch(move || search.track(), move |_, _, _| skip.set(0), false);
    // Fetched only when the search changes, so that the list does not move while the owner works.

    let error = RwSignal::new(None);
    let is_searching = RwSignal::new(true);
    Effect::new(move || {
        let request = TextSearch { skip: skip.get() as u32, ..search.get() };
        let route = project.route("/searches");
        is_searching.set(true);
        spawn_local_scoped_with_cancellation(async move {
            TimeoutFuture::new(TYPING_MILLISECONDS).await;
            let answer = project.owner.call::<FoundTexts>(Method::POST, &route, &request).await;
            error.set(answer.as_ref().err().cloned());
            is_searching.set(false);
            answer.into_iter().for_each(|answer| found.set(Some(answer)));
        });
    });
    let total = Memo::new(move |_| found.read().as_ref().map_or(0, |found| found.total as usize));
    let texts = move || found.get().map(|found| found.texts).unwrap_or_default();
    let summary =
        move || if is_searching.get() { "Searching…".into() } else { counted(total.get(), "text") };
    view! {
        <p role="status">{summary}</p>
        <Alert cause=error />
        <ul class="found">
            <For each=texts key=|text| format!("{text:?}") children=move |text| view! { <Line project text /> } />
        </ul>
        <Pager skip page=TEXTS_A_PAGE total />
    }
}

/// One text of a list. Any `children` stand before it.
#[component]
pub fn Line(
    project: Project,
    text: FoundText,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let FoundText { id, excerpt, standing } = text;
    // `None` once it has been removed.
    let standing = RwSignal::new(Some(standing));
    let direction = direction_of(&excerpt);
    let is_open = RwSignal::new(false);
    // Once opened it stays in the page, so that closing it loses no highlight.
    let has_opened = Memo::new(move |had| had == Some(&true) || is_open.get());
    let about = move || match standing.get() {
        Some(Standing { state, labels }) if labels.is_empty() => state.title().into(),
        Some(Standing { state, labels }) => format!("{}: {}", state.title(), labels.join(", ")),
        None => "Removed".into(),
    };
    view! {
        <li>
            {children.map(|children| children())}
            <button class="excerpt" aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.set(!is_open.get_untracked())>
                <span dir=direction>{excerpt}</span> <small>{about}</small>
            </button>
            <div class="stack" hidden=move || !is_open.get()>
                {move || has_opened.get().then(|| untrack(|| view! { <OpenText project id=id.clone() standing /> }))}
            </div>
        </li>
    }
}
