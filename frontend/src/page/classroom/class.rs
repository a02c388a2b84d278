//! A class is a project of one text, whose invite is a QR code.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{
    AttentionSetting, Disagreement, Imported, Invite, MAX_OVERLAP, NewProject, ProjectState, ProjectSummary,
    Settings, SettingsPatch,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::class_figures::ClassFigures;
use super::invitation::Invitation;
use super::lesson::Lesson;
use super::models::Models;
use crate::page::direction::direction_of;
use crate::page::location::is_static;
use crate::page::owner::{Owner, Polled, SignIn, project_route};
use crate::page::storage;
use crate::page::user_action::{ActionResult, Alert, UserAction, confirmed};
use crate::page::wording::entries;

const CLASS_KEY: &str = "r2a/1/owner/class";
/// A class's project is named with this, its question, a comma and the time.
const NAME_START: &str = "Class on ";
const ITEM: &str = "text";
const EARLIER_CLASSES: usize = 3;
const POLL_MILLISECONDS: u32 = 1_000;

/// A class, as it is saved in the instructor's browser so that a reload finds it. Its fields are stored names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Class {
    project: String,
    question: String,
    /// From the server's root. `None` once the class has ended.
    link: Option<String>,
}

/// The slide that starts a class and shows its answers.
#[component]
pub fn WholeClass() -> impl IntoView {
    let owner = expect_context::<Owner>();
    let class = RwSignal::new(storage::load::<Option<Class>>(CLASS_KEY).flatten());
    move || {
        let state = (is_static(), owner.token.read().is_some(), class.get());
        match state {
        (true, ..) => view! {
            <div class="card">
                <h2>"This step needs a server"</h2>
                <p>"This copy of the tour is a static site, which cannot collect answers. Run " <code>"r2a serve --addr 0.0.0.0:8080"</code> " and open its classroom."</p>
            </div>
        }.into_any(),
        (_, false, _) => view! { <SignIn heading="Start a class" /> }.into_any(),
        (_, _, None) => view! { <Start class /> }.into_any(),
        (_, _, Some(running)) => view! { <Running running class /> }.into_any(),
    }
    }
}

fn set_class(class: RwSignal<Option<Class>>, now: Option<Class>) {
    storage::save(CLASS_KEY, &now);
    class.try_set(now);
}

#[component]
fn Start(class: RwSignal<Option<Class>>) -> impl IntoView {
    let owner = expect_context::<Owner>();
    let lesson = expect_context::<Lesson>();
    let models = expect_context::<Models>();
    let user_action = UserAction::default();
    let labels = lesson.class_labels;
    let question =
        Memo::new(move |_| lesson.class_question.get().unwrap_or_else(|| models.question(lesson.sides[0])));
    let start = move |_| {
        let passage = lesson.passage().get_untracked();
        let question = question.get_untracked();
        let labels = labels.get_untracked();
        user_action.run(async move {
            if passage.words.is_empty() || question.trim().is_empty() {
                return Err("a class needs a text and a question".into());
            }
            set_class(class, Some(create(owner, &passage.text, question.trim(), &labels).await?));
            Ok(String::new())
        });
    };
    view! {
        <div class="card">
            <h2>"Start a class on this text"</h2>
            <p class="given" dir=move || direction_of(&lesson.passage().read().text) tabindex="0">{move || lesson.passage().read().text.clone()}</p>
            <div class="panes">
                <label class="field">"What to judge it on" <input type="text" maxlength="100" prop:value=question on:input=move |event| lesson.class_question.set(Some(event_target_value(&event))) /></label>
                <label class="field">"Labels, with commas between" <input type="text" bind:value=labels /></label>
            </div>
            <div class="actions"><button class="primary" on:click=start>"Start the class"</button></div>
            <Earlier class user_action />
            {user_action.view()}
        </div>
    }
}

