//! The classroom: a tour of how a highlight becomes attention. Its address holds the lesson.

mod annotators;
mod class;
mod class_figures;
mod curve;
mod domains;
mod fit;
mod heatmap;
mod invitation;
mod lesson;
mod materials;
mod models;
mod parts;
mod questions;
mod scrolling;
mod slide;
mod snapshot;
mod stages;
mod tools;
mod tour;
mod views;
mod what_if;

use leptos::prelude::*;
use lesson::Lesson;
use models::Models;
use slide::Slide;

use super::double_press::ignore_repeated_clicks;
use super::keep_in_place::keep_in_place;
use super::location::page_link;
use super::owner::Owner;
use super::user_action::Alert;
use super::wording::UNFAMILIAR;

/// The classroom's page.
#[component]
pub fn Classroom() -> impl IntoView {
    let lesson = Lesson::in_the_address();
    let models = Models::start();
    provide_context(lesson);
    provide_context(models);
    provide_context(Owner::load());
    tour::follow_keys(lesson);
    ignore_repeated_clicks();
    scrolling::scroll_panes_together();
    let stage = NodeRef::new();
    let slide = Memo::new(move |_| lesson.slide.get());
    let figure = move || match slide.get() {
        Slide::Highlight => view! { <views::Views with_r2a=false /> }.into_any(),
        Slide::Mapping => view! { <views::Views with_r2a=true /> }.into_any(),
        Slide::Questions => view! { <questions::Questions /> }.into_any(),
        Slide::Inside => view! { <stages::Stages /> }.into_any(),
        Slide::WhatIf => view! { <what_if::WhatIf /> }.into_any(),
        Slide::Fit => view! { <fit::Fit /> }.into_any(),
        Slide::Curve => view! { <curve::LearningCurves /> }.into_any(),
        Slide::Domains => view! { <domains::Domains /> }.into_any(),
        Slide::Annotators => view! { <annotators::Annotators /> }.into_any(),
        Slide::Class => view! { <class::WholeClass /> }.into_any(),
    };
    let credits = move || {
        models
            .bundle
            .get()
            .map(|bundle| bundle.credits.into_iter().map(|credit| view! { <p>{credit}</p> }).collect_view())
    };
    let remark = move || match models.bundle.read().is_some() {
        false if models.error.read().is_none() => Some("Loading the model…"),
        _ => models.unfamiliar.get().then_some(UNFAMILIAR),
    };
    view! {
        <header>
            <a class="brand" href=page_link("playground", "index.html") aria-label="r2a's playground"><b>"r2a"</b> "Classroom"</a>
            <tour::Steps />
            <tools::Tools stage />
        </header>
        <main class="classroom" node_ref=keep_in_place()>
            <Alert cause=Signal::derive(move || models.error.get().or(lesson.link_error.get())) />
            <section class="slide" aria-labelledby="title" data-slide=move || slide.get().about().name node_ref=stage>
                <div class="heading">
                    <div aria-live="polite"><h1 id="title">{move || slide.get().about().title}</h1></div>
                    <tour::Parts />
                </div>
                <p class="lead">{move || slide.get().about().lead}</p>
                {figure}
                <p class="notice" role="status">{move || remark().map(|remark| view! { <span>{remark}</span> })}</p>
            </section>
            <materials::Materials />
        </main>
        <footer>
            <p>"Methods: Bao, Chang, Yu and Barzilay (2018), and Zaidan and Eisner (2008). The built-in examples are model-written and model-labelled."</p>
            {credits}
        </footer>
    }
}
