//! What is shown when there is no card: waiting, or one of the ways that a batch ends.

use leptos::prelude::*;
use r2a_shared::api::{Completion, Outcome};

use super::card::Card;
use super::card_store::CardStore;
use super::sync_loop::{ServerStatus, SyncLoop};
use crate::page::browser::focused;
use crate::page::client::Failure;

/// Says why there is no card, and shows any completion code.
#[component]
pub fn Ending(
    card_store: CardStore,
    sync_loop: SyncLoop,
    on_reconsider: impl Fn() + Copy + Send + Sync + 'static,
) -> impl IntoView {
    // The code waits for every answer and correction, whatever the server has said.
    let state = Memo::new(move |_| match card_store.cards.read().iter().any(Card::is_outstanding) {
        true => None,
        false => Some(match (sync_loop.status.get(), sync_loop.login.read_value().completion()) {
            // A code that has been earned needs no server.
            (ServerStatus::Unknown | ServerStatus::Wait | ServerStatus::Paused, Some(saved)) => {
                ServerStatus::Done(Outcome::Finished, saved)
            }
            (status, _) => status,
        }),
    });
    let is_shut_out = Memo::new(move |_| {
        matches!(*sync_loop.error.read(), Some(Failure::Unauthorized(_) | Failure::Refused(_)))
    });
    let has_given_up = Memo::new(move |_| card_store.cards.read().iter().any(Card::is_given_up));
    let has_unreadable = Memo::new(move |_| !card_store.unreadable.read().is_empty());
    let previous = Memo::new(move |_| card_store.previous());
    let back = move |_| {
        previous.get_untracked().map_or((), |lease| card_store.change(&lease, |card| card.open = true))
    };
    move || {
        let state = state.get();
        let (heading, message) = match &state {
            Some(ServerStatus::Done(Outcome::Finished, _)) if is_shut_out.get() => {
                ("You had finished", "Since then the study has been deleted, or your part in it removed.")
            }
            Some(ServerStatus::Done(Outcome::Finished, completion))
                if *completion == Completion::default() =>
            {
                (
                    "The work under this name is done",
                    "It was done in another browser, which has its completion code. The study's owner can also give you a personal link to it.",
                )
            }
            Some(ServerStatus::Done(Outcome::Finished, _)) if has_unreadable.get() => {
                ("Thank you", "You are done, but some work that is saved in this browser may not be stored.")
            }
            Some(ServerStatus::Done(Outcome::Finished, _)) if has_given_up.get() => {
                ("Thank you", "You are done. Your work is stored, but for the answers that you gave up.")
            }
            Some(ServerStatus::Done(Outcome::Finished, _)) => {
                ("Thank you", "You are done, and all your work is stored.")
            }
            _ if is_shut_out.get() => (
                "This page cannot go on",
                "The study has been deleted, or closed to you. Ask whoever sent you the link.",
            ),
            Some(ServerStatus::Paused) => {
                ("The study is paused", "The next text will appear here once it carries on.")
            }
            None => (
                "Storing your work…",
                "Keep this page open. It carries on by itself once your answers are stored.",
            ),
            Some(ServerStatus::Unknown) => ("Fetching the next text…", ""),
            Some(ServerStatus::Wait) => (
                "Please wait",
                "Other people have the remaining texts open. If one comes free it will appear here; \
                 if they finish them, this page will say that you are done.",
            ),
            Some(ServerStatus::Done(Outcome::NoWork, _)) => {
                ("No texts are left", "This study has nothing for you to do.")
            }
            Some(ServerStatus::Done(Outcome::NoConsent, _)) => {
                ("You are not taking part", "You did not agree, so you will get no texts.")
            }
        };
        let (declined, Completion { url, code }) = match state {
            Some(ServerStatus::Done(outcome, completion)) => (outcome == Outcome::NoConsent, completion),
            _ => Default::default(),
        };
        view! {
            <section class="card prose">
                <h1 tabindex="-1" node_ref=focused()>{heading}</h1>
                <p>{message}</p>
                {code.map(|code| view! { <p>"Your completion code is " <code data-completion-code>{code}</code></p> })}
                <div class="actions">
                    <Show when=move || previous.read().is_some()><button on:click=back>"Back to my last answer"</button></Show>
                    {declined.then(|| view! { <button on:click=move |_| on_reconsider()>"Read the terms again"</button> })}
                    {url.map(|url| view! { <a class="primary" href=url rel="noreferrer">"Return to the platform"</a> })}
                </div>
            </section>
        }
    }
}
