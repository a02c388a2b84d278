//! The playground: any text, highlighted, with its attention.

use std::sync::Arc;

use leptos::ev::keydown;
use leptos::html::Textarea;
use leptos::prelude::*;

use super::browser::listen;
use super::engine::Engine;
use super::examples::examples;
use super::highlighter::Highlighter;
use super::kept_text::keep;
use super::location::page_link;
use super::passage::{Draft, Passage};
use super::readouts::{BackendBadge, BackendSwitch, HighlightTools, Keys, Legend, TopWords};

/// A text past the limits. It stays in the box, and an empty passage stands in for it.
struct Refusal {
    stand_in: Arc<Passage>,
    text: String,
    cause: String,
}

/// The playground's page.
#[component]
pub fn Playground() -> impl IntoView {
    let draft = Draft::default();
    let engine = Engine::follow(draft);
    engine.use_own_model();
    let weights = Signal::derive(move || engine.weights());
    let pointed = RwSignal::new(None);
    let text_box = NodeRef::<Textarea>::new();
    let refusal = RwSignal::new(None::<Arc<Refusal>>);
    let refused =
        move || refusal.get().filter(|refusal| Arc::ptr_eq(&refusal.stand_in, &draft.passage.read()));
    Effect::new(move || {
        let Some(text_box) = text_box.get() else { return };
        let passage = draft.passage.get();
        let refused = refused();
        let text = refused.as_ref().map_or(&passage.text, |refusal| &refusal.text);
        if text_box.value() != *text {
            text_box.set_value(text);
        }
    });

    let edit = move |event| {
        let text = event_target_value(&event);
        match Passage::new(&text) {
            Ok(passage) => draft.edit(passage),
            Err(error) => {
                draft.edit(Passage::default());
                let stand_in = draft.passage.get_untracked();
                refusal
                    .set(Some(Refusal { stand_in, text, cause: format!("No attention: {error}.") }.into()));
            }
        }
    };
    listen(keydown, move |event| {
        let in_text_box = event_target::<web_sys::Element>(&event).id() == "text";
        if in_text_box || event.alt_key() || !(event.ctrl_key() || event.meta_key()) {
            return;
        }
        match (&event.key().to_lowercase()[..], event.shift_key()) {
            ("z", false) => draft.undo(),
            ("z", true) => draft.redo(),
            _ => return,
        }
        event.prevent_default();
    });
    if let Some((passage, marks)) = examples().next().map(|first| first.marked_passage()) {
        draft.open(passage, marks);
    }
    keep(draft);

    let nothing_marked = move || !draft.marks.read().contains(&true);
    let hint = move || match (draft.passage.read().words.is_empty(), nothing_marked()) {
        (true, _) => "Type or pick a text below.",
        (false, true) => {
            "Nothing is highlighted, so this attention comes from the text alone. Drag over some words."
        }
        (false, false) => "Drag to highlight more. Click or tap a highlight to remove it.",
    };
    let message = |text: String| view! { <span>{text}</span> };
    let example_buttons = examples().map(|example| {
        let name = example.name;
        let pick = move |_| {
            let (passage, marks) = example.marked_passage();
            draft.replace(passage, marks);
        };
        view! { <button on:click=pick>{name}</button> }
    });
    let credits = move || {
        engine.model.get().map(|model| {
            view! {
                {(!model.tasks.is_empty()).then(|| view! { <p>"Source tasks: " {model.tasks.join(", ")} "."</p> })}
                {model.credits.into_iter().map(|credit| view! { <p>{credit}</p> }).collect_view()}
            }
        })
    };

    view! {
        <header>
            <p class="brand"><b>"r2a"</b> "Playground"</p>
            <div class="pages tour"><BackendBadge engine /> <a href=page_link("classroom", "classroom.html")>"Take the tour"</a></div>
        </header>
        <main>
            <div class="intro">
                <h1>"Highlight why. See where a model should look."</h1>
                <p>
                    "Drag over the words that explain a judgement. R2A turns them into the attention that a \
                    well-trained classifier would use. It runs in this browser, and your text stays here."
                </p>
            </div>
            <section class="card stage" aria-label="Highlight and attention">
                <Highlighter draft weights busy=engine.busy.into() pointed />
                <Show when=move || refused().is_none()>
                    <p class="alert" role="alert">{move || engine.error.get().map(message)}</p>
                </Show>
                <p class="notice" role="status">{move || engine.remark().map(message)}</p>
                <Legend draft weights pointed />
                <div class="toolbar">
                    <p class="hint">{hint}</p>
                    <HighlightTools draft />
                    <button aria-disabled=move || (!draft.can_redo()).to_string() on:click=move |_| draft.redo()>"Redo"</button>
                </div>
            </section>
            <section class="card editor">
                <div class="toolbar">
                    <label for="text">"Text"</label>
                    <div class="examples" role="group" aria-label="Examples">{example_buttons.collect_view()}</div>
                </div>
                <textarea id="text" rows="4" dir="auto" placeholder="Type or paste an English text" node_ref=text_box on:input=edit></textarea>
                {move || refused().map(|refusal| view! { <p class="alert" role="alert">{message(refusal.cause.clone())}</p> })}
            </section>
            <section class="card ranking">
                <h2>"Most attention"</h2>
                <TopWords draft weights />
            </section>
            <section class="card backends">
                <h2>"Compute on"</h2>
                <BackendSwitch engine />
            </section>
            <section class="card keys">
                <h2>"With the keyboard"</h2>
                <Keys />
            </section>
        </main>
        <footer>
            <p>"Method: Bao, Chang, Yu and Barzilay (2018). The examples are model-written and model-labelled."</p>
            {credits}
        </footer>
    }
}
