//! How the latest classifier does on the random sample, and labelling only what it is sure of.

use leptos::prelude::*;
use r2a_shared::api::{ConfusionCell, Evaluation, JobKind, JobRequest, QuestionFigures, Role, TextSearch};

use crate::page::console::address::Tab;
use crate::page::console::fields::{Dropdown, text};
use crate::page::console::found_texts::FoundList;
use crate::page::console::jobs::Jobs;
use crate::page::console::project::Project;
use crate::page::console::table::{table, table_with};
use crate::page::user_action::UserAction;

#[component]
pub fn EvaluationCard(
    project: Project,
    question: String,
    own: Memo<Option<QuestionFigures>>,
) -> impl IntoView {
    let evaluation = Memo::new(move |_| own.get()?.evaluation);
    let plot = Memo::new(move |_| own.get()?.calibration_plot);
    let opened = RwSignal::new(None::<ConfusionCell>);
    let search = Memo::new(move |_| TextSearch {
        question: Some(question.clone()),
        confusion: opened.get(),
        ..TextSearch::default()
    });
    let is_open = Memo::new(move |_| opened.read().is_some());
    let figures = move || {
        evaluation.get().map(|own| {
            view! {
                <p><b>{own.headline.clone()}</b> " " {own.summary()}</p>
                {table(own.class_table())}
                {confusion(&own, opened)}
            }
        })
    };
    let untrained = move || {
        view! {
            <section class="card">
                <h2>"Accuracy"</h2>
                <p>"A classifier that is trained now is measured on this sample, and narrows the shares' intervals. "
                    "If training has left this question out, its job says why."</p>
                <div class="actions">{project.link(Tab::Train, "button", "Train a classifier")}</div>
            </section>
        }
    };
    view! {
        <Show when=move || evaluation.read().is_some() fallback=untrained>
            <section class="card">
                <h2>"Accuracy"</h2>
                {figures}
                <Show when=move || is_open.get()><FoundList project search /></Show>
            </section>
            <section class="card">
                <h2>"How far to trust its confidence"</h2>
                <div class="beside">
                    <figure>
                        <div class="plot" inner_html=move || plot.get()></div>
                        <figcaption class="faint">"If its confidence can be taken at its word, the points lie on the diagonal. A dotted line has too few texts."</figcaption>
                    </figure>
                    <div class="stack">{move || evaluation.get().map(|own| table(own.threshold_table()))}</div>
                </div>
                <Threshold project evaluation />
            </section>
        </Show>
    }
}

/// Each count opens its texts.
fn confusion(evaluation: &Evaluation, opened: RwSignal<Option<ConfusionCell>>) -> AnyView {
    let (table, cells) = evaluation.confusion_table();
    table_with(table, |row, column, count| {
        if count == "0" {
            return count.into_any();
        }
        let cell = StoredValue::new(cells[row][column].clone());
        let is_open = move || opened.read().as_ref() == Some(&*cell.read_value());
        let name = |label: &Option<String>| label.clone().unwrap_or("not that".into());
        let label = format!(
            "{count}: people said {}, and the classifier {}",
            name(&cells[row][column].people),
            name(&cells[row][column].classifier)
        );
        view! {
            <button aria-label=label aria-pressed=move || is_open().to_string() on:click=move |_| opened.set(Some(cell.get_value()))>{count}</button>
        }
        .into_any()
    })
}

#[component]
fn Threshold(project: Project, evaluation: Memo<Option<Evaluation>>) -> impl IntoView {
    let user_action = UserAction::default();
    let confidence = text("0.95");
    let has_several = project.codebook().read_untracked().questions.len() > 1;
    let levels = evaluation.get_untracked().into_iter().flat_map(|own| own.thresholds);
    let levels: Vec<_> = levels
        .map(|level| (level.confidence.to_string(), format!("{:.0}% sure", 100.0 * level.confidence)))
        .collect();
    let start = move |_| {
        let request = JobRequest::Labels {
            classifier: None,
            to: Some("xlsx".into()),
            every_item: Some(true),
            least_certain_first: false,
            jsonl: false,
            min_confidence: confidence.get_untracked().parse().ok(),
        };
        project.start(user_action, request);
    };
    view! {
        <div class="fields" hidden=!project.allows(Role::Owner)>
            <Dropdown label="Label what is at least" value=confidence options=levels />
            <button on:click=start>"Label those, and send the rest to people"</button>
        </div>
        {has_several.then(|| view! { <p class="faint">"That holds for every question. A text goes to people if the classifier is unsure of any of its answers."</p> })}
        {user_action.view()}
        <Jobs project kind=JobKind::Labels max_shown=1 is_listed=|request| matches!(request, JobRequest::Labels { min_confidence: Some(_), .. }) />
    }
}
