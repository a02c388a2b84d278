//! The other models whose labels have been imported.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::Proposer;

use crate::page::console::address::Tab;
use crate::page::console::project::Project;
use crate::page::location::encoded;
use crate::page::user_action::{UserAction, confirmed};
use crate::page::wording::counted;

/// The list of proposers, if there are any.
#[component]
pub fn Proposals(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let proposers = project.proposers();
    let line = move |own: &[Proposer]| {
        let name = own[0].proposer.clone();
        let counts: Vec<_> =
            own.iter().map(|own| format!("{}: {}", own.question, counted(own.texts, "text"))).collect();
        let question = format!("Remove all the proposals of {name}? Your reviews of them stay.");
        let route = format!("/proposals?proposer={}", encoded(&name));
        let remove = move |_| {
            if confirmed(&question) {
                project.submit(user_action, Method::DELETE, &route, (), || {});
            }
        };
        let label = format!("Remove the proposals of {name}");
        view! {
            <li>
                <span><b dir="auto">{name}</b> <br /> <small>{counts.join("; ")}</small></span>
                <button aria-label=label on:click=remove>"Remove"</button>
            </li>
        }
    };
    let card = move || {
        let all = proposers.value.get().filter(|all| !all.is_empty())?;
        Some(view! {
            <section class="card">
                <h2>"Proposals"</h2>
                <p class="faint">"Workers never see them, and nothing trains on them. The Figures tab scores them against people's answers."</p>
                <ul class="projects">{all.chunk_by(|a, b| a.proposer == b.proposer).map(line).collect_view()}</ul>
                <div class="actions"><a class="button" href=project.href(Tab::Review)>"Go through them"</a></div>
            </section>
        })
    };
    view! { {card} {user_action.view()} }
}
