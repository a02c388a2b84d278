//! Are highlights paying off, and would more annotations help? `r2a` beside `trans`, cross-validated at four sizes.

use std::collections::HashMap;

use anyhow::{Context, Result};
use r2a_formats::Row;
use r2a_shared::api::{CurvePoint, Estimate, LearningCurve};
use r2a_shared::bundle::Bundle;
use r2a_shared::random::seeded;
use r2a_statistics::{Interval, mean};

use crate::classifier::{Example, Fit, FitOptions, Method, classes_of};
use crate::device::Compute;
use crate::pretrained::EncoderCache;
use crate::progress::{Progress, Silent};
use crate::sampling::{folds, split_off, stratified_order};

const FOLDS: usize = 5;
/// Each size is half of the next, and the last is all of a fold's training texts.
const SIZES: usize = 4;
/// A sample of more, since the time grows with them and the answer is long clear.
const MAX_TEXTS: usize = 2_500;

/// All the annotations of one text. They are on one side of every split.
type Item<'a> = Vec<&'a Example>;

pub fn measure(
    rows: &[Row],
    bundle: &Bundle,
    compute: &Compute,
    progress: &dyn Progress,
) -> Result<LearningCurve> {
    let classes = classes_of(rows, progress)?;
    let examples = Example::all(rows, &classes, Some(&bundle.lexicon.tokenizer))?;
    let items = shuffled(&by_text(&examples), 0, MAX_TEXTS);
    let keyed = items.iter().map(|item| (&item[0].key, item[0].class));
    let fold_of =
        folds(keyed, FOLDS, &mut seeded(0, "curve folds", 0)).context("there are too few different texts")?;

    // For each size and method, how much of each held-out text's labels it got right.
    let mut scores = vec![[Vec::new(), Vec::new()]; SIZES];
    let mut texts = [0; SIZES];
    progress.begin("Fitting with and without highlights", Some(FOLDS * SIZES * 2));
    for fold in 0..FOLDS {
        let (kept, held_out) = split_off(items.iter().cloned(), &fold_of, fold);
        for size in 0..SIZES {
            let count = (kept.len() >> (SIZES - 1 - size)).max(classes.labels.len());
            let chosen = shuffled(&kept, fold + 1, count);
            texts[size] += chosen.len();
            let train = chosen.concat();
            // With no highlight to learn from, the two are one.
            let guided = if train.iter().any(|example| example.is_highlighted()) {
                Method::R2a
            } else {
                Method::Trans
            };
            for (arm, method) in [guided, Method::Trans].into_iter().enumerate() {
                let plan = &FitOptions::default().plan(method, train.len())?.unchecked();
                let fit = Fit {
                    plan,
                    classes: &classes.labels,
                    bundle,
                    compute,
                    encoder_cache: &EncoderCache::new(&compute.device),
                    seed: fold as u64,
                    progress: &Silent,
                };
                let fitted = fit.fit(&train, None)?;
                let classifications = fitted.predict_all(held_out.iter().map(|item| &item[0].text));
                scores[size][arm].extend(held_out.iter().zip(classifications).map(
                    |(item, classification)| {
                        let class = classification.map(|classification| classification.class);
                        mean(item.iter().map(|example| f64::from(Some(example.class) == class)))
                    },
                ));
                progress.reached((fold * SIZES + size) * 2 + arm + 1);
            }
        }
    }
    let point = |(texts, [with, without]): (usize, &[Vec<f64>; 2])| CurvePoint {
        texts: (texts as f64 / FOLDS as f64).round() as u64,
        with_highlights: estimate(with),
        labels_only: estimate(without),
    };
    let gain = |a: &[f64], b: &[f64]| estimate(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>());
    let [with, without] = &scores[SIZES - 1];
    Ok(LearningCurve {
        points: texts.into_iter().zip(&scores).map(point).collect(),
        highlight_gain: gain(with, without),
        doubling_gain: gain(with, &scores[SIZES - 2][0]),
    })
}

fn by_text(examples: &[Example]) -> Vec<Item<'_>> {
    let (mut places, mut items) = (HashMap::new(), Vec::<Item>::new());
    for example in examples {
        let place = *places.entry(&example.key).or_insert(items.len());
        items.resize_with(places.len(), Vec::new);
        items[place].push(example);
    }
    items
}

/// The start of one stratified order, so that a smaller sample is part of each larger one.
fn shuffled<'a>(items: &[Item<'a>], draw: usize, count: usize) -> Vec<Item<'a>> {
    let order = stratified_order(items.iter().map(|item| item[0].class), &mut seeded(0, "curve order", draw));
    order.into_iter().take(count).map(|place| items[place].clone()).collect()
}

fn estimate(values: &[f64]) -> Estimate {
    let Interval { mean, low, high } = Interval::bootstrap(&[values]);
    Estimate { mean, low, high }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_annotation_of_a_text_is_in_one_item_whatever_its_label() {
        let examples = [("[so] rude", 0), ("kind", 1), ("So [rude]", 1)]
            .map(|(text, class)| Example::marked_up(text, class));
        let classes = |item: &Item| item.iter().map(|example| example.class).collect::<Vec<_>>();
        assert_eq!(by_text(&examples).iter().map(classes).collect::<Vec<_>>(), [vec![0, 1], vec![1]]);
    }
}
