//! One text as the highlight, R2A's attention and an oracle's.

use leptos::prelude::*;

use super::lesson::Lesson;
use super::models::{Models, Oracle};
use super::parts::{Distance, Distances, Pane, QuestionChoice, distance, follow};
use crate::page::passage::Draft;

/// The slide that sets a highlight beside an oracle's attention, and optionally R2A's.
#[component]
pub fn Views(with_r2a: bool) -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let models = expect_context::<Models>();
    let side = lesson.sides[0];
    let pointed = RwSignal::new(None);
    let live_reading = follow([side]);
    let unmarked = Draft::showing(lesson.passage(), Vec::new);
    let busy = live_reading.busy;
    let highlight = move || live_reading.highlight(0);
    let generated = Signal::derive(move || live_reading.generated(0));
    let oracle = Signal::derive(move || live_reading.of_oracle(models.oracle(side)));
    let lacks_oracle = Memo::new(move |_| models.bundle.read().is_some() && models.oracle(side).is_none());
    let titled =
        move |title: &'static str| Signal::derive(move || format!("{title}: {}", models.question(side)));
    let verdict = move || {
        if !side.draft.marks.read().contains(&true) {
            return Some("Nothing is highlighted. Drag over the words that answer the question.");
        }
        let before = distance(highlight(), oracle.get())?;
        let after = distance(generated.get(), oracle.get())?;
        with_r2a.then_some(match before - after {
            0.01.. => "Here R2A's attention is nearer the oracle's than the highlight is.",
            _ => "Here R2A's attention is no nearer the oracle's than the highlight is.",
        })
    };
    view! {
        <QuestionChoice side />
        <div class="panes">
            <Pane name="highlight" title=titled("Highlight") draft=side.draft underline="Highlighted" busy pointed editable=true />
            {with_r2a.then(|| view! { <Pane name="r2a" title="R2A's attention" draft=unmarked weights=generated busy pointed /> })}
            <Show when=move || !lacks_oracle.get() fallback=move || view! {
                <div class="card pane"><h2>{titled("No oracle")}</h2> <p>"The bundle has no task of this name. Pick another question, or load an oracle of your own."</p></div>
            }>
                <Pane name="oracle" title=titled("Oracle") draft=unmarked weights=oracle busy pointed />
            </Show>
        </div>
        <Distances>
            <Distance name="highlight-oracle" words="Highlight to oracle" value=move || distance(highlight(), oracle.get()) />
            {with_r2a.then(|| view! {
                <Distance name="r2a-oracle" words="R2A to oracle" value=move || distance(generated.get(), oracle.get()) />
                <Distance name="highlight-r2a" words="Highlight to R2A" value=move || distance(highlight(), generated.get()) />
            })}
        </Distances>
        <p class="note"><b>{verdict}</b> " " {move || models.oracle(side).map(|oracle| about_oracle(&oracle, models))}</p>
    }
}

fn about_oracle(oracle: &Oracle, models: Models) -> String {
    let name = &oracle.name;
    if oracle.head.is_some() {
        return format!(
            "This oracle is the bundle's own head for {name}, a task that R2A was trained on. On a new task, expect a wider gap."
        );
    }
    let tasks = models.bundle.get().map(|bundle| bundle.tasks.join(", ")).unwrap_or_default();
    format!(
        "This oracle is {name}. The test is a fair one unless its task is one that R2A was trained on: {tasks}."
    )
}
