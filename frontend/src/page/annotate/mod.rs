//! A worker's page: the welcome, the practice, and then one card at a time.
//!
//! What the worker does is written to their browser first ([`card_store`]), and a [`sync_loop`] takes it to
//! the server whenever it can. The views read only the card store, so none of them waits for the network.

mod card;
mod card_store;
mod editor;
mod ending;
mod entrance;
mod identity;
mod pass;
mod practice;
mod rehearsal;
mod stopwatch;
mod sync_loop;
mod welcome;
mod work;

use entrance::Link;
use identity::{Returning, WorkingAs};
use leptos::prelude::*;
use leptos::task::spawn_local;
use pass::Pass;
use practice::Practice;
use r2a_shared::api::Study;
pub use rehearsal::Rehearse;
use welcome::Welcome;
use work::Work;

use super::browser::{is_reload, register_service_worker};
use super::engine::Engine;
use super::passage::Draft;
use super::wording::sentence;

/// Keeps the page's own files, so that a reload without a connection still opens it.
const OFFLINE_WORKER: &str =
    "offline.js?keep=annotate,annotate.js,annotate_bg.wasm,style.css,study.css,icon.svg";

#[component]
pub fn Annotate() -> impl IntoView {
    register_service_worker(OFFLINE_WORKER, "annotate");
    super::double_press::ignore_second_halves();
    let (opened, trouble) = (RwSignal::new(None), RwSignal::new(None));
    spawn_local(async move { opened.set(Some(Link::open(trouble).await)) });
    move || {
        match opened.get() {
        Some(Ok((link, study, pass))) => view! { <Opened link study pass /> }.into_any(),
        Some(Err(cause)) => view! {
            <main class="study"><section class="card">
                <h1>"This study cannot be opened"</h1>
                <p>{sentence(&cause)} " Ask whoever sent you the link for a new one."</p>
            </section></main>
        }
        .into_any(),
        None => view! {
            <main class="study"><section class="card">
                <h1>"Opening the study…"</h1>
                <p role="status">{move || trouble.get().map(|cause: String| sentence(&cause) + " Trying again…")}</p>
            </section></main>
        }
        .into_any(),
    }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Welcome,
    Returning,
    NewTerms,
    Practice,
    Work,
}

#[component]
fn Opened(link: Link, study: Study, pass: Option<Pass>) -> impl IntoView {
    document().set_title(&format!("{} · r2a", study.name));
    let draft = Draft::default();
    let engine = Engine::follow(draft);
    // It downloads while the worker reads the instructions.
    engine.authorize(pass.as_ref().map_or(&link.invite, |pass| &pass.token));
    engine.use_model(study.attention.model.as_deref());
    let has_finished = pass.as_ref().is_some_and(|pass| pass.completion().is_some());
    let is_known = RwSignal::new(!has_finished || link.names_worker || is_reload());
    let has_new_terms =
        RwSignal::new(!has_finished && pass.as_ref().is_some_and(|pass| pass.needs_consent(&study)));
    let (name, has_practice) = (study.name.clone(), !study.practice.is_empty());
    let (study, link, pass) = (StoredValue::new(study), StoredValue::new(link), RwSignal::new(pass));
    let stage = Memo::new(move |_| match &*pass.read() {
        None => Stage::Welcome,
        Some(_) if !is_known.get() => Stage::Returning,
        Some(_) if has_new_terms.get() => Stage::NewTerms,
        Some(pass) if has_practice && pass.agreed && !pass.practised => Stage::Practice,
        Some(_) => Stage::Work,
    });
    let enter = move |entered: Pass| {
        engine.authorize(&entered.token);
        is_known.set(true);
        has_new_terms.set(false);
        pass.set(Some(entered));
    };
    let practised =
        move || pass.set(pass.get_untracked().map(|pass| Pass { practised: true, ..pass }.kept()));
    let on_new_terms = move |latest: Study| {
        study.set_value(latest);
        has_new_terms.set(true);
    };
    // The welcome is drawn again when another person takes over.
    let shown = Memo::new(move |_| (stage.get(), pass.with(|_| link.read_value().worker.clone())));
    view! {
        <header class="study"><p class="brand"><b>"r2a"</b> <bdi>{name}</bdi></p> <WorkingAs link pass /></header>
        <main class="study">
            {move || match (shown.get().0, pass.get_untracked()) {
                (Stage::Returning, _) => view! { <Returning link pass is_known /> }.into_any(),
                (Stage::Practice, _) => view! { <Practice study draft engine on_end=practised /> }.into_any(),
                (Stage::Work, Some(entered)) => {
                    view! { <Work study link draft engine pass=entered on_new_terms on_reconsider=move || pass.set(None) /> }.into_any()
                }
                (_, earlier) => view! { <Welcome study link earlier on_enter=enter /> }.into_any(),
            }}
        </main>
    }
}
