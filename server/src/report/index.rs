//! A project's annotations in the few bytes that its figures need, so that each text is split only once.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use r2a_learn::classifier::runs;
use r2a_shared::api::{AttentionGroup, Codebook};
use r2a_shared::text::{Span, overlapped, words};
use r2a_store::{Position, Project, Result, Store, Written};

#[derive(Default)]
pub struct AnnotationIndex {
    /// The project's erasures, codebook and latest change, as they were when it was last read.
    erasures: i64,
    codebook: Codebook,
    change: i64,
    pub annotators: Names,
    /// Those with an annotation, by position.
    pub items: BTreeMap<Position, Item>,
}

/// Numbers strings in the order that they are met.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

pub struct Item {
    pub is_gold: bool,
    pub words: usize,
    /// By annotator, and then by question.
    pub answers: Vec<IndexedAnswer>,
}

pub struct IndexedAnswer {
    pub annotator: usize,
    pub question: usize,
    pub labels: Box<[usize]>,
    /// For a gold item with a right answer to this question.
    pub is_right: Option<bool>,
    pub seconds: Option<f64>,
    /// The project's, when it was last written.
    pub change: i64,
    pub group: Option<AttentionGroup>,
    /// The runs of highlighted words, unless it has no label, or was imported without any.
    pub marks: Option<Box<[Range<usize>]>>,
}

impl Names {
    fn add(&mut self, name: String) -> usize {
        let next = self.0.len();
        *self.0.entry(name).or_insert(next)
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl Item {
    /// Each annotator's answers.
    pub fn annotations(&self) -> impl Iterator<Item = &[IndexedAnswer]> + Clone {
        self.answers.chunk_by(|a, b| a.annotator == b.annotator)
    }
}

impl IndexedAnswer {
    fn key(&self) -> (usize, usize) {
        (self.annotator, self.question)
    }

    pub fn marked_words(&self) -> Option<usize> {
        self.marks.as_ref().map(|runs| runs.iter().map(Range::len).sum())
    }
}

impl AnnotationIndex {
    /// Reads what has been written since it last did.
    pub async fn catch_up(&mut self, store: &Store, project: &Project) -> Result<()> {
        if project.erasures != self.erasures || *project.codebook() != self.codebook {
            *self =
                Self { erasures: project.erasures, codebook: project.codebook().clone(), ..Self::default() };
        }
        let mut latest = self.change;
        let mut split = (None, Vec::new());
        let since = self.change;
        let visit = |written: Written| {
            if split.0 != Some(written.position) {
                split = (Some(written.position), words(&written.text).map(|word| word.span).collect());
            }
            latest = written.change;
            self.add(written, &split.1);
        };
        store.written_since(project, since, visit).await?;
        self.change = latest;
        Ok(())
    }

    /// For each annotator, whether they have one of these folded names.
    pub fn among(&self, names: impl IntoIterator<Item = String>) -> Vec<bool> {
        let mut is_among = vec![false; self.annotators.count()];
        names
            .into_iter()
            .filter_map(|name| self.annotators.get(&name))
            .for_each(|index| is_among[index] = true);
        is_among
    }

    fn add(&mut self, written: Written, words: &[Span]) {
        let labels = written.response.labels();
        let answer = IndexedAnswer {
            annotator: self.annotators.add(written.annotator),
            question: written.response.question,
            is_right: written.right.iter().flatten().next().map(|right| *right == labels),
            labels: labels.into(),
            seconds: written.seconds,
            change: written.change,
            group: written.group,
            marks: written.response.highlights().map(|spans| runs(&overlapped(words, &spans)).collect()),
        };
        let item = Item { is_gold: written.right.is_some(), words: words.len(), answers: Vec::new() };
        let answers = &mut self.items.entry(written.position).or_insert(item).answers;
        match answers.binary_search_by_key(&answer.key(), IndexedAnswer::key) {
            Ok(place) => answers[place] = answer,
            Err(place) => answers.insert(place, answer),
        }
    }
}
