//! One text under two highlights, side by side.

use leptos::prelude::*;

use super::lesson::{Lesson, Side};
use super::models::Models;
use super::parts::{Distance, Distances, Pane, QuestionChoice, distance, follow};

/// The slide that compares two questions about one text.
#[component]
pub fn Questions() -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let models = expect_context::<Models>();
    let live_reading = follow(lesson.sides);
    let pointed = RwSignal::new(None);
    let column = move |side: Side| {
        let title =
            Signal::derive(move || format!("{}. Highlighted for {}", side.place + 1, models.question(side)));
        let weights = Signal::derive(move || live_reading.generated(side.place));
        view! {
            <div class="column">
                <QuestionChoice side />
                <Pane name=["first", "second"][side.place] title draft=side.draft weights measure="R2A" underline="Highlighted" busy=live_reading.busy pointed editable=true />
            </div>
        }
    };
    let to_oracle = move |side: Side| {
        let words = Signal::derive(move || format!("Attention {} to its oracle", side.place + 1));
        let value =
            move || distance(live_reading.generated(side.place), live_reading.of_oracle(models.oracle(side)));
        view! { <Distance name=["first-oracle", "second-oracle"][side.place] words value /> }
    };
    let uses_heads = move || {
        lesson.sides.iter().any(|&side| models.oracle(side).is_some_and(|oracle| oracle.head.is_some()))
    };
    view! {
        <div class="panes">{lesson.sides.map(column)}</div>
        <Distances>
            <Distance name="attentions" words="Between the attentions" value=move || distance(live_reading.generated(0), live_reading.generated(1)) />
            {lesson.sides.map(to_oracle)}
        </Distances>
        <Show when=uses_heads><p class="note">"The bundle's own heads serve as oracles, and R2A was trained on their tasks."</p></Show>
    }
}
