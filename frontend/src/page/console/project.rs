//! The open project, which every tab reads and changes.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{Job, JobRequest, ProjectSummary, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::address::Tab;
use crate::page::owner::{Owner, Watched, project_route};
use crate::page::user_action::{Answered, UserAction};
use crate::page::wording::counted;

#[derive(Clone, Copy)]
pub struct Project {
    pub owner: Owner,
    pub name: StoredValue<String>,
    pub summary: Watched<ProjectSummary>,
    pub jobs: Watched<Vec<Job>>,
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
            summary: Watched::new(route(""), |_| 10_000),
            jobs: Watched::new(route("/jobs"), jobs_pause),
        }
    }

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

    pub fn refresh(self) {
        self.summary.refresh();
        self.jobs.refresh();
    }

    pub fn href(self, tab: Tab) -> String {
        tab.href(&self.name.read_value())
    }
}
