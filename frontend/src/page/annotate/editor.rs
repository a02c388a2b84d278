//! One text to highlight and label, for the practice and the real work alike.

use leptos::ev::{KeyboardEvent, MouseEvent, keydown};
use leptos::prelude::*;
use r2a_shared::api::{AttentionMode, ShownCell, Study};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::key_list::KeyList;
use super::tint_legend::TintLegend;
use super::welcome::Instructions;
use crate::page::answering::{AnswerForm, FormHighlighter, Questions, shortcut_key};
use crate::page::browser::{is_typing, listen, reveal};
use crate::page::engine::Engine;
use crate::page::language::t;
use crate::page::readouts::HighlightTools;

/// A text with its highlighter, questions and main button.
#[component]
pub fn Editor(
    study: StoredValue<Study>,
    form: AnswerForm,
    engine: Engine,
    heading: String,
    context: Vec<ShownCell>,
    /// When the attention is on show.
    mode: AttentionMode,
    /// Whether the answer has been given, and is only being looked at.
    #[prop(into)]
    locked: Signal<bool>,
    /// The main button's words.
    #[prop(into)]
    action: Signal<String>,
    /// Called only with an answer that the study would take.
    on_action: impl Fn() + Copy + 'static,
    /// The controls beside the main button.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let draft = form.draft;
    let shows_attention =
        Signal::derive(move || mode == AttentionMode::Live || mode == AttentionMode::After && locked.get());
    let weights = Signal::derive(move || engine.weights().filter(|_| shows_attention.get()));
    let busy = Signal::derive(move || shows_attention.get() && engine.busy.get());
    let card = NodeRef::<leptos::html::Section>::new();
    let main_button = NodeRef::<leptos::html::Button>::new();
    // The question at which the main button was refused.
    let tried = RwSignal::new(None);
    let require_highlight = study.read_value().require_highlight;
    let problem = move || form.problem(form.shown(), require_highlight);
    let next = Memo::new(move |_| form.next_open(require_highlight));
    let act = move |is_by_key: bool| match (untrack(problem), next.get_untracked()) {
        (Some(_), _) => {
            tried.set(Some(untrack(|| form.shown())));
            // The message is right above the button, which a key may have pressed from far away.
            main_button.get_untracked().filter(|_| is_by_key).inspect(|button| reveal(button));
        }
        (None, Some(question)) => {
            form.show(question);
            // The focus may have been on a label that is now out of sight.
            card.get_untracked().filter(|_| is_by_key).and_then(focus_words);
        }
        (None, None) => on_action(),
    };
    // The second half of a double click would land on whatever the first had brought up. But two quick
    // taps also count as a double click, so a tap is accepted if it follows one elsewhere on this card.
    let follows_another = StoredValue::new(false);
    let click = move |event: MouseEvent| {
        event.stop_propagation();
        if std::mem::take(&mut *follows_another.write_value()) || event.detail() < 2 {
            act(event.detail() == 0);
        }
    };
    listen(keydown, move |event: KeyboardEvent| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        if target.is_some_and(|target| target.closest(".skip").is_ok_and(|form| form.is_some())) {
            return;
        }
        match (&shortcut_key(&event)[..], event.ctrl_key() || event.meta_key()) {
            // A held key would send the next text unread.
            ("enter", true) if !event.repeat() => act(true),
            ("z", true) if !(locked.get_untracked() || event.alt_key() || is_typing(&event)) => draft.undo(),
            _ => return,
        }
        event.prevent_default();
    });
    let cell = |ShownCell { column, value }| view! { <div><dt><bdi>{column}</bdi></dt> <dd dir="auto">{value}</dd></div> };
    let context = (!context.is_empty())
        .then(|| view! { <dl class="cells">{context.into_iter().map(cell).collect_view()}</dl> });
    Effect::new(move |_| {
        focus_words(card.get()?)?;
        window().scroll_to_with_x_and_y(0.0, 0.0);
        Some(())
    });

    view! {
        <section class="card task" class:several=form.count() != 1 class:unmarked=move || !draft.marks.read().contains(&true) aria-labelledby="task" node_ref=card on:click=move |_| follows_another.set_value(true)>
            <div class="toolbar">
                <h1 id="task">{heading}</h1>
                <p class="hint for-touch">{t!("how-to-touch")}</p>
            </div>
            {context}
            // The words are a list to a screen reader, so this is how it reads the text straight through.
            <p class="unseen" id="whole-text">{move || draft.passage.read().text.clone()}</p>
            <FormHighlighter form weights busy locked described_by=Some("whole-text") />
            {(mode != AttentionMode::Off).then(|| view! { <TintLegend engine is_shown=shows_attention /> })}
            <div class="toolbar" class:away=move || locked.get()>
                <p class="hint">{if form.count() > 1 { t!("explain-answer") } else { t!("explain-label") }}</p>
                <HighlightTools draft words=[t!("undo"), t!("clear")] />
            </div>
            <Questions form locked has_keys=true />
            <div class="actions">
                <p class="alert" role="alert">{move || (tried.get() == Some(form.shown())).then(problem).flatten().map(|problem| view! { <span>{problem}</span> })}</p>
                {children.map(|children| children())}
                <button class="primary" aria-keyshortcuts="Control+Enter" node_ref=main_button on:click=click>{move || if next.get().is_some() { t!("next-question") } else { action.get() }}</button>
            </div>
        </section>
        <details class="card prose">
            <summary>{t!("instructions")}</summary>
            <Instructions study mode />
            <KeyList form />
        </details>
    }
}

fn focus_words(card: HtmlElement) -> Option<()> {
    card.query_selector(".highlighter").ok()??.unchecked_into::<HtmlElement>().focus().ok()
}
