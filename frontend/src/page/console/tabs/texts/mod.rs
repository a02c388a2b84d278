//! What a project's annotators will read, and the ways to add to it.

mod item_form;
mod proposals;
mod reading_form;
mod upload;
mod uploads;

use gloo_net::http::Method;
use item_form::ItemForm;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use proposals::Proposals;
use r2a_shared::api::{Imported, ItemKind, ProjectSummary, Withdrawal, Withdrawn, WorkerName};
use upload::Upload;
use uploads::Uploads;

use crate::page::console::address::Tab;
use crate::page::console::fields::{TextField, text};
use crate::page::console::project::Project;
use crate::page::user_action::{UserAction, confirmed};
use crate::page::wording::counted;

/// The tab that adds and removes texts.
#[component]
pub fn Texts(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let line = move |kind: ItemKind, noun: &'static str, count: fn(&ProjectSummary) -> u64| {
        let count = Memo::new(move |_| project.with(count));
        let remove = move |_| {
            if confirmed(&format!("Remove every {noun} that no worker has had and that has no annotation?")) {
                let change = project.change::<Withdrawn, _>(
                    Method::POST,
                    "/withdrawals",
                    Withdrawal { kind, id: None },
                );
                let say = move |done: Withdrawn| {
                    format!("Removed {}, and kept {} in use.", counted(done.removed, noun), done.kept)
                };
                user_action.run(async move { change.await.map(say) });
            }
        };
        view! {
            <li>
                <span>{move || counted(count.get(), noun)}</span>
                <Show when=move || { count.get() > 0 }><button aria-label=format!("Remove unused {noun}s") on:click=remove>"Remove unused"</button></Show>
            </li>
        }
    };
    view! {
        <Upload project />
        <Unattributed project />
        <section class="card">
            <h2>"In the project"</h2>
            <ul class="projects">
                {line(ItemKind::Work, "text", |summary| summary.items)}
                {line(ItemKind::Practice, "practice item", |summary| summary.practice_items)}
                {line(ItemKind::Gold, "gold item", |summary| summary.gold_items)}
            </ul>
            <Show when=move || project.with(|summary| summary.items > 0)>
                <div class="actions">
                    <a class="button" href=project.href(Tab::Browse)>"Search them"</a>
                    <a class="button" href=project.href(Tab::Preview)>"Preview as a worker"</a>
                    <a class="button" href=project.href(Tab::Overview)>"Get the workers' link"</a>
                </div>
            </Show>
            {user_action.view()}
        </section>
        <Uploads project />
        <Proposals project />
        <ItemForm project />
    }
}

/// Imported labels count for nothing until the owner says whose they are.
#[component]
fn Unattributed(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let name = text("imported");
    let count = Memo::new(move |_| project.with(|summary| summary.unattributed_labels));
    let attribute = move |event: SubmitEvent| {
        event.prevent_default();
        let change = project.change::<Imported, _>(
            Method::POST,
            "/attributions",
            WorkerName { worker: name.get_untracked() },
        );
        user_action.run(async move {
            change.await.map(|added| format!("Added {}.", counted(added.annotations, "annotation")))
        });
    };
    view! {
        <Show when=move || { count.get() > 0 }>
            <form class="card" on:submit=attribute>
                <h2>"Whose labels are these?"</h2>
                <p>
                    {move || counted(count.get(), "label")} " came with the texts, and no annotator. "
                    "Until you say whose they are, they are only kept: training leaves them out, and workers get those texts too. "
                    "If a model gave them, upload the file again as proposals instead."
                </p>
                <div class="fields">
                    <TextField label="Annotator's name" value=name required=true />
                    <button class="primary">"Use them as annotations"</button>
                </div>
            </form>
        </Show>
        {user_action.view()}
    }
}
