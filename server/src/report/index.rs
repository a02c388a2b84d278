//! A project's annotations in the few bytes that its figures need, so that each text is split only once.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use r2a_learn::classifier::runs;
use r2a_shared::text::{Span, overlapped, words};
use r2a_store::{Position, Project, Result, Store, Written};

#[derive(Default)]
pub struct AnnotationIndex {
    /// The project's erasures and latest change, as they were when it was last read.
    erasures: i64,
    change: i64,
    pub annotators: Names,
    pub labels: Names,
    /// Those with an annotation, by position.
    pub items: BTreeMap<Position, Item>,
}

/// Numbers strings in the order that they are met.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

pub struct Item {
    pub gold_label: Option<usize>,
    pub words: usize,
    pub answers: Vec<IndexedAnswer>,
}

pub struct IndexedAnswer {
    pub annotator: usize,
    pub label: usize,
    pub seconds: Option<f64>,
    /// The runs of highlighted words, unless the label was imported without any.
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

impl IndexedAnswer {
    pub fn marked_words(&self) -> Option<usize> {
        self.marks.as_ref().map(|runs| runs.iter().map(Range::len).sum())
    }
}

impl AnnotationIndex {
    /// Reads what has been written since it last did.
    pub async fn catch_up(&mut self, store: &Store, project: &Project) -> Result<()> {
        if project.erasures != self.erasures {
            *self = Self { erasures: project.erasures, ..Self::default() };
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
        store.written_since(project.id, since, visit).await?;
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
        let answer = IndexedAnswer {
            annotator: self.annotators.add(written.annotator),
            label: self.labels.add(written.label),
            seconds: written.seconds,
            marks: written.spans.map(|spans| runs(&overlapped(words, &spans)).collect()),
        };
        let gold_label = written.gold_label.map(|label| self.labels.add(label));
        let item = self.items.entry(written.position).or_insert(Item {
            gold_label,
            words: words.len(),
            answers: Vec::new(),
        });
        item.answers.retain(|earlier| earlier.annotator != answer.annotator);
        item.answers.push(answer);
    }
}
