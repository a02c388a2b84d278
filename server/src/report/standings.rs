//! Where each text stands: its state, and the labels that it has.

use std::collections::{BTreeMap, HashMap};

use r2a_shared::api::{ItemKind, Standing, TextState};
use r2a_store::{Position, Project, Result, Store};

use super::AnnotationIndex;

pub struct Standings<'a> {
    index: &'a AnnotationIndex,
    project: &'a Project,
    excluded: Vec<bool>,
    settlements: BTreeMap<Position, String>,
    right_labels: HashMap<Position, (ItemKind, String)>,
}

impl AnnotationIndex {
    pub async fn standings<'a>(&'a mut self, store: &Store, project: &'a Project) -> Result<Standings<'a>> {
        self.catch_up(store, project).await?;
        Ok(Standings {
            excluded: self.among(store.excluded_annotators(project).await?),
            settlements: store.settlements(project).await?,
            right_labels: store.right_labels(project).await?,
            index: self,
            project,
        })
    }
}

impl Standings<'_> {
    pub fn of(&self, position: Position) -> Standing {
        let labels = self.project.settings.labels.iter().filter(|label| self.with_label(label)(&position));
        Standing { state: self.state(position), labels: labels.cloned().collect() }
    }

    pub fn state(&self, position: Position) -> TextState {
        if let Some((kind, _)) = self.right_labels.get(&position) {
            return if *kind == ItemKind::Gold { TextState::Gold } else { TextState::Practice };
        }
        if self.settlements.contains_key(&position) {
            return TextState::Settled;
        }
        let votes = self.votes(position);
        match votes.clone().next() {
            None => TextState::Unannotated,
            Some(first) if votes.clone().any(|label| label != first) => TextState::Disputed,
            Some(_) if votes.count() < self.project.settings.overlap as usize => TextState::Started,
            Some(_) => TextState::Complete,
        }
    }

    /// A test of whether a text has this label.
    pub fn with_label(&self, label: &str) -> impl Fn(&Position) -> bool {
        let number = self.index.labels.get(label);
        move |position| {
            let ruled =
                self.right_labels.get(position).map(|(_, label)| label).or(self.settlements.get(position));
            ruled.map_or_else(
                || self.votes(*position).any(|vote| Some(vote) == number),
                |ruled| ruled == label,
            )
        }
    }

    fn votes(&self, position: Position) -> impl Iterator<Item = usize> + Clone {
        let answers = self.index.items.get(&position).map_or(&[][..], |item| &item.answers);
        answers.iter().filter(|answer| !self.excluded[answer.annotator]).map(|answer| answer.label)
    }
}
