//! The attention that workers see: teaching it the project, and what that changed.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{
    ANNOTATIONS_FOR_ATTENTION, AttentionExample, JobKind, JobRequest, LearntAttention, Publication,
};

use super::jobs::Jobs;
use super::project::Project;
use crate::page::highlighter::Highlighter;
use crate::page::passage::Draft;
use crate::page::user_action::UserAction;
use crate::page::wording::{counted, number};

/// The card that starts the job. `models` gives the pretrained models that the classifier's form has.
#[component]
pub fn LiveAttention(project: Project, models: Signal<Option<String>>) -> impl IntoView {
    let user_action = UserAction::default();
    let lacking = Memo::new(move |_| {
        ANNOTATIONS_FOR_ATTENTION.saturating_sub(project.with(|summary| summary.annotations))
    });
    let start = move |_| project.start(user_action, JobRequest::Attention { models: models.get_untracked() });
    let general = Memo::new(move |_| {
        project
            .with(|summary| (summary.model != summary.training_model).then(|| summary.training_model.clone()))
    });
    let way_back = move |model: Option<String>| {
        let restore = move |_| {
            project.submit(user_action, Method::PUT, "/model", Publication { model: model.clone() }, || {})
        };
        view! { <button on:click=restore>"Go back to the general one"</button> }
    };
    view! {
        <section class="card">
            <h2>"Live attention"</h2>
            <p>
                "The tint that workers see can learn this project's subject and language from its texts and highlights. That takes a few minutes, "
                "and changes nothing until you publish it. No classifier or figure uses it."
            </p>
            {move || match lacking.get() {
                0 => view! { <div class="actions"><button on:click=start>"Learn this project"</button> {move || general.get().map(way_back)}</div> }.into_any(),
                more => view! { <p class="faint">{format!("It is offered from {ANNOTATIONS_FOR_ATTENTION} annotations: {more} to go.")}</p> }.into_any(),
            }}
            {user_action.view()}
            <Jobs project kind=JobKind::Attention max_shown=1 />
        </section>
    }
}

/// What the job learnt from, and its examples side by side.
pub fn before_and_after(learnt: LearntAttention) -> impl IntoView {
    let LearntAttention { highlighted_texts, predicted_texts, examples } = learnt;
    let tinted = |example: &AttentionExample, title: &'static str, weights: &[f32]| {
        let draft = Draft::default();
        draft.open_text(&example.text, &[example.highlight]);
        let weights = Signal::stored(Some(weights.into()));
        view! {
            <div data-view=title>
                <p class="faint">{title}</p>
                <Highlighter draft weights busy=Signal::stored(false) pointed=RwSignal::new(None) locked=true label=title />
            </div>
        }
    };
    let pair = |example: &AttentionExample| {
        view! { <div class="before-and-after">{tinted(example, "Before", &example.before)} {tinted(example, "After", &example.after)}</div> }
    };
    view! {
        <p>
            {format!("It learnt from people's highlights in {}, and from a classifier's evidence in {} more.", counted(highlighted_texts, "text"), number(predicted_texts))}
            {(!examples.is_empty()).then_some(" These passages were left out of its training. Each has a loose highlight, which is underlined. Publish it if the darkest words after are the ones that decide the answer.")}
        </p>
        {examples.iter().map(pair).collect_view()}
    }
}
