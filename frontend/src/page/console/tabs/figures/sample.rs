//! The random sample: how large it is, or how to get one.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{Figures, QuestionFigures, Role, SampleDeclaration, SettingsPatch, TextOrder};

use crate::page::console::project::Project;
use crate::page::user_action::{UserAction, confirmed};
use crate::page::wording::counted;

#[component]
pub fn SampleCard(
    project: Project,
    figures: Memo<Option<Figures>>,
    own: Memo<Option<QuestionFigures>>,
) -> impl IntoView {
    let user_action = UserAction::default();
    let is_random = Memo::new(move |_| project.with(|summary| summary.settings.order != TextOrder::Import));
    let undeclared =
        Memo::new(move |_| figures.read().as_ref().map_or(0, |figures| figures.undeclared_texts));
    let is_declared = move || figures.read().as_ref().is_some_and(|figures| figures.has_declared_sample);
    let status = move || {
        match own.get().map(|own| own.sample) {
        None => "Counting…".into(),
        Some(sample) if sample.answered > 0 => format!("The figures come from people's answers to {}.", sample.in_words()),
        Some(_) if is_random.get() => "There are no figures yet. They will come with the answers to the texts that are drawn at random.".into(),
        Some(_) => "There are no figures. They need texts that were drawn at random, and these are handed out as they were uploaded.".into(),
    }
    };
    let cautions = move || {
        let cautions = own.get().into_iter().flat_map(|own| own.sample.cautions());
        cautions.map(|caution| view! { <p class="flagged">{caution}</p> }).collect_view()
    };
    let draw = move |_| {
        project.submit(
            user_action,
            Method::PUT,
            "/settings",
            SettingsPatch::default().with("order", TextOrder::Random),
            || {},
        )
    };
    let declare = move |declared: bool| {
        let question = match declared {
            true => format!(
                "The imported annotations are of {}. Were those drawn at random from all of this project's texts? If they were the first rows, or chosen in any other way, the figures will be wrong.",
                counted(undeclared.get_untracked(), "text")
            ),
            false => "Stop counting the imported annotations as a random sample? The classifier will have no figures until it is trained again.".into(),
        };
        if confirmed(&question) {
            project.submit(
                user_action,
                Method::PUT,
                "/sample-declaration",
                SampleDeclaration { declared },
                || {},
            );
        }
    };
    view! {
        <section class="card">
            <h2>"Random sample"</h2>
            <p role="status">{status}</p>
            {cautions}
            <Show when=is_declared><p>"It includes imported annotations, which have been declared a random sample."</p></Show>
            <div class="actions" hidden=!project.allows(Role::Owner)>
                <Show when=move || !is_random.get()><button class="primary" on:click=draw>"Draw a random sample"</button></Show>
                <Show when=move || { undeclared.get() > 0 }><button on:click=move |_| declare(true)>"My imported annotations are a random sample"</button></Show>
                <Show when=is_declared><button on:click=move |_| declare(false)>"Take that back"</button></Show>
            </div>
            {user_action.view()}
        </section>
    }
}
