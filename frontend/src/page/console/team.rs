//! The owner's list of a project's named links and tokens.

use gloo_net::http::Method;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use r2a_shared::api::{Member, MemberToken, Role};

use super::fields::{Dropdown, TextField, options, text};
use super::project::Project;
use crate::page::browser::select_all;
use crate::page::location::{encoded, root};
use crate::page::owner::Polled;
use crate::page::user_action::{Alert, UserAction, confirmed};

/// The card that makes and revokes them.
#[component]
pub fn Team(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let members = Polled::<Vec<Member>>::new(move || project.route("/team"), |_| 60_000);
    let (name, role) = (text(""), text(Role::Viewer.name()));
    // The latest, with whom it is for.
    let made = RwSignal::new(None::<(String, String)>);
    let add = move |event: SubmitEvent| {
        event.prevent_default();
        let role = Role::GIVEN.into_iter().find(|own| own.name() == role.get_untracked());
        let member = Member { name: name.get_untracked().trim().into(), role: role.unwrap_or(Role::Viewer) };
        let added = project.change::<MemberToken, _>(Method::POST, "/team", member.clone());
        user_action.run(async move {
            let MemberToken { token, url } = added.await?;
            made.try_set(Some((member.name, url.map_or(token, |url| root().unwrap_or_default() + &url))));
            name.try_set(String::new());
            members.refresh();
            Ok(String::new())
        });
    };
    let line = move |Member { name, role }: Member| {
        let (label, shown) = (format!("Revoke {name}"), name.clone());
        let revoke = move |_| {
            if confirmed(&format!("Revoke the token of “{name}”? Their work stays.")) {
                let (route, name) = (format!("/team?name={}", encoded(&name)), name.clone());
                project.submit(user_action, Method::DELETE, &route, (), move || {
                    made.try_update(|made| made.take_if(|made| made.0 == name));
                    members.refresh();
                });
            }
        };
        view! { <li><bdi>{shown}</bdi> <span class="faint">{role.name()}</span> <button aria-label=label on:click=revoke>"Revoke"</button></li> }
    };
    let roles = options([
        (Role::Viewer.name(), "View texts and figures"),
        (Role::Reviewer.name(), "Also settle and annotate"),
        (Role::Predictor.name(), "Only ask for predictions"),
    ]);
    view! {
        <section class="card">
            <h2>"Team"</h2>
            <p>"Give a colleague a link to this project, or a program a token. Only you see workers' ids, export, train and change anything else."</p>
            <form class="fields" on:submit=add>
                <TextField label="For whom" value=name required=true />
                <Dropdown label="They may" value=role options=roles />
                <button>"Add to the team"</button>
            </form>
            {user_action.view()}
            {move || made.get().map(|(name, secret)| view! {
                <label class="field">
                    <span>"Send this to " <bdi>{name}</bdi> ". It is shown only once."</span>
                    <input type="text" readonly prop:value=secret on:focus=select_all />
                </label>
            })}
            <Alert cause=members.error />
            <ul class="projects">{move || members.value.get().into_iter().flatten().map(line).collect_view()}</ul>
        </section>
    }
}
