//! The page that creates a project.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{self, Invite, Settings};

use super::address::Tab;
use super::fields::{TextField, filled, text};
use super::invites;
use super::settings_form::{SettingsForm, changes};
use super::unsaved::Unsaved;
use crate::page::owner::Owner;
use crate::page::user_action::{ActionResult, UserAction};

/// The form for a new project, which opens the project once it is created.
#[component]
pub fn NewProject() -> impl IntoView {
    let owner = expect_context::<Owner>();
    let user_action = UserAction::default();
    let unsaved = expect_context::<Unsaved>();
    let (name, left_with, saved) =
        unsaved.form("", "new", || (text(""), StoredValue::new(None), StoredValue::new(None)));
    let create = move |settings: ActionResult<Settings>| {
        let name = filled(name).unwrap_or_default();
        user_action.run(async move {
            let new = api::NewProject { name, settings: changes(&Settings::default(), &settings?) };
            let invite: Invite = owner.call(Method::POST, "projects", &new).await?;
            invites::save(&new.name, &invite.invite);
            unsaved.forget("");
            Tab::Texts.open(&new.name);
            Ok(String::new())
        });
    };
    view! {
        <h1>"New project"</h1>
        <SettingsForm settings=Settings::default() left_with saved user_action action="Create the project" on_save=create is_folded=true>
            <TextField label="Name" help="Workers see it." value=name required=true />
        </SettingsForm>
    }
}
