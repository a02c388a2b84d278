//! The playground: any text, highlighted, with its attention.

use std::sync::Arc;

use leptos::ev::keydown;
use leptos::html::Textarea;
use leptos::prelude::*;

use super::browser::listen;
use super::engine::Engine;
use super::examples::examples;
use super::highlighter::Highlighter;
use super::location::page_link;
use super::passage::{Draft, Passage};
use super::readouts::{BackendBadge, HighlightTools, Keys, Legend, TopWords};

/// The playground's page.
#[component]
pub fn Playground() -> impl IntoView {
    let draft = Draft::default();
    let engine = Engine::follow(draft);
    engine.use_own_model();
    let weights = Signal::derive(move || engine.weights());
    let pointed = RwSignal::new(None);
    let text_box = NodeRef::<Textarea>::new();
    // A text past the limits stays in the box, and an empty passage stands in for it.
    let refusal = RwSignal::new(None::<(Arc<Passage>, String)>);
    let refused = move || {
        let passage = draft.passage.get();
        refusal.get().filter(|(stand_in, _)| Arc::ptr_eq(stand_in, &passage)).map(|(_, cause)| cause)
    };
    Effect::new(move || {
        let (Some(text_box), None) = (text_box.get(), refused()) else { return };
        let text = &draft.passage.read().text;
        if text_box.value() != *text {
            text_box.set_value(text);
        }
    });

    let edit = move |event| match Passage::new(&event_target_value(&event)) {
        Ok(passage) => draft.edit(passage),
        Err(error) => {
            draft.edit(Passage::default());
            refusal.set(Some((draft.passage.get_untracked(), format!("No attention: {error}."))));
        }
    };
    listen(keydown, move |event| {
        let in_text_box = event_target::<web_sys::Element>(&event).id() == "text";
        if event.key() == "z" && (event.ctrl_key() || event.meta_key()) && !in_text_box {
            event.prevent_default();
            draft.undo();
        }
    });
    if let Some((passage, marks)) = examples().next().map(|first| first.marked_passage()) {
        draft.open(passage, marks);
    }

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
                <p>"Trained on: " {model.tasks.join(", ")} "."</p>
                {model.credits.into_iter().map(|credit| view! { <p>{credit}</p> }).collect_view()}
            }
        })
    };

    view! {
        <header>
            <p class="brand"><b>"r2a"</b> "Playground"</p>
            <div class="pages"><a href=page_link("classroom", "classroom.html")>"Take the tour"</a> <BackendBadge engine /></div>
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
                <p class="alert" role="alert">{move || refused().or(engine.error.get()).map(message)}</p>
                <p class="notice" role="status">{move || engine.remark().map(message)}</p>
                <Legend draft weights pointed />
                <div class="toolbar">
                    <p class="hint">{hint}</p>
                    <HighlightTools draft />
                </div>
            </section>
            <section class="card editor">
                <div class="toolbar">
                    <label for="text">"Text"</label>
                    <div class="examples" role="group" aria-label="Examples">{example_buttons.collect_view()}</div>
                </div>
                <textarea id="text" rows="4" dir="auto" placeholder="Type or paste an English review" node_ref=text_box on:input=edit></textarea>
            </section>
            <section class="card ranking">
                <h2>"Most attention"</h2>
                <TopWords draft weights />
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
