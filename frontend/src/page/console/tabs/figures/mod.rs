//! What the random sample says: shares, the classifier's accuracy, agreement, and the report of them all.

mod agreement;
mod evaluation;
mod sample;
mod shares;

use agreement::AgreementCard;
use evaluation::EvaluationCard;
use leptos::prelude::*;
use r2a_shared::api::{Figures, JobState};
use sample::SampleCard;
use serde::de::DeserializeOwned;
use shares::SharesCard;

use crate::page::console::fields::text;
use crate::page::console::project::Project;
use crate::page::console::table::table;
use crate::page::location::encoded;
use crate::page::owner::Polled;
use crate::page::user_action::{Alert, UserAction};

/// A route that reads every text, so it is fetched again only when the project has changed.
fn on_change<T: DeserializeOwned + Clone + PartialEq + Send + Sync>(
    project: Project,
    end: impl Fn() -> String + 'static,
) -> Polled<T> {
    let done = Memo::new(move |_| {
        project.jobs.value.read().iter().flatten().filter(|job| job.state == JobState::Done).count()
    });
    let route = move || {
        project.summary.value.track();
        project.summary.track_refreshes();
        done.track();
        project.route(&end())
    };
    Polled::new(route, |_| 600_000)
}

/// The query's part for a column, if one is chosen.
fn by_column(by: &str) -> String {
    if by.is_empty() { String::new() } else { format!("by={}", encoded(by)) }
}

/// The tab with the figures that an owner can publish.
#[component]
pub fn FiguresTab(project: Project) -> impl IntoView {
    let figures = on_change::<Figures>(project, || "/figures".into());
    let (question, question_choice) = project.question_choice(|_| true);
    let own = Memo::new(move |_| {
        figures.value.get()?.questions.into_iter().find(|own| own.question == question.get())
    });
    let has_sample = Memo::new(move |_| own.read().as_ref().is_some_and(|own| own.sample.answered > 0));
    let columns = Memo::new(move |_| figures.value.get().map(|figures| figures.columns).unwrap_or_default());
    let proposals = Memo::new(move |_| own.get()?.proposal_table());
    let proposers = Memo::new(move |_| {
        own.get().into_iter().flat_map(|own| own.proposals).map(|own| own.proposer).collect()
    });
    let by = text("");
    let user_action = UserAction::default();
    let download = move |_| {
        project.download(
            user_action,
            &format!("/report/file?{}", by_column(&by.get_untracked())),
            "report.html",
        )
    };
    view! {
        <Alert cause=figures.error />
        <div class="fields">{question_choice}</div>
        <SampleCard project figures=figures.value own />
        {move || has_sample.get().then(|| question.get()).map(|question| untrack(|| view! {
            <SharesCard project question=question.clone() columns by proposers />
            <EvaluationCard project question own />
            {move || proposals.get().map(|own| view! { <section class="card"><h2>"Proposals"</h2> {table(own)}</section> })}
        }))}
        <AgreementCard project question />
        <section class="card">
            <h2>"Report"</h2>
            <p>"One file with the codebook and all these figures, for every question, and a methods paragraph to paste. It names no worker."</p>
            <div class="actions"><button on:click=download>"Download the report"</button></div>
            {user_action.view()}
        </section>
    }
}
