//! The console's first page.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::ProjectSummary;

use super::address::Tab;
use crate::page::owner::{Owner, Polled, SignIn};
use crate::page::user_action::{Alert, UserAction};
use crate::page::wording::counted;

/// The ways to start, and the owner's projects or the sign-in form.
#[component]
pub fn Home() -> impl IntoView {
    document().set_title("Console · r2a");
    let owner = expect_context::<Owner>();
    let user_action = UserAction::default();
    let is_signed_in = owner.token.read_untracked().is_some();
    let is_member = owner.is_member();
    let is_owner = is_signed_in && !is_member;
    let demo = move |_| {
        user_action.run(async move {
            Tab::Overview.open(&owner.call::<ProjectSummary>(Method::POST, "demo", &()).await?.name);
            Ok(String::new())
        });
    };
    view! {
        <div hidden=is_member>
            <h1>"Label a few texts, highlight why, and get a classifier"</h1>
        </div>
        <div class="cards" hidden=is_member>
            <section class="card">
                <h2>"See the idea"</h2>
                <p>"Highlight a few words, and watch them become a model's attention."</p>
                <div class="actions"><a class="button" href="playground">"Open the playground"</a></div>
            </section>
            {is_owner.then(|| view! {
                <section class="card">
                    <h2>"Try a whole study"</h2>
                    <p>"The demo has 60 model-labelled hotel reviews, ready to train on, and 20 still to label."</p>
                    <div class="actions"><button on:click=demo>"Open the demo"</button></div>
                    {user_action.view()}
                </section>
                <section class="card">
                    <h2>"Run your own"</h2>
                    <p>"Upload a spreadsheet of texts, hand out one link, and train on what comes back."</p>
                    <div class="actions"><a class="primary" href="#/new">"New project"</a></div>
                </section>
            })}
            {(!is_signed_in).then(|| view! { <SignIn heading="Try the demo, or run a study" /> })}
        </div>
        {is_member.then(|| view! { <h1>"Shared with you"</h1> })}
        {is_signed_in.then(Projects)}
    }
}

#[component]
fn Projects() -> impl IntoView {
    let owner = expect_context::<Owner>();
    let projects = Polled::<Vec<ProjectSummary>>::new(|| "projects".into(), |_| 10_000);
    let row = |project: ProjectSummary| {
        let size = format!(
            "{}, {}, {}",
            counted(project.items, "text"),
            counted(project.annotations, "annotation"),
            project.settings.state.name()
        );
        view! { <li><a href=Tab::Overview.href(&project.name)><bdi>{project.name.clone()}</bdi></a> <span class="faint">{size}</span></li> }
    };
    view! {
        <section class="card">
            <div class="toolbar"><h2>"Projects"</h2> <button on:click=move |_| owner.sign_out()>"Sign out"</button></div>
            <Alert cause=projects.error />
            {move || projects.value.get().map(|all| match all.is_empty() {
                true => view! { <p class="faint">"There are none yet."</p> }.into_any(),
                false => view! { <ul class="projects">{all.into_iter().map(row).collect_view()}</ul> }.into_any(),
            })}
        </section>
    }
}
