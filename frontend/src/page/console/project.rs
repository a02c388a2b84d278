//! A project's page: its tabs, and what they all know of it.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{Job, JobRequest, ProjectSummary, Rehearsal, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::address::Tab;
use super::disagreements::Disagreements;
use super::overview::Overview;
use super::settings::ChangeSettings;
use super::texts::Texts;
use super::training::Training;
use super::using::Using;
use super::workers::Workers;
use crate::page::annotate::Rehearse;
use crate::page::engine::Engine;
use crate::page::owner::{Owner, Watched, project_route};
use crate::page::passage::Draft;
use crate::page::user_action::{Alert, Answered, UserAction};
use crate::page::wording::counted;

#[derive(Clone, Copy)]
pub struct Project {
    pub owner: Owner,
    pub name: StoredValue<String>,
    summary: Watched<ProjectSummary>,
    pub jobs: Watched<Vec<Job>>,
}

impl Project {
    pub fn route(self, end: &str) -> String {
        project_route(&self.name.read_value(), end)
    }

    /// Something of the summary, which has loaded before any tab is drawn.
    pub fn with<T>(self, read: impl FnOnce(&ProjectSummary) -> T) -> T {
        read(self.summary.value.read().as_ref().expect("tabs wait for the summary"))
    }

    pub fn report(self) -> Watched<Report> {
        Watched::new(move || self.route("/report"), |_| 5_000)
    }

    /// Changes something, and then reads the project again. The call goes on if the owner leaves the page.
    pub fn change<T: DeserializeOwned, B: Serialize>(
        self,
        method: Method,
        end: &str,
        body: B,
    ) -> impl Future<Output = Answered<T>> + use<T, B> {
        let route = self.route(end);
        async move {
            let answer = self.owner.call(method, &route, &body).await;
            self.refresh();
            answer
        }
    }

    /// The same as a user action, for a change with nothing to say.
    pub fn ask(
        self,
        user_action: UserAction,
        method: Method,
        end: &str,
        body: impl Serialize + 'static,
        then: impl FnOnce() + 'static,
    ) {
        let change = self.change::<serde::de::IgnoredAny, _>(method, end, body);
        user_action.run(async move { change.await.map(|_| then()).map(|()| String::new()) });
    }

    pub fn start(self, user_action: UserAction, request: JobRequest) {
        self.ask(user_action, Method::POST, "/jobs", request, || {});
    }

    pub fn download(self, user_action: UserAction, end: &str, file: &str) {
        let (route, name) = (self.route(end), format!("{} {file}", self.name.read_value()));
        let say = |left_out| match left_out {
            0 => String::new(),
            _ => format!(
                "This format cannot mark an answer as excluded or overruled, so it leaves out {}.",
                counted(left_out, "answer")
            ),
        };
        user_action.run(async move { self.owner.download(&route, &name).await.map(say) });
    }

    pub fn refresh(self) {
        self.summary.refresh();
        self.jobs.refresh();
    }

    pub fn href(self, tab: Tab) -> String {
        tab.href(&self.name.read_value())
    }
}

#[component]
pub fn ProjectPage(name: String, tab: Memo<Tab>) -> impl IntoView {
    document().set_title(&format!("{name} · r2a"));
    let fixed = |end: &str| {
        let route = project_route(&name, end);
        move || route.clone()
    };
    let is_busy = |jobs: &Vec<Job>| if jobs.iter().any(|job| job.state.is_active()) { 700 } else { 10_000 };
    let (summary, jobs) = (Watched::new(fixed(""), |_| 10_000), Watched::new(fixed("/jobs"), is_busy));
    let project = Project { owner: expect_context(), name: StoredValue::new(name.clone()), summary, jobs };
    let is_loaded = Memo::new(move |_| summary.value.read().is_some());
    // Once opened, the form stays in the page, so that a look at another tab loses nothing typed.
    let has_form =
        Memo::new(move |had| is_loaded.get() && (had == Some(&true) || tab.get() == Tab::Settings));
    let link = move |(own, title): (Tab, &'static str)| {
        view! { <a href=project.href(own) aria-current=move || (tab.get() == own).then_some("page")>{title}</a> }
    };
    let body = move |tab| match tab {
        Tab::Overview => view! { <Overview project /> }.into_any(),
        Tab::Texts => view! { <Texts project /> }.into_any(),
        Tab::Preview => view! { <Preview project /> }.into_any(),
        Tab::Workers => view! { <Workers project /> }.into_any(),
        Tab::Disagreements => view! { <Disagreements project /> }.into_any(),
        Tab::Train => view! { <Training project /> }.into_any(),
        Tab::Use => view! { <Using project /> }.into_any(),
        Tab::Settings => ().into_any(),
    };
    view! {
        <h1><bdi>{name}</bdi></h1>
        <nav class="tabs" aria-label="Project">{Tab::ALL.map(link)}</nav>
        <Alert cause=summary.trouble />
        {move || is_loaded.get().then(|| tab.get()).map(|tab| untrack(|| body(tab)))}
        <div class="stack" hidden=move || tab.get() != Tab::Settings>
            {move || has_form.get().then(|| untrack(|| view! { <ChangeSettings project /> }))}
        </div>
    }
}

#[component]
fn Preview(project: Project) -> impl IntoView {
    let (draft, engine) = expect_context::<(Draft, Engine)>();
    project.owner.token.get_untracked().inspect(|token| engine.authorize(token));
    let rehearsal = Watched::<Rehearsal>::new(move || project.route("/rehearsal"), |_| 3_600_000);
    view! {
        <p class="faint">"This is what a worker sees. Nothing that you do here is stored."</p>
        <Alert cause=rehearsal.trouble />
        <div class="study preview">{move || rehearsal.value.get().map(|rehearsal| view! { <Rehearse rehearsal draft engine /> })}</div>
    }
}
