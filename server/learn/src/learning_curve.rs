//! Are highlights paying off, and would more annotations help? A method with and without them, cross-validated at four sizes.

use anyhow::{Context, Result};
use r2a_formats::Row;
use r2a_shared::api::{CurvePoint, LearningCurve};
use r2a_shared::random::seeded;
use r2a_statistics::{cross_validated_accuracy, cross_validated_gain, mean};

use crate::classifier::{Classification, Example, classes_of};
use crate::progress::Silent;
use crate::sampling::{folds, grouped, split_off, stratified_order};
use crate::{Classifier, Runtime, Training};

const FOLDS: usize = 5;
/// Each size is half of the next, and the last is all of a fold's training texts.
const SIZES: usize = 4;
/// A sample of more, since the time grows with them and the answer is long clear.
const MAX_TEXTS: usize = 2_500;

/// All the annotations of one text. They are on one side of every split.
type Item<'a> = Vec<(&'a Example, &'a Row)>;

/// Fits 40 classifiers, of `training`'s method or its counterpart. If it has a random sample, they are scored on those texts alone.
pub fn measure(rows: &[Row], training: &Training, runtime: &Runtime) -> Result<LearningCurve> {
    let sample = training.sample;
    let [guided, plain] = training.method.with_and_without_rationales();
    let progress = runtime.progress;
    let silent = Runtime { progress: &Silent, ..runtime.remembering() };
    let classes = classes_of(rows, progress)?;
    let examples = Example::all(rows, &classes, None)?;
    let is_scored = |item: &Item| sample.is_none_or(|sample| sample.contains(&item[0].0.key));
    let (scored, others): (Vec<_>, Vec<_>) = by_text(&examples, rows).into_iter().partition(is_scored);
    let mut items = shuffled(&scored, 0, MAX_TEXTS);
    items.extend(shuffled(&others, 0, MAX_TEXTS - items.len()));
    let keyed = items.iter().map(|item| (&item[0].0.key, item[0].0.class));
    let fold_of =
        folds(keyed, FOLDS, &mut seeded(0, "curve folds", 0)).context("there are too few different texts")?;

    // For each size, method and fold, how much of each held-out text's labels it got right.
    let mut scores = vec![[Vec::new(), Vec::new()]; SIZES];
    let mut texts = [0; SIZES];
    progress.begin("Fitting with and without highlights", Some(FOLDS * SIZES * 2));
    for fold in 0..FOLDS {
        let (kept, mut held_out) = split_off(items.iter().cloned(), &fold_of, fold);
        held_out.retain(is_scored);
        // A class's only text is in no fold. Held out, it would have been a miss.
        let lone = items.iter().zip(&fold_of).filter(|(item, own)| own.is_none() && is_scored(item));
        let misses = lone.skip(fold).step_by(FOLDS).map(|_| 0.0);
        for size in 0..SIZES {
            let count = (kept.len() >> (SIZES - 1 - size)).max(classes.labels.len());
            let chosen = shuffled(&kept, fold + 1, count);
            texts[size] += chosen.len();
            let (examples, train): (Vec<_>, Vec<_>) =
                chosen.iter().flatten().map(|&(example, row)| (example, row.clone())).unzip();
            let unmarked: Vec<_> = train.iter().map(|row| Row { rationales: None, ..row.clone() }).collect();
            // With no highlight to learn from, the two are one.
            let has_highlights = examples.iter().any(|example| example.is_highlighted());
            let first = if has_highlights { (guided, &train) } else { (plain, &unmarked) };
            for (arm, (method, train)) in [first, (plain, &unmarked)].into_iter().enumerate() {
                let training = Training {
                    method,
                    classes: Some(&classes.labels),
                    seed: fold as u64,
                    skip_validation: true,
                    ..training.clone()
                };
                let fitted = Classifier::fit(train, &training, &silent)?;
                let unseen =
                    held_out.iter().map(|item| fitted.text_of(item[0].1)).collect::<Result<Vec<_>>>()?;
                let classifications = fitted.predict_all(&unseen);
                let score = |(item, classification): (&Item, Option<Classification>)| {
                    let class = classification.map(|classification| classification.class);
                    mean(item.iter().map(|(example, _)| f64::from(Some(example.class) == class)))
                };
                scores[size][arm]
                    .push(held_out.iter().zip(classifications).map(score).chain(misses.clone()).collect());
                progress.reached((fold * SIZES + size) * 2 + arm + 1);
            }
        }
    }
    let point = |(texts, [with, without]): (usize, &[Vec<Vec<f64>>; 2])| CurvePoint {
        texts: (texts as f64 / FOLDS as f64).round() as u64,
        with_highlights: cross_validated_accuracy(with),
        labels_only: cross_validated_accuracy(without),
    };
    let gain = |a: &[Vec<f64>], b: &[Vec<f64>]| {
        let differences = |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| a - b).collect();
        cross_validated_gain(&a.iter().zip(b).map(differences).collect::<Vec<_>>())
    };
    let [with, without] = &scores[SIZES - 1];
    Ok(LearningCurve {
        points: texts.into_iter().zip(&scores).map(point).collect(),
        highlight_gain: gain(with, without),
        doubling_gain: gain(with, &scores[SIZES - 2][0]),
        is_of_sample: sample.is_some(),
    })
}

fn by_text<'a>(examples: &'a [Example], rows: &'a [Row]) -> Vec<Item<'a>> {
    grouped(examples.iter().zip(rows), |(example, _)| &example.key)
}

/// The start of one stratified order, so that a smaller sample is part of each larger one.
fn shuffled<'a>(items: &[Item<'a>], draw: usize, count: usize) -> Vec<Item<'a>> {
    let order =
        stratified_order(items.iter().map(|item| item[0].0.class), &mut seeded(0, "curve order", draw));
    order.into_iter().take(count).map(|place| items[place].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_annotation_of_a_text_is_in_one_item_whatever_its_label() {
        let examples = [("[so] rude", 0), ("kind", 1), ("So [rude]", 1)]
            .map(|(text, class)| Example::marked_up(text, class));
        let classes = |item: &Item| item.iter().map(|(example, _)| example.class).collect::<Vec<_>>();
        let rows = examples.each_ref().map(|example| Row::labelled(&example.text.source, "any", &[]));
        assert_eq!(by_text(&examples, &rows).iter().map(classes).collect::<Vec<_>>(), [vec![0, 1], vec![1]]);
    }
}
