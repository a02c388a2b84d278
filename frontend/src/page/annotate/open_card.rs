//! The open card: the editor, tied to its entry in the card store.

use leptos::ev::{SubmitEvent, pagehide, storage};
use leptos::prelude::*;
use r2a_shared::api::{Answer, AttentionMode, MAX_REASON_CODE_POINTS, Study};

use super::card::{Card, Submission};
use super::card_store::CardStore;
use super::editor::Editor;
use super::stopwatch::Stopwatch;
use crate::page::browser::{focused, listen};
use crate::page::engine::Engine;
use crate::page::passage::{Draft, Passage};

const SKIP_REASONS: [&str; 3] = ["No label fits", "I cannot understand it", "It upsets me"];

/// The editor for one card, which saves every change.
#[component]
pub fn OpenCard(
    study: StoredValue<Study>,
    draft: Draft,
    engine: Engine,
    card_store: CardStore,
    lease: String,
    /// Holds the lease while the card stays to show its attention.
    reviewing: RwSignal<Option<String>>,
) -> impl IntoView {
    let card = card_store.find(&lease, Card::clone)?;
    let lease = StoredValue::new(lease);
    let attention = &card.assignment.attention;
    let mode = attention.mode;
    let is_correction = card.submitted.is_some();
    let passage = Passage::new(&card.assignment.item.text).unwrap_or_default();
    draft.open_marked(Passage { counts: attention.counts.clone(), ..passage }, &card.rationales);
    engine.use_model(attention.model.as_deref());
    let label = RwSignal::new(card.label.clone());
    let note = RwSignal::new(card.note.clone());
    let passage = draft.passage.get_untracked();

    let stopwatch = Stopwatch::start();
    // The page has only one draft, which may already hold the next text when this card's effects last run.
    let is_mine = StoredValue::new(move || std::sync::Arc::ptr_eq(&passage, &draft.passage.get_untracked()));
    let save = move |then: &dyn Fn(&mut Card)| {
        card_store.change(&lease.read_value(), |card| {
            if card.open && is_mine.read_value()() {
                card.label = label.get_untracked();
                card.rationales = untrack(|| draft.highlights());
                card.note = note.get_untracked();
                card.seconds += stopwatch.lap();
                then(card);
            }
        });
    };
    let edited = Memo::new(move |_| (label.get(), draft.highlights(), note.get()));
    Effect::new(move || {
        let stored = || {
            card_store.find(&lease.read_value(), |card| {
                (card.label.clone(), card.rationales.clone(), card.note.clone())
            })
        };
        if Some(edited.get()) != untrack(stored) {
            untrack(|| save(&|_| {}));
        }
    });
    // Another tab's draft of this card. The card store listened first, so it is up to date.
    listen(storage, move |_| {
        untrack(|| {
            card_store.find(&lease.read_value(), |card| {
                label.set(card.label.clone());
                note.set(card.note.clone());
                draft.preview(draft.passage.get().marks(&card.rationales));
            });
        })
    });
    listen(pagehide, move |_| card_store.change(&lease.read_value(), |card| card.seconds += stopwatch.lap()));

    let locked = Memo::new(move |_| reviewing.read().is_some());
    let on_action = move || {
        if locked.get_untracked() {
            return reviewing.set(None);
        }
        let has_model = engine.answer.read_untracked().is_some();
        if mode == AttentionMode::After && has_model && !is_correction {
            reviewing.set(Some(lease.get_value()));
        }
        save(&|card| {
            let earlier = card.answer();
            let answer = Answer {
                label: card.label.clone().unwrap_or_default(),
                rationales: card.rationales.clone(),
                note: Some(card.note.clone()).filter(|note| !note.is_empty()),
                seconds: Some(card.seconds),
                without_model: !has_model,
                revision: Some(earlier.and_then(|answer| answer.revision).unwrap_or(0) + 1),
            };
            card.submit(Submission::Answer(answer));
        });
    };
    let shows_attention = Signal::derive(move || mode == AttentionMode::Live || locked.get());
    let action = Signal::derive(move || match (locked.get(), is_correction) {
        (true, _) => "Next",
        (false, true) => "Save the change",
        (false, false) => "Submit",
    });
    let previous = Memo::new(move |_| card_store.previous());
    let keep_as_it_was = move || card_store.change(&lease.read_value(), Card::close_unchanged);
    let back = move |_| {
        let Some(previous) = previous.get_untracked() else { return };
        save(&|card| {
            if is_correction && !card.is_edited() {
                card.close_unchanged()
            }
        });
        card_store.change(&previous, |card| card.open = true);
    };
    let skipping = RwSignal::new(false);
    let wants_note = RwSignal::new(false);
    // Once it shows it stays, even while it is emptied.
    let shows_note =
        Memo::new(move |shown| shown == Some(&true) || wants_note.get() || !note.read().is_empty());
    let context = card.assignment.item.context.clone();
    let skip = move |reason| card_store.skip(&lease.read_value(), reason);
    let heading = format!("Text {}{}", card.assignment.number, if is_correction { ", again" } else { "" });

    Some(view! {
        <Editor study draft engine heading context label shows_attention locked action on_action>
            <Show when=move || !locked.get()>
                <Show when=move || previous.read().is_some()><button on:click=back>"Back"</button></Show>
                {match is_correction {
                    true => view! { <button on:click=move |_| keep_as_it_was()>"Keep as it was"</button> }.into_any(),
                    false => view! {
                        <button aria-expanded=move || skipping.get().to_string() on:click=move |_| skipping.set(!skipping.get_untracked())>"Skip"</button>
                    }.into_any(),
                }}
                <button aria-expanded=move || shows_note.get().to_string() on:click=move |_| wants_note.set(true)>"Note"</button>
                <Show when=move || shows_note.get()>
                    <label class="field remark">
                        "A note for the study's owner, sent with your answer"
                        <textarea rows="2" dir="auto" maxlength=MAX_REASON_CODE_POINTS bind:value=note node_ref=if wants_note.get_untracked() { focused() } else { NodeRef::new() }></textarea>
                    </label>
                </Show>
                <Show when=move || skipping.get()><SkipForm on_skip=skip /></Show>
            </Show>
        </Editor>
    })
}

#[component]
fn SkipForm(on_skip: impl Fn(String) + Copy + 'static) -> impl IntoView {
    let reason = RwSignal::new(String::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        on_skip(reason.get_untracked());
    };
    let ready_made = SKIP_REASONS.map(
        |reason| view! { <button type="button" on:click=move |_| on_skip(reason.into())>{reason}</button> },
    );
    view! {
        <form class="skip" aria-label="Skip this text" on:submit=submit>
            <label class="field">
                "Why skip it? Pick a reason below, or type one."
                <input type="text" required pattern=".*\\S.*" maxlength=MAX_REASON_CODE_POINTS bind:value=reason node_ref=focused() />
            </label>
            <div class="actions">{ready_made} <button type="submit">"Skip for this reason"</button></div>
        </form>
    }
}
