//! Gives each row of a sheet its answer: people's where there is one, and else the classifier's.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use r2a_formats::{Answer, AnswerSource, Format, Label, Order, Outline, Place, Row, Sheet, SheetRow, Votes};
use r2a_learn::Classifier;
use r2a_learn::progress::Progress;
use r2a_shared::api::Prediction;

/// Only this many rows are in memory at a time.
const ROWS_AT_ONCE: usize = 256;

pub struct Coder<'a> {
    /// Without one, a row that nobody has annotated stays blank.
    pub classifier: Option<&'a Classifier>,
    pub progress: &'a dyn Progress,
}

/// How many rows have an answer from each source, and how many have none.
#[derive(Default, serde::Serialize)]
pub struct Coded {
    pub rows: u64,
    pub people: u64,
    pub model: u64,
    pub blank: u64,
}

/// Where a sheet goes, and how.
pub struct Target<'a, W> {
    pub out: W,
    pub format: Format,
    pub order: Order,
    /// For temporary files.
    pub scratch: &'a Path,
}

impl Coder<'_> {
    pub fn write_sheet(
        &self,
        outline: &Outline,
        rows: impl Iterator<Item = Result<SheetRow>>,
        target: Target<impl Write + Send>,
    ) -> Result<Coded> {
        let mut sheet = Sheet::new(target.order, target.scratch)?;
        let mut coded = Coded::default();
        let needs_classifier = |row: &SheetRow| leading(&row.votes).len() != 1;
        self.each(outline, rows, needs_classifier, |row, answer, _| {
            coded.rows += 1;
            *match answer.source {
                Some(AnswerSource::People) => &mut coded.people,
                Some(AnswerSource::Model) => &mut coded.model,
                Some(AnswerSource::Tie) | None => &mut coded.blank,
            } += 1;
            sheet.add(row.cells, answer)
        })?;
        self.progress.begin("Writing the sheet", None);
        sheet.write(&outline.columns, target.format, target.out)?;
        Ok(coded)
    }

    /// Gives `write` each row, with its answer and, where `is_predicted`, its prediction.
    pub fn each(
        &self,
        outline: &Outline,
        mut rows: impl Iterator<Item = Result<SheetRow>>,
        is_predicted: impl Fn(&SheetRow) -> bool,
        mut write: impl FnMut(SheetRow, Answer, Prediction) -> Result<()>,
    ) -> Result<()> {
        self.progress.begin("Labelling", Some(outline.rows));
        let classes = self.classifier.map_or(&[][..], |classifier| &classifier.info.classes);
        let mut place = Place { file: Path::new("the sheet").into(), unit: "row", number: 0 };
        loop {
            let batch = rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            // A row that needs no prediction is given as an empty text, which the classifier skips.
            let to_predict = |row: &SheetRow| {
                place.number += 1;
                Row::new(&place, if is_predicted(row) { row.text.clone() } else { String::new() })
            };
            let texts: Vec<_> = batch.iter().map(to_predict).collect();
            let predictions = match self.classifier {
                Some(classifier) => classifier.predict_rows(&texts)?,
                None => vec![Prediction::default(); texts.len()],
            };
            for (row, prediction) in batch.into_iter().zip(predictions) {
                let answer = answer(&row, &prediction, classes);
                write(row, answer, prediction)?;
            }
            self.progress.reached(place.number);
        }
    }
}

/// The labels that have the most votes.
fn leading(votes: &[Votes]) -> Vec<&Votes> {
    let most = votes.iter().map(|votes| votes.count).max();
    votes.iter().filter(|votes| Some(votes.count) == most).collect()
}

/// People's most common label stands, and the classifier only breaks a tie.
fn answer(row: &SheetRow, prediction: &Prediction, classes: &[Label]) -> Answer {
    let class_of = |label: &str| classes.iter().find(|class| class.is_same_class(&Label::Text(label.into())));
    let chance = |label: &str| prediction.probabilities.get(&class_of(label)?.to_string());
    let leading = leading(&row.votes);
    let winner = match leading[..] {
        [] => {
            let label = prediction.label.as_deref().and_then(class_of);
            return label.map_or_else(Answer::default, |label| Answer {
                label: Some(label.clone()),
                source: Some(AnswerSource::Model),
                confidence: Some(prediction.confidence()),
                evidence: Vec::new(),
            });
        }
        [only] => Some(only),
        _ => {
            let known = leading.iter().filter_map(|&votes| Some((votes, chance(&votes.label)?)));
            known.max_by(|a, b| a.1.total_cmp(b.1)).map(|(votes, _)| votes)
        }
    };
    let all: usize = row.votes.iter().map(|votes| votes.count).sum();
    Answer {
        // A class keeps its type, so that a column of numbers stays one.
        label: winner
            .map(|votes| class_of(&votes.label).cloned().unwrap_or(Label::Text(votes.label.clone()))),
        source: Some(if winner.is_some() { AnswerSource::People } else { AnswerSource::Tie }),
        confidence: Some(leading[0].count as f32 / all as f32),
        evidence: winner.map(|votes| votes.evidence(&row.text)).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::text::Span;

    use super::*;

    fn shown(votes: &[(&str, [usize; 2])], chances: &[(&str, f32)]) -> String {
        let votes = votes.iter().map(|&(label, [start, end])| (label.into(), vec![Span::new(start, end)]));
        let row =
            SheetRow { text: "one two three".into(), votes: Votes::count(votes), ..SheetRow::default() };
        let prediction = Prediction {
            label: chances.first().map(|&(label, _)| label.into()),
            probabilities: chances.iter().map(|&(label, chance)| (label.into(), chance)).collect(),
            ..Prediction::default()
        };
        let classes: Vec<_> = chances.iter().map(|&(label, _)| Label::Text(label.into())).collect();
        let Answer { label, source, confidence, evidence } = answer(&row, &prediction, &classes);
        let label = label.map_or("-".into(), |label| label.to_string());
        format!("{label} {} {} {evidence:?}", source.unwrap(), confidence.unwrap())
    }

    #[test]
    fn people_outvote_the_classifier_which_only_breaks_their_ties() {
        let chances = [("a", 0.5), ("b", 0.3), ("c", 0.2)];
        assert_eq!(shown(&[], &chances), "a model 0.5 []");
        let votes = [("a", [4, 7]), ("c", [8, 13]), ("c", [0, 3]), ("c", [0, 3])];
        assert_eq!(shown(&votes, &chances), r#"c people 0.75 ["one", "three"]"#);
        let tie = [("b", [0, 3]), ("c", [4, 7])];
        assert_eq!(shown(&tie, &chances), r#"b people 0.5 ["one"]"#);
        assert_eq!(shown(&tie, &[]), "- tie 0.5 []");
    }
}
