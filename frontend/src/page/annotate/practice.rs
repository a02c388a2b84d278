//! The practice. Its answers are meant to be shown, so it runs in the browser and stores nothing.

use leptos::prelude::*;
use r2a_shared::api::{self, AttentionMode, Study};

use super::editor::Editor;
use crate::page::engine::Engine;
use crate::page::passage::{Draft, quote};
use crate::page::wording::counted;

/// The study's practice items in turn, each with feedback.
#[component]
pub fn Practice(
    study: StoredValue<Study>,
    draft: Draft,
    engine: Engine,
    on_end: impl Fn() + Copy + Send + Sync + 'static,
) -> impl IntoView {
    let step = RwSignal::new(0);
    let count = study.read_value().practice.len();
    let mode = study.read_value().attention.mode;
    move || {
        let index = step.get();
        let item = study.read_value().practice[index].clone();
        draft.open_text(&item.text, &[]);
        let label = RwSignal::new(None);
        let checked = RwSignal::new(false);
        let is_last = index + 1 == count;
        let shows_attention = Signal::derive(move || {
            mode == AttentionMode::Live || mode == AttentionMode::After && checked.get()
        });
        let action = Signal::derive(move || match (checked.get(), is_last) {
            (false, _) => "Check",
            (true, false) => "Next",
            (true, true) => "Start the study",
        });
        let on_action = move || match (checked.get_untracked(), is_last) {
            (false, _) => checked.set(true),
            (true, false) => step.set(index + 1),
            (true, true) => on_end(),
        };
        let heading = format!("Practice {} of {count}", index + 1);
        let context = item.context.clone();
        view! {
            <Editor study draft engine heading context label shows_attention locked=checked action on_action>
                <div class="feedback" role="status">
                    {move || checked.get().then(|| untrack(|| feedback(&item, draft, label.get())))}
                </div>
            </Editor>
        }
    }
}

fn feedback(item: &api::Practice, draft: Draft, label: Option<String>) -> impl IntoView + use<> {
    let passage = draft.passage.get();
    let marks = draft.marks.get();
    let expected = passage.marks(&item.rationales);
    let count =
        |own: bool, theirs: bool| marks.iter().zip(&expected).filter(|pair| pair == &(&own, &theirs)).count();
    let found = count(true, true);
    let missed = count(false, true);
    let extra = count(true, false);
    let verdict = match label.as_ref() == Some(&item.label) {
        true => format!("Right: the label is “{}”.", item.label),
        false => format!("Not quite: the label here is “{}”.", item.label),
    };
    let comparison = (found + missed > 0).then(|| {
        let quotes = passage.highlights(&expected).into_iter().map(|span| {
            view! { <li><bdi class="key-mark">{quote(&item.text, span)}</bdi></li> }
        });
        let others = (extra > 0).then(|| format!(", and {extra} more"));
        view! {
            <p>"One good highlight is:"</p>
            <ul>{quotes.collect_view()}</ul>
            <p>{format!("You marked {found} of {} in that highlight", counted(found + missed, "word"))} {others} ". It need not match exactly."</p>
        }
    });
    view! {
        <p><b>{verdict}</b></p>
        {comparison}
        {item.explanation.clone().map(|explanation| view! { <p class="given" dir="auto">{explanation}</p> })}
    }
}
