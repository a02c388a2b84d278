//! Probabilities for texts from models whose fitting, choosing and calibrating did not see them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use r2a_formats::{Classes, Label, QuestionRows, Row};
use r2a_shared::api::Prediction;
use r2a_shared::random::seeded;
use rand::seq::SliceRandom;

use crate::classifier::NoRationales;
use crate::progress::Silent;
use crate::sampling::grouped;
use crate::{ClassifierSet, QuestionClassifier, Runtime, Training};

pub const FOLDS: usize = 5;
/// A prediction has a weight for each word, so only this many texts' are held.
const TEXTS_AT_ONCE: usize = 256;

/// One question to learn.
pub struct Task<'a> {
    pub train: &'a QuestionRows,
    pub dev: Option<&'a QuestionRows>,
    /// Those to give probabilities for.
    pub labels: &'a [String],
    pub training: Training<'a>,
}

/// What one fold makes of one task.
enum Fitted {
    /// Its place among all the classifiers.
    Classifier(usize),
    /// Each label's share of its rows, where those were too alike to learn from.
    Constant(Vec<f32>),
}

/// By task, text and label. Those of `texts` that a task has rows for are dealt into folds, and each is predicted by the
/// model of the other folds. Any other text gets the mean of the models, and all of them learn from any other row.
///
/// With a [remembering](Runtime::remembering) runtime, a pretrained model reads each text once.
/// The folds' models pass through `finish`, which may distil them, before they predict.
pub fn cross_fit(
    tasks: &[Task],
    texts: &[Row],
    runtime: &Runtime,
    finish: impl FnOnce(ClassifierSet) -> Result<ClassifierSet>,
) -> Result<Vec<Vec<Vec<f32>>>> {
    let silent = Runtime { progress: &Silent, ..runtime.clone() };
    let fold_of = deal(tasks, texts);
    let mut classifiers = Vec::new();
    let mut fitted = Vec::new();
    runtime
        .progress
        .begin("Fitting again without each fifth of the texts, for the figures", Some(tasks.len() * FOLDS));
    for task in tasks {
        for fold in 0..FOLDS {
            fitted.push(task.fit(
                |row| fold_of.get(&row.text_key()) != Some(&fold),
                &mut classifiers,
                &silent,
            )?);
            runtime.progress.reached(fitted.len());
        }
    }
    let places: Vec<_> = (0..classifiers.len()).collect();
    let classifiers = finish(ClassifierSet::new(classifiers, runtime))?;
    let mut all = vec![Vec::new(); tasks.len()];
    runtime.progress.begin("Predicting texts for the figures", Some(texts.len()));
    for texts in texts.chunks(TEXTS_AT_ONCE) {
        let predictions = classifiers.predict_rows(&places, texts)?;
        for ((task, folds), own) in tasks.iter().zip(fitted.chunks(FOLDS)).zip(&mut all) {
            let labels = task.label_places();
            for (text, row) in texts.iter().enumerate() {
                let unseen = fold_of.get(&row.text_key()).map_or(folds, |&fold| &folds[fold..=fold]);
                let mut means = vec![0.0; task.labels.len()];
                for fold in unseen {
                    let probabilities = match fold {
                        Fitted::Classifier(place) => {
                            by_place(&predictions[*place][text], &labels, means.len())
                        }
                        Fitted::Constant(shares) => shares.clone(),
                    };
                    means
                        .iter_mut()
                        .zip(probabilities)
                        .for_each(|(mean, own)| *mean += own / unseen.len() as f32);
                }
                own.push(means);
            }
        }
        runtime.progress.reached(all.first().map_or(0, Vec::len));
    }
    Ok(all)
}

/// Each annotated text's fold, by its key. It does not depend on the labels, and is the same for every task.
fn deal(tasks: &[Task], texts: &[Row]) -> HashMap<String, usize> {
    let rows = tasks
        .iter()
        .flat_map(|task| [Some(task.train), task.dev])
        .flatten()
        .flat_map(|question| &question.rows);
    let annotated: HashSet<_> = rows.map(Row::text_key).collect();
    let keys = grouped(texts, Row::text_key).into_iter().map(|copies| copies[0].text_key());
    let mut keys: Vec<_> = keys.filter(|key| annotated.contains(key)).collect();
    keys.shuffle(&mut seeded(tasks.first().map_or(0, |task| task.training.seed), "cross-fitting", 0));
    keys.into_iter().zip((0..FOLDS).cycle()).collect()
}

