//! What the tabs that use the project's model have in common.

use leptos::prelude::*;
use r2a_shared::api::{LearnerState, LearnerStatus, PassageSearch, Question};

use super::address::Tab;
use super::fields::text;
use super::messages::about_job;
use super::project::Project;
use crate::page::wording::{counted, number};

/// How the model stands, in words.
pub fn status(project: Project, learner: &LearnerStatus) -> String {
    let texts = project.with(|summary| summary.items);
    let LearnerStatus { read, ranked, .. } = *learner;
    match learner.state {
        _ if texts == 0 => "The project has no texts yet.".into(),
        LearnerState::Idle => "The model is waiting for a server that runs jobs.".into(),
        LearnerState::Starting => "The model is starting. The first time, it has a download to make.".into(),
        LearnerState::Failed => {
            let cause = about_job(learner.error.as_deref().unwrap_or_default());
            format!("The model has failed, and is tried again in a minute: {cause}.")
        }
        LearnerState::Running if read < ranked => {
            format!("The model has read {} of {}.", number(read), counted(ranked, "text"))
        }
        LearnerState::Running if ranked < texts => {
            format!(
                "The model has read a sample of {} texts out of {}, which it renews.",
                number(ranked),
                number(texts)
            )
        }
        LearnerState::Running => "The model has read every text.".into(),
    }
}

/// Options for a dropdown: `first`, and then the labels of the question with this name.
pub fn label_options(
    project: Project,
    question: RwSignal<String>,
    first: &'static str,
) -> Memo<Vec<(String, String)>> {
    let codebook = project.codebook();
    Memo::new(move |_| {
        let codebook = codebook.read();
        let labels = codebook
            .question(&question.read())
            .map(|place| Question::label_names(&codebook.questions[place]));
        let labels = labels.into_iter().flatten().map(|name| (name.clone(), name));
        [(String::new(), first.into())].into_iter().chain(labels).collect()
    })
}

/// The Find tab's form, which other tabs can fill in.
#[derive(Clone, Copy)]
pub struct Finding {
    pub typed: RwSignal<String>,
    /// The search that was last made.
    pub search: RwSignal<Option<PassageSearch>>,
}

impl Finding {
    /// The project's own.
    pub fn of(project: Project) -> Self {
        project.form("find", || Self { typed: text(""), search: RwSignal::default() })
    }

    /// Opens the tab with this search.
    pub fn open(project: Project, search: PassageSearch) {
        let finding = Self::of(project);
        finding.typed.set(search.text.clone());
        finding.search.set(Some(search));
        Tab::Find.open(&project.name.read_value());
    }
}
