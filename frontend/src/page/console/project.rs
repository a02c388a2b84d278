//! The open project, which every tab reads and changes.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{
    Choice, Choices, Codebook, Job, JobRequest, Member, ProjectSummary, Proposer, Question, Report, Role,
    Upload,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::address::Tab;
use super::fields::{Dropdown, text};
use super::unsaved::Unsaved;
use crate::page::owner::{Owner, Polled, project_route};
use crate::page::user_action::{ActionResult, UserAction};
use crate::page::wording::counted;

/// A project's name, summary and jobs, and the calls that change it.
#[derive(Clone, Copy)]
pub struct Project {
    pub owner: Owner,
    pub name: StoredValue<String>,
    pub summary: Polled<ProjectSummary>,
    pub jobs: Polled<Vec<Job>>,
    /// The server's methods and formats, which have loaded before any tab is drawn.
    pub choices: Polled<Choices>,
    /// Whose the token is, which has loaded too.
    pub member: Polled<Member>,
    pub unsaved: Unsaved,
}

impl Project {
    /// Polls the project of this name for as long as the calling component lives.
    pub fn open(name: &str) -> Self {
        let route = |end: &str| {
            let route = project_route(name, end);
            move || route.clone()
        };
        let jobs_pause =
            |jobs: &Vec<Job>| if jobs.iter().any(|job| job.state.is_active()) { 700 } else { 10_000 };
        Self {
            owner: expect_context(),
            name: StoredValue::new(name.to_owned()),
            summary: Polled::new(route(""), |_| 10_000),
            jobs: Polled::new(route("/jobs"), jobs_pause),
            choices: Polled::new(|| "choices".into(), |_| 600_000),
            member: Polled::new(|| "access".into(), |_| 600_000),
            unsaved: expect_context(),
        }
    }

    /// Whether the token has this role, or a higher one.
    pub fn allows(self, role: Role) -> bool {
        self.member.value.read_untracked().as_ref().is_some_and(|member| member.role >= role)
    }

    /// A link to a tab, unless this token is not shown that.
    pub fn link(self, tab: Tab, class: &'static str, words: &'static str) -> impl IntoView + use<> {
        self.allows(tab.role()).then(|| view! { <a class=class href=self.href(tab)>{words}</a> })
    }

    /// The signals of one of its forms, which keep what has been typed while the owner looks elsewhere.
    pub fn form<T: Copy + 'static>(self, name: &str, make: impl FnOnce() -> T) -> T {
        self.unsaved.form(&self.name.read_value(), name, make)
    }

    /// One of the project's routes in the API.
    pub fn route(self, end: &str) -> String {
        project_route(&self.name.read_value(), end)
    }

    /// Reads from the summary, which has loaded before any tab is drawn.
    pub fn with<T>(self, read: impl FnOnce(&ProjectSummary) -> T) -> T {
        read(self.summary.value.read().as_ref().expect("tabs wait for the summary"))
    }

    /// The codebook, which changes only when it does.
    pub fn codebook(self) -> Memo<Codebook> {
        Memo::new(move |_| self.with(|summary| summary.settings.codebook.clone()))
    }

    /// A dropdown of the questions for which `is_offered` holds, if there are several. It starts at the first.
    pub fn question_choice(
        self,
        is_offered: fn(&Question) -> bool,
    ) -> (RwSignal<String>, impl IntoView + use<>) {
        let questions = untrack(|| self.with(|summary| summary.settings.codebook.questions.clone()));
        let options: Vec<_> = questions
            .into_iter()
            .filter(is_offered)
            .map(|question| (question.name.clone(), question.name))
            .collect();
        let value = text(options.first().map_or("", |(name, _)| name));
        (value, (options.len() > 1).then(|| view! { <Dropdown label="Question" value options /> }))
    }

    /// One of the server's lists, as a dropdown's options.
    pub fn options(self, list: fn(Choices) -> Vec<Choice>) -> Signal<Vec<(String, String)>> {
        let options = Memo::new(move |_| {
            self.choices
                .value
                .get()
                .into_iter()
                .flat_map(list)
                .map(|choice| (choice.name, choice.title))
                .collect()
        });
        options.into()
    }

    /// Polls the project's figures for as long as the calling component lives.
    pub fn report(self) -> Polled<Report> {
        Polled::new(move || self.route("/report"), |_| 5_000)
    }

    /// Polls its uploads for as long as the calling component lives, and again after each change.
    pub fn uploads(self) -> Polled<Vec<Upload>> {
        let route = move || {
            self.summary.track_refreshes();
            self.route("/uploads")
        };
        Polled::new(route, |_| 10_000)
    }

    /// Fetches the list of proposers, and again after each change.
    pub fn proposers(self) -> Polled<Vec<Proposer>> {
        let route = move || {
            self.summary.track_refreshes();
            self.route("/proposals")
        };
        Polled::new(route, |_| 60_000)
    }

    /// Changes something, and then reads the project again. The call goes on if the owner leaves the page.
    pub fn change<T: DeserializeOwned, B: Serialize>(
        self,
        method: Method,
        end: &str,
        body: B,
    ) -> impl Future<Output = ActionResult<T>> + use<T, B> {
        let route = self.route(end);
        async move {
            let answer = self.owner.call(method, &route, &body).await;
            self.refresh();
            answer
        }
    }

    /// Runs [`Self::change`] as a user action that shows no message, and calls `then` if it succeeds.
    pub fn submit(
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

    /// Queues a job, unless the one that this page last queued is the same and has not ended.
    pub fn start(self, user_action: UserAction, request: JobRequest) {
        let last = self.form("last job", || StoredValue::new(None::<(JobRequest, String)>));
        let route = self.route("/jobs");
        let queue = self.change::<Job, _>(Method::POST, "/jobs", request.clone());
        user_action.run(async move {
            if let Some((_, id)) = last.get_value().filter(|(earlier, _)| *earlier == request) {
                let jobs: Vec<Job> = self.owner.get(&route).await?;
                if jobs.iter().any(|job| job.id == id && job.state.is_active()) {
                    return Ok("It has already been started. To start it again, cancel it first.".into());
                }
            }
            let job = queue.await?;
            last.set_value(Some((request, job.id)));
            Ok(String::new())
        });
    }

    /// Saves a route's file, under the project's name followed by `file`.
    pub fn download(self, user_action: UserAction, end: &str, file: &str) {
        let route = self.route(end);
        let name = format!("{} {file}", self.name.read_value());
        let say = |left_out| match left_out {
            0 => String::new(),
            _ => format!(
                "This format cannot mark an answer as excluded or overruled, so it leaves out {}.",
                counted(left_out, "answer")
            ),
        };
        user_action.run(async move { self.owner.download(&route, &name).await.map(say) });
    }

    /// Fetches the summary and the jobs again now.
    pub fn refresh(self) {
        self.summary.refresh();
        self.jobs.refresh();
    }

    /// The address of one of its tabs.
    pub fn href(self, tab: Tab) -> String {
        tab.href(&self.name.read_value())
    }
}
