//! The figures and controls around the highlighter.

use std::sync::Arc;

use leptos::prelude::*;

use super::engine::{Backend, Engine};
use super::highlighter::full_tint_weight;
use super::passage::Draft;
use super::wording::percent;

const TOP_WORDS: usize = 6;

/// Which backend computed the weights on show, and how long it took.
#[component]
pub fn BackendBadge(engine: Engine) -> impl IntoView {
    let backend = move || engine.answer.read().as_ref().map(|answer| answer.backend.name());
    let milliseconds = move || engine.answer.read().as_ref().map(|answer| answer.milliseconds);
    let label = move || match (
        engine.answer.read().as_ref().map(|answer| answer.backend),
        engine.model.read().is_some() && !engine.waiting.get(),
    ) {
        (Some(Backend::WebGpu), _) if engine.software_adapter.get() => "WebGPU (software)",
        (Some(Backend::WebGpu), _) => "WebGPU",
        (Some(Backend::Cpu), _) => "CPU",
        (None, _) if engine.error.read().is_some() => "Stopped",
        (None, true) => "Reading the text…",
        (None, false) => "Loading the model…",
    };
    view! {
        <p class="badge" class:ready=move || backend().is_some()>
            <span data-backend=backend>{label}</span>
            <span class="time" data-milliseconds=milliseconds>
                {move || milliseconds().map(|time| format!("{time:.1} ms"))}
            </span>
        </p>
    }
}

/// Chooses the backend, and shows how long each takes on the open text.
#[component]
pub fn BackendSwitch(engine: Engine) -> impl IntoView {
    let option = move |backend: Option<Backend>, words: &'static str| {
        let time = move || engine.times.get()[Backend::ALL.iter().position(|&own| Some(own) == backend)?];
        let waiting = move || (backend.is_some() && engine.chosen.get() == backend).then(|| "…".to_owned());
        view! {
            <label>
                <input type="radio" name="backend" aria-label=words prop:checked=move || engine.chosen.get() == backend on:change=move |_| engine.choose(backend) />
                {words}
                <span class="time" data-time-of=backend.map(Backend::name)>{move || time().map(|time| format!("{time:.1} ms")).or_else(waiting)}</span>
            </label>
        }
    };
    view! {
        <div role="radiogroup" aria-label="Compute on">
            {option(None, "Automatic")} {option(Some(Backend::Cpu), "CPU")} {option(Some(Backend::WebGpu), "WebGPU")}
        </div>
    }
}

/// The key to the underline and the tint, and the weight of the word that is pointed at.
#[component]
pub fn Legend(
    draft: Draft,
    weights: Signal<Option<Arc<[f32]>>>,
    pointed: RwSignal<Option<usize>>,
) -> impl IntoView {
    let scale = move || {
        weights.get().filter(|weights| !weights.is_empty()).map(|weights| percent(full_tint_weight(&weights)))
    };
    let value = move || {
        let index = pointed.get()?;
        let passage = draft.passage.get();
        let word = passage.words.get(index)?.text.clone();
        let weight = *weights.get()?.get(index)?;
        Some(view! { <bdi>{word}</bdi> <b>{percent(weight)}</b> })
    };
    view! {
        <div class="legend">
            <span><span class="key-mark">"Your highlight"</span></span>
            <span>"Attention: 0%" <span class="key-heat"></span> <span class="key-scale">{scale}</span></span>
            <span class="pointed">{value}</span>
        </div>
    }
}

/// The Undo and Clear buttons.
#[component]
pub fn HighlightTools(
    draft: Draft,
    /// The buttons' words. They are given, so that a page in English alone need not link the translations.
    #[prop(default = ["Undo".into(), "Clear".into()])]
    words: [String; 2],
) -> impl IntoView {
    let [undo, clear] = words;
    let nothing_marked = move || !draft.marks.read().contains(&true);
    view! {
        <button aria-disabled=move || (!draft.can_undo()).to_string() on:click=move |_| draft.undo()>{undo}</button>
        <button aria-disabled=move || nothing_marked().to_string() on:click=move |_| draft.change(|marks| marks.fill(false))>{clear}</button>
    }
}

/// The playground's keys.
#[component]
pub fn Keys() -> impl IntoView {
    view! {
        <dl>
            <dt><kbd>"Arrows"</kbd></dt> <dd>"Move"</dd>
            <dt><kbd>"Space"</kbd></dt> <dd>"Mark or unmark"</dd>
            <dt><kbd>"Shift"</kbd> <kbd>"→"</kbd></dt> <dd>"Extend"</dd>
            <dt><kbd>"Delete"</kbd></dt> <dd>"Remove a highlight"</dd>
            <dt><kbd>"Ctrl"</kbd> <kbd>"Z"</kbd></dt> <dd>"Undo"</dd>
            <dt><kbd>"Ctrl"</kbd> <kbd>"Shift"</kbd> <kbd>"Z"</kbd></dt> <dd>"Redo"</dd>
        </dl>
    }
}

/// The words with the most attention, as bars.
#[component]
pub fn TopWords(draft: Draft, weights: Signal<Option<Arc<[f32]>>>) -> impl IntoView {
    let rows = move || {
        let weights = weights.get()?;
        let passage = draft.passage.get();
        let marks = draft.marks.get();
        let mut ranked = Vec::<((&f32, _), _)>::new();
        for word in weights.iter().zip(&passage.words).zip(marks) {
            if ranked.get(TOP_WORDS - 1).is_none_or(|last| last.0.0 < word.0.0) {
                ranked.insert(ranked.partition_point(|above| above.0.0 >= word.0.0), word);
                ranked.truncate(TOP_WORDS);
            }
        }
        let full_tint_weight = full_tint_weight(&weights);
        let rows = ranked.into_iter().map(|((&weight, word), marked)| {
            view! {
                <li>
                    <span class="word"><bdi class:key-mark=marked>{word.text.clone()}</bdi></span>
                    <span class="bar" style:width=percent(weight / full_tint_weight)></span>
                    <span class="value">{percent(weight)}</span>
                </li>
            }
        });
        Some(rows.collect_view())
    };
    view! { <ol class="top-words">{rows}</ol> }
}
