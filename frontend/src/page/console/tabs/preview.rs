//! The annotator's screens, for the owner to try.

use leptos::prelude::*;
use r2a_shared::api::Rehearsal;

use crate::page::annotate::Rehearse;
use crate::page::console::project::Project;
use crate::page::engine::Engine;
use crate::page::owner::Polled;
use crate::page::passage::Draft;
use crate::page::user_action::Alert;

/// The tab that shows the study as an annotator sees it.
#[component]
pub fn Preview(project: Project) -> impl IntoView {
    let (draft, engine) = expect_context::<(Draft, Engine)>();
    project.owner.token.get_untracked().inspect(|token| engine.authorize(token));
    let rehearsal = Polled::<Rehearsal>::new(move || project.route("/rehearsal"), |_| 3_600_000);
    view! {
        <p class="faint">"This is what a worker sees. Nothing that you do here is stored."</p>
        <Alert cause=rehearsal.error />
        <div class="study preview">{move || rehearsal.value.get().map(|rehearsal| view! { <Rehearse rehearsal draft engine /> })}</div>
    }
}