/// The latest classes, which may have been started in another browser.
#[component]
fn Earlier(class: RwSignal<Option<Class>>, user_action: UserAction) -> impl IntoView {
    let owner = expect_context::<Owner>();
    let projects = Polled::<Vec<ProjectSummary>>::new(|| "projects".into(), |_| 10_000);
    let button = move |project: ProjectSummary| {
        let (question, _) = project.name.strip_prefix(NAME_START)?.rsplit_once(", ")?;
        let found = Class { question: question.into(), project: project.name.clone(), link: None };
        let is_open = project.settings.state == ProjectState::Open;
        let open = move |_| {
            let mut found = found.clone();
            user_action.run(async move {
                // The server cannot repeat an invite, but the earlier ones go on working.
                if is_open {
                    found.link =
                        Some(owner.call::<Invite>(Method::POST, &found.route("/invites"), &()).await?.url);
                }
                set_class(class, Some(found));
                Ok(String::new())
            });
        };
        Some(
            view! { <button on:click=open>{if is_open { "Rejoin: " } else { "Review: " }} <bdi>{project.name}</bdi></button> },
        )
    };
    let buttons = move || {
        projects
            .value
            .get()
            .unwrap_or_default()
            .into_iter()
            .rev()
            .filter_map(button)
            .take(EARLIER_CLASSES)
            .collect_view()
    };
    view! { <div class="controls">{buttons}</div> }
}

async fn create(owner: Owner, text: &str, question: &str, labels: &str) -> ActionResult<Class> {
    let now = js_sys::Date::new_0().to_locale_string("sv", &wasm_bindgen::JsValue::UNDEFINED);
    let project = format!("{NAME_START}{question}, {now}");
    let settings = Settings {
        labels: entries(labels, ','),
        instructions: format!("Judge the text on this alone: {question}"),
        overlap: MAX_OVERLAP,
        require_highlight: true,
        // No tint sways the highlights, and no phone downloads the model.
        attention: AttentionSetting::Off,
        ..Settings::default()
    };
    let settings = SettingsPatch::between(&Settings::default(), &settings);
    let invite: Invite =
        owner.call(Method::POST, "projects", &NewProject { name: project.clone(), settings }).await?;
    let class = Class { project, question: question.into(), link: Some(invite.url) };
    let row = json!({"id": ITEM, "text": text});
    owner.call::<Imported>(Method::POST, &class.route("/items?name=class.jsonl"), &row).await?;
    Ok(class)
}

impl Class {
    fn route(&self, end: &str) -> String {
        project_route(&self.project, end)
    }

    async fn close(&self, owner: Owner) -> ActionResult<()> {
        let projects: Vec<ProjectSummary> = owner.get("projects").await?;
        // It may have been deleted in the console.
        if !projects.iter().any(|project| project.name == self.project) {
            return Ok(());
        }
        owner.call::<()>(Method::DELETE, &self.route("/invites"), &()).await?;
        let settings = SettingsPatch::default().with("state", ProjectState::Closed);
        owner.call::<ProjectSummary>(Method::PUT, &self.route("/settings"), &settings).await.map(drop)
    }
}

/// The class may be ended in another browser, or its project closed or deleted in the console.
fn end_with_project(running: Class, class: RwSignal<Option<Class>>) {
    let projects = Polled::<Vec<ProjectSummary>>::new(|| "projects".into(), |_| 3 * POLL_MILLISECONDS);
    Effect::new(move || {
        let is_on =
            |own: &ProjectSummary| own.name == running.project && own.settings.state != ProjectState::Closed;
        if projects.value.read().as_ref().is_some_and(|all| !all.iter().any(is_on)) {
            set_class(class, Some(Class { link: None, ..running.clone() }));
        }
    });
}

#[component]
fn Running(running: Class, class: RwSignal<Option<Class>>) -> impl IntoView {
    let owner = expect_context::<Owner>();
    let user_action = UserAction::default();
    let route = running.route(&format!("/opinions?id={ITEM}"));
    let item = Polled::<Disagreement>::new(move || route.clone(), |_| POLL_MILLISECONDS);
    if running.link.is_some() {
        end_with_project(running.clone(), class);
    }
    let link = running.link.clone();
    let question = running.question.clone();
    let end = move |_| {
        let running = running.clone();
        if confirmed("End the class? Nobody else can join. Its figures stay on show.") {
            user_action.run(async move {
                running.close(owner).await?;
                set_class(class, Some(Class { link: None, ..running }));
                Ok(String::new())
            });
        }
    };
    let (heading, action) = match link {
        Some(_) => ("Scan, then judge: ", view! { <button on:click=end>"End the class"</button> }.into_any()),
        None => (
            "Ended: ",
            view! { <button on:click=move |_| set_class(class, None)>"Another class"</button> }.into_any(),
        ),
    };
    view! {
        <div class="class">
            <div class="card join">
                <h2>{heading} <bdi>{question}</bdi></h2>
                {link.map(|link| view! { <Invitation link /> })}
                <div class="controls">{action}</div>
                {user_action.view()}
                <Alert cause=item.error />
            </div>
            <ClassFigures item=item.value />
        </div>
    }
}
