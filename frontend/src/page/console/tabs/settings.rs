//! Changing a project's settings, and deleting it.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{ProjectSummary, Settings};

use crate::page::console::address::go;
use crate::page::console::invites;
use crate::page::console::project::Project;
use crate::page::console::settings_form::{SettingsForm, changes};
use crate::page::console::team::Team;
use crate::page::user_action::{ActionResult, UserAction, confirmed};
use crate::page::wording::counted;

/// The tab with the settings form and the button to delete the project.
#[component]
pub fn ChangeSettings(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let deleting = UserAction::default();
    let settings = project.with(|summary| summary.settings.clone());
    let [left_with, saved] =
        project.form("settings", || [(); 2].map(|()| StoredValue::new(None::<Settings>)));
    let save = move |settings: ActionResult<Settings>| {
        let change = settings.map(|settings| {
            let changes = changes(&saved.get_value().unwrap_or_default(), &settings);
            (project.change::<ProjectSummary, _>(Method::PUT, "/settings", changes), settings)
        });
        user_action.run(async move {
            let (change, settings) = change?;
            change.await?;
            saved.set_value(Some(settings));
            Ok("Saved.".into())
        });
    };
    let delete = move |_| {
        let (name, annotations) =
            untrack(|| project.with(|summary| (summary.name.clone(), summary.annotations)));
        if confirmed(&format!(
            "Delete “{name}”, with its {} and its models? This cannot be undone.",
            counted(annotations, "annotation")
        )) {
            project.submit(deleting, Method::DELETE, "", (), move || {
                invites::remove(&name);
                project.unsaved.forget(&name);
                go("#/");
            });
        }
    };
    let uploads = project.uploads();
    let columns = Signal::derive(move || {
        uploads.value.get().into_iter().flatten().flat_map(|upload| upload.other_columns).collect()
    });
    view! {
        <SettingsForm settings left_with saved columns user_action action="Save" on_save=save />
        <Team project />
        <section class="card">
            <h2>"Delete"</h2>
            <p>"This removes the project's texts, annotations and models for good."</p>
            <div class="actions"><button class="danger" on:click=delete>"Delete the project"</button></div>
            {deleting.view()}
        </section>
    }
}
