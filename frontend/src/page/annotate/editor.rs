//! One text to highlight and label, for the practice and the real work alike.

use leptos::ev::{KeyboardEvent, MouseEvent, keydown};
use leptos::prelude::*;
use r2a_shared::api::{MAX_SPANS, ShownCell, Study};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::label_choices::{FEW_LABELS, LabelChoices};
use super::welcome::Instructions;
use crate::page::browser::{is_typing, listen};
use crate::page::engine::Engine;
use crate::page::highlighter::Highlighter;
use crate::page::passage::Draft;
use crate::page::readouts::{BackendBadge, HighlightTools, Keys, Legend};

/// A text with its highlighter, labels and main button.
#[component]
pub fn Editor(
    study: StoredValue<Study>,
    draft: Draft,
    engine: Engine,
    heading: String,
    context: Vec<ShownCell>,
    label: RwSignal<Option<String>>,
    /// Whether the attention is on show.
    #[prop(into)]
    shows_attention: Signal<bool>,
    /// Whether the answer has been given, and is only being looked at.
    #[prop(into)]
    locked: Signal<bool>,
    /// The main button's words.
    #[prop(into)]
    action: Signal<&'static str>,
    /// Called only with an answer that the study would take.
    on_action: impl Fn() + Copy + 'static,
    /// The controls beside the main button.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let weights = Signal::derive(move || engine.weights().filter(|_| shows_attention.get()));
    let busy = Signal::derive(move || shows_attention.get() && engine.busy.get());
    let pointed = RwSignal::new(None);
    let tried = RwSignal::new(false);
    let problem = move || match draft.highlights().len() {
        _ if label.read().is_none() => Some("Choose a label first."),
        0 if study.read_value().require_highlight => Some("Highlight at least one word first."),
        count if count > MAX_SPANS => Some("There are too many separate highlights. Join or remove some."),
        _ => None,
    };
    let act = move || {
        tried.set(true);
        if untrack(problem).is_none() {
            on_action();
        }
    };
    // The second half of a double click would land on whatever the first had brought up. But two quick
    // taps also count as a double click, so a tap is accepted if it follows one elsewhere on this card.
    let follows_another = StoredValue::new(false);
    let click = move |event: MouseEvent| {
        event.stop_propagation();
        if std::mem::take(&mut *follows_another.write_value()) || event.detail() < 2 {
            act();
        }
    };
    let labels = study.read_value().labels.clone();
    let has_search = labels.len() > FEW_LABELS;
    listen(keydown, move |event: KeyboardEvent| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        if target.is_some_and(|target| target.closest(".skip").is_ok_and(|form| form.is_some())) {
            return;
        }
        match (&event.key()[..], event.ctrl_key() || event.meta_key()) {
            // A held key would send the next text unread.
            ("Enter", true) if !event.repeat() => act(),
            ("z", true) if !(locked.get_untracked() || event.alt_key() || is_typing(&event)) => draft.undo(),
            _ => return,
        }
        event.prevent_default();
    });
    let cell = |ShownCell { column, value }| view! { <div><dt><bdi>{column}</bdi></dt> <dd dir="auto">{value}</dd></div> };
    let context = (!context.is_empty())
        .then(|| view! { <dl class="cells">{context.into_iter().map(cell).collect_view()}</dl> });
    let about_model = move || match engine.error.get() {
        _ if !shows_attention.get() => None,
        Some(_) => {
            Some("The attention cannot be shown just now. Carry on: your work does not need it.".into())
        }
        None => engine.remark(),
    };
    let card = NodeRef::<leptos::html::Section>::new();
    Effect::new(move |_| {
        let words = card.get()?.query_selector(".highlighter").ok()??;
        words.unchecked_into::<HtmlElement>().focus().ok()?;
        window().scroll_to_with_x_and_y(0.0, 0.0);
        Some(())
    });

    view! {
        <section class="card task" class:unmarked=move || !draft.marks.read().contains(&true) aria-labelledby="task" node_ref=card on:click=move |_| follows_another.set_value(true)>
            <div class="toolbar">
                <h1 id="task">{heading}</h1>
                <Show when=move || shows_attention.get()><BackendBadge engine /></Show>
            </div>
            {context}
            // The words are a list to a screen reader, so this is how it reads the text straight through.
            <p class="unseen" id="whole-text">{move || draft.passage.read().text.clone()}</p>
            <Highlighter draft weights busy pointed locked described_by="whole-text" />
            <p class="notice" role="status">{move || about_model().map(|text: String| view! { <span>{text}</span> })}</p>
            <Show when=move || shows_attention.get()><Legend draft weights pointed /></Show>
            <Show when=move || !locked.get()>
                <div class="toolbar">
                    <p class="hint">"Highlight the words that explain your label."</p>
                    <HighlightTools draft />
                </div>
            </Show>
            <LabelChoices labels label locked />
            <p class="alert" role="alert">{move || tried.get().then(problem).flatten().map(|problem| view! { <span>{problem}</span> })}</p>
            <div class="actions">
                {children.map(|children| children())}
                <button class="primary" aria-keyshortcuts="Control+Enter" on:click=click>{action}</button>
            </div>
        </section>
        <details class="card prose">
            <summary>"Instructions"</summary>
            <Instructions study />
            <div class="keys">
                <Keys>
                    <dt><kbd>"1"</kbd> <kbd>"2"</kbd> "…"</dt> <dd>"Choose a label"</dd>
                    {has_search.then(|| view! { <dt><kbd>"/"</kbd></dt> <dd>"Find a label, which Enter then chooses"</dd> })}
                    <dt><kbd>"Ctrl"</kbd> <kbd>"Enter"</kbd></dt> <dd>"Submit"</dd>
                </Keys>
            </div>
        </details>
    }
}
