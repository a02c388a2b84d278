//! The labels to choose from, with a search among them if they are many.

use leptos::ev::{KeyboardEvent, keydown};
use leptos::html::Input;
use leptos::prelude::*;

use crate::page::browser::{is_typing, listen};

/// The labels that have a digit's key.
const KEYED_LABELS: usize = 9;
/// More than this get a search, and a list that scrolls.
pub const FEW_LABELS: usize = 12;

/// A radio button for each label.
#[component]
pub fn LabelChoices(
    labels: Vec<String>,
    label: RwSignal<Option<String>>,
    locked: Signal<bool>,
) -> impl IntoView {
    let are_many = labels.len() > FEW_LABELS;
    let labels = StoredValue::new(labels);
    let typed = RwSignal::new(String::new());
    let search = NodeRef::<Input>::new();
    listen(keydown, move |event: KeyboardEvent| {
        if locked.get_untracked()
            || is_typing(&event)
            || event.ctrl_key()
            || event.meta_key()
            || event.alt_key()
        {
            return;
        }
        let digit = event.key().parse::<usize>().ok().filter(|digit| (1..=KEYED_LABELS).contains(digit));
        match (digit.and_then(|digit| labels.read_value().get(digit - 1).cloned()), search.get_untracked()) {
            (Some(chosen), _) => label.set(Some(chosen)),
            (None, Some(search)) if event.key() == "/" => drop(search.focus()),
            _ => return,
        }
        event.prevent_default();
    });
    let found = Memo::new(move |_| matching(&labels.read_value(), &typed.read()));
    let choose_best = move |event: KeyboardEvent| {
        let best =
            found.read_untracked().first().copied().filter(|_| !typed.read_untracked().trim().is_empty());
        if let Some(best) = best.filter(|_| event.key() == "Enter" && !event.is_composing()) {
            label.set(Some(labels.read_value()[best].clone()));
        }
    };
    let choice = move |index: usize| {
        let name = move || labels.read_value()[index].clone();
        let digit = (index < KEYED_LABELS).then(|| (index + 1).to_string());
        view! {
            <label class="choice">
                <input
                    type="radio"
                    name="label"
                    aria-keyshortcuts=digit.clone()
                    prop:checked=move || label.get() == Some(name())
                    on:change=move |_| label.set(Some(name()))
                />
                <bdi>{breakable(&name())}</bdi>
                {digit.map(|digit| view! { <kbd aria-hidden="true">{digit}</kbd> })}
            </label>
        }
    };
    view! {
        <fieldset class="labels" disabled=move || locked.get()>
            // In a long list, the chosen one may be out of sight.
            <legend>"Label" {move || label.get().filter(|_| are_many).map(|chosen| view! { ": " <bdi>{chosen}</bdi> })}</legend>
            {are_many.then(|| view! {
                <label class="field">
                    <span class="unseen">"Find a label"</span>
                    <input type="search" placeholder="Find a label" autocomplete="off" aria-keyshortcuts="/" node_ref=search bind:value=typed on:keydown=choose_best />
                </label>
            })}
            <div class="choices" class:many=are_many>
                <For each=move || found.get() key=|index| *index children=choice />
                <Show when=move || found.read().is_empty()><p role="status">"No label has those letters."</p></Show>
            </div>
        </fieldset>
    }
}

/// A browser would take `card_not_working` for one word.
fn breakable(label: &str) -> impl IntoView + use<> {
    label.split_inclusive(['_', '/']).map(|part| view! { {part.to_owned()} <wbr /> }).collect_view()
}

/// The labels that hold each typed word. One that is exactly what was typed comes first.
fn matching(labels: &[String], typed: &str) -> Vec<usize> {
    let typed = typed.trim().to_lowercase();
    let labels: Vec<_> = labels.iter().map(|label| label.to_lowercase()).collect();
    let holds_all = |index: &usize| typed.split_whitespace().all(|word| labels[*index].contains(word));
    let mut found: Vec<_> = (0..labels.len()).filter(holds_all).collect();
    found.sort_by_key(|&index| labels[index] != typed);
    found
}
