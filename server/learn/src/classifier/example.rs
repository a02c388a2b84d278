//! Rows as the target methods see them.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use r2a_formats::{Classes, Label, Row, fold};
use r2a_shared::text::{Span, Tokenizer, Tokens, overlapped, words};
use r2a_statistics::majority;
use rayon::prelude::*;

use crate::document::{Document, Labelling, Target, class_of, tokenize};
use crate::pretrained::Words;
use crate::progress::Progress;
use crate::sampling::grouped;

/// Whom a row without an `annotator` is put down to.
const UNNAMED: &str = "unnamed";

/// A text's words, and either their terms or their pieces, as the method needs.
#[derive(Clone)]
pub struct Text {
    pub source: String,
    pub words: Vec<Span>,
    /// Each word in lower case.
    pub terms: Vec<String>,
    pub pieces: Tokens,
}

/// A labelled text of at least one word.
#[derive(Clone)]
pub struct Example {
    pub text: Text,
    pub class: usize,
    pub highlights: Option<Vec<Span>>,
    pub annotator: String,
    /// By piece.
    pub oracle: Option<Vec<f32>>,
    /// The same for all annotations of one text.
    pub key: String,
}

impl Text {
    pub fn new(row: &Row, tokenizer: Option<&Tokenizer>) -> Result<Self> {
        let Some(tokenizer) = tokenizer else { return Ok(Self::of_words(&row.text)) };
        let pieces = tokenize(row, tokenizer)?;
        Ok(Self { source: row.text.clone(), words: pieces.words.clone(), terms: Vec::new(), pieces })
    }

    /// With no pieces.
    pub(crate) fn of_words(source: &str) -> Self {
        let (words, terms) = words(source).map(|word| (word.span, word.text.to_lowercase())).unzip();
        Self { source: source.into(), words, terms, pieces: Tokens::default() }
    }

    pub(crate) fn for_encoder(&self) -> Words<'_> {
        Words { source: &self.source, spans: &self.words }
    }

    /// A copy that the linear methods can read too.
    pub(super) fn with_terms(&self) -> Self {
        Self { terms: words(&self.source).map(|word| word.text.to_lowercase()).collect(), ..self.clone() }
    }

    /// What reading it costs.
    pub fn size(&self) -> usize {
        self.words.len().max(self.pieces.ids.len())
    }

    /// A span for each run of marked words.
    pub fn spans(&self, marks: &[bool]) -> Vec<Span> {
        runs(marks)
            .map(|run| Span { start: self.words[run.start].start, end: self.words[run.end - 1].end })
            .collect()
    }
}

impl Example {
    pub fn all(rows: &[Row], classes: &Classes, tokenizer: Option<&Tokenizer>) -> Result<Vec<Self>> {
        // As with labels, letter case makes no new annotator, and the first spelling stands.
        let names: HashMap<_, _> =
            rows.iter().rev().flat_map(|row| &row.annotator).map(|name| (fold(name), name)).collect();
        let example = |row: &Row| {
            let text = Text::new(row, tokenizer)?;
            ensure!(!text.words.is_empty(), "{}: the text is empty; remove the row", row.place);
            Ok(Self {
                class: class_of(row, classes)?,
                highlights: row.rationales.clone(),
                annotator: row.annotator.as_ref().map_or(UNNAMED, |name| names[&fold(name)]).into(),
                oracle: row
                    .oracle_attention
                    .as_ref()
                    .map(|weights| spread(weights.iter().copied(), &text.pieces.pieces)),
                key: row.text_key(),
                text,
            })
        };
        // Collected first, so that the error reported is always the earliest.
        rows.par_iter().map(example).collect::<Vec<_>>().into_iter().collect()
    }

    /// A bit for each word, if somebody has annotated the text.
    pub fn word_marks(&self) -> Option<Vec<bool>> {
        self.highlights.as_ref().map(|spans| overlapped(&self.text.words, spans))
    }

    pub fn is_highlighted(&self) -> bool {
        self.word_marks().is_some_and(|marks| marks.contains(&true))
    }

    /// Keeps the first `count` pieces. For a method that reads nothing but pieces.
    pub(super) fn truncate(&mut self, count: usize) {
        self.text.pieces.truncate(count);
        self.text.words.truncate(self.text.pieces.words.len());
        self.oracle.iter_mut().for_each(|attention| attention.truncate(count));
    }

    pub fn document(&self) -> Document {
        let Self { text, class, highlights, .. } = self;
        let marks = highlights.as_ref().map(|spans| text.pieces.marks(spans));
        Document { ids: text.pieces.ids.clone(), answer: Target::Class(*class), marks }
    }
}

/// For each text, one of its examples that has the class that most of them have. However many people have
/// annotated a text, it is one case to score on.
pub fn one_per_text<'a>(examples: &[&'a Example]) -> Vec<&'a Example> {
    let pick = |own: Vec<&'a Example>| {
        let classes: Vec<_> = own.iter().map(|example| [example.class]).collect();
        let most = majority(&classes, false, &own[0].key);
        own.into_iter().find(|example| most == [example.class])
    };
    grouped(examples.iter().copied(), |example| &example.key).into_iter().filter_map(pick).collect()
}

/// The classes of a target task's training rows.
pub fn classes_of(train: &[Row], progress: &dyn Progress) -> Result<Classes> {
    if let Some(row) = train.iter().find(|row| row.label.as_ref().is_some_and(Label::is_fraction)) {
        bail!(
            "{}: the label looks like a rating, and a classifier learns classes; ratings suit only a source task, and in JSON a class name like this must be quoted",
            row.place
        );
    }
    Labelling::classes(train, progress)
}

/// Each stretch of set bits.
pub fn runs(marks: &[bool]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    marks.chunk_by(PartialEq::eq).filter_map(move |run| {
        end += run.len();
        run[0].then(|| end - run.len()..end)
    })
}

/// Shares each token's weight among the pieces that begin in it.
pub(super) fn spread(tokens: impl IntoIterator<Item = (Span, f32)>, pieces: &[Span]) -> Vec<f32> {
    let mut weights = vec![0.0; pieces.len()];
    for (token, weight) in tokens {
        let [first, end] =
            [token.start, token.end].map(|at| pieces.partition_point(|piece| piece.start < at));
        weights[first..end].fill(weight / (end - first) as f32);
    }
    weights
}

#[cfg(test)]
impl Example {
    /// From a text in which `[` and `]` enclose each highlight.
    pub fn marked_up(markup: &str, class: usize) -> Self {
        let (text, highlights) = r2a_shared::text::from_brackets(markup);
        let row = Row::new(&r2a_formats::Place::line(std::path::Path::new("f").into(), 1), text);
        let text = Text::new(&row, None).unwrap();
        let key = row.text_key();
        Self { text, class, highlights: Some(highlights), annotator: UNNAMED.into(), oracle: None, key }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_come_back_as_spans_of_whole_words() {
        let example = Example::marked_up("s[o ru]de and [slow]", 0);
        assert_eq!(example.text.spans(&example.word_marks().unwrap()), [Span::new(0, 7), Span::new(12, 16)]);
    }

    #[test]
    fn a_tokens_weight_is_shared_among_its_pieces() {
        let pieces = [[0, 2], [2, 4], [5, 6]].map(Span::from);
        assert_eq!(spread([(Span::new(0, 4), 0.5), (Span::new(5, 6), 0.125)], &pieces), [0.25, 0.25, 0.125]);
    }
}