fn by_place(prediction: &Prediction, places: &HashMap<String, usize>, count: usize) -> Vec<f32> {
    let mut probabilities = vec![0.0; count];
    for (label, probability) in &prediction.probabilities {
        places.get(&Label::key_of(label)).inspect(|&&place| probabilities[place] = *probability);
    }
    probabilities
}

impl Task<'_> {
    fn label_places(&self) -> HashMap<String, usize> {
        self.labels.iter().map(|label| Label::key_of(label)).zip(0..).collect()
    }

    fn fit(
        &self,
        is_kept: impl Fn(&Row) -> bool,
        classifiers: &mut Vec<QuestionClassifier>,
        runtime: &Runtime,
    ) -> Result<Fitted> {
        let kept = |all: &QuestionRows| QuestionRows {
            name: all.name.clone(),
            is_any_of: all.is_any_of,
            rows: all.rows.iter().filter(|row| is_kept(row)).cloned().collect(),
        };
        let train = kept(self.train);
        if !QuestionClassifier::can_learn(&train) {
            let answers = if train.is_any_of { train.responses().len() } else { train.rows.len() };
            let share = |label: &String| {
                let label = Label::Text(label.clone());
                train.rows.iter().flat_map(|row| &row.label).filter(|own| own.is_same_class(&label)).count()
                    as f32
                    / answers.max(1) as f32
            };
            return Ok(Fitted::Constant(self.labels.iter().map(share).collect()));
        }
        let mut dev = self.dev.map(kept);
        if let Some(dev) = dev.as_mut().filter(|dev| !dev.is_any_of) {
            // A rare class may be all in this fold.
            let classes = Classes::of(train.rows.iter().flat_map(|row| &row.label));
            dev.rows.retain(|row| row.label.as_ref().is_some_and(|label| classes.index(label).is_some()));
        }
        let fit = |method| {
            QuestionClassifier::fit(
                &train,
                dev.as_ref(),
                &Training { method, ..self.training.clone() },
                runtime,
            )
        };
        classifiers.push(match (fit(self.training.method), self.training.method.without_rationales()) {
            // So may the only highlights.
            (Err(fault), Some(plain)) if fault.is::<NoRationales>() => fit(plain)?,
            (outcome, _) => outcome?,
        });
        Ok(Fitted::Classifier(classifiers.len() - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method;

    fn probabilities(rows: Vec<Row>, texts: &[Row]) -> Vec<Vec<f32>> {
        let train = QuestionRows { name: None, is_any_of: false, rows };
        let training = Training { method: Method::Svm, ..Training::default() };
        let task = Task { train: &train, dev: None, labels: &["No".into(), "yes".into()], training };
        cross_fit(&[task], texts, &Runtime::cpu(), Ok).unwrap().remove(0)
    }

    #[test]
    fn a_text_is_not_known_by_its_own_word_however_many_rows_it_has() {
        let row = |word: &str, label| Row::labelled(&format!("the {word}"), label, &[]);
        let texts: Vec<_> =
            (0..30).map(|text| row(&format!("word{text}"), ["no", "yes"][text % 2])).collect();
        let common = (0..8)
            .map(|text| row(&format!("{} {text}", ["awful", "superb"][text % 2]), ["no", "yes"][text % 2]));
        let rows = [texts.clone(), texts.clone(), common.collect()].concat();
        let found = probabilities(rows, &[texts, vec![row("superb", "")]].concat());
        let right = (0..30).filter(|&text| found[text][text % 2] > 0.5).count();
        assert!(right <= 18 && found[30][1] > 0.6, "{right}: {found:?}");
    }

    #[test]
    fn a_fold_that_is_left_with_one_class_predicts_that() {
        let rows: Vec<_> = (0..10)
            .map(|text| Row::labelled(&format!("word{text}"), if text == 0 { "yes" } else { "no" }, &[]))
            .collect();
        assert_eq!(probabilities(rows.clone(), &rows)[0], [1.0, 0.0]);
    }
}
