//! Fits every model's heads, with guesses for what people have not given: marks for the texts that have none,
//! and labels for unlabelled texts. The models guess together, so that each learns from the others.

use super::features::Features;
use super::regression::Regression;
use super::training_set::{Instance, TrainingSet};
use super::{Heads, Mix, evenly};
use crate::algebra::add_scaled;
use crate::classifier::Text;
use crate::classifier::calibration::softmax;
use crate::device::Capacity;
use crate::progress::Progress;
use crate::score::highest;

/// The share of a text's words that are marked by guess.
const GUESSED_SHARE: f32 = 0.1;
/// What guessed marks count for, beside people's. With more, self-training drifts to a long text's few strongest words.
const GUESSED_TRUST: f32 = 0.3;
/// In each round of self-training, the share of a class's unlabelled texts that are taken.
const ROUNDS: [f32; 2] = [0.5, 0.8];
const UNLABELLED_WEIGHT: f32 = 0.5;
/// In those, a word is marked if its score is this share of the highest.
const MARKED_SCORE: f32 = 0.7;
/// They are many, so fewer of each one's other words will do.
const UNMARKED_WORDS: usize = 8;

/// The heads for each of `models`.
pub fn fit_together<'a>(
    models: &[Features],
    mut set: TrainingSet<'a>,
    unlabelled: &[&'a Text],
    capacity: Capacity,
    progress: &dyn Progress,
) -> Vec<Heads> {
    let weights = set.expected_shares().map(|share| share / models.len() as f32);
    guess_marks(models, &mut set, capacity);
    let fit = |set: &TrainingSet| -> Vec<_> {
        models.iter().map(|features| Heads::fit(features, set, capacity, progress)).collect()
    };
    let mut heads = fit(&set);
    for share in ROUNDS.into_iter().filter(|_| !unlabelled.is_empty()) {
        let scores = |heads: &Heads| -> Vec<_> {
            heads.features.map(unlabelled, capacity, &|_, rows| heads.scores(&rows)).collect()
        };
        let all: Vec<_> = heads.iter().map(scores).collect();
        let mixed = |text: usize| Mix::of(all.iter().map(move |own| (weights, &own[text])));
        let scores: Vec<_> = (0..unlabelled.len()).map(mixed).collect();
        let mut enlarged = set.clone();
        enlarged.instances.extend(guess_labels(&set, unlabelled, &scores, share));
        let with_evidence = |(later, earlier): (Heads, Heads)| Heads { evidence: earlier.evidence, ..later };
        heads = fit(&enlarged).into_iter().zip(heads).map(with_evidence).collect();
    }
    heads
}

/// In each text that lacks marks, marks the words that speak most for its class to a head on all the words.
fn guess_marks(models: &[Features], set: &mut TrainingSet, capacity: Capacity) {
    let texts = &set.texts()[..set.for_words()];
    let lacks_marks = |instance: &Instance| instance.marks.is_none() && set.is_highlighted[instance.class];
    let lacking: Vec<_> = (0..texts.len()).filter(|&place| lacks_marks(&set.instances[place])).collect();
    if lacking.is_empty() {
        return;
    }
    let lacking_texts: Vec<_> = lacking.iter().map(|&place| texts[place]).collect();
    let mut support: Vec<_> = lacking_texts.iter().map(|text| vec![0.0; text.words.len()]).collect();
    let weights = set.balanced_weights();
    for features in models {
        let (width, classes) = (features.width(), set.classes());
        let mut regression = Regression::new(width, classes);
        for (place, row) in features.map(texts, capacity, &|_, rows| evenly(&rows, width)).enumerate() {
            regression.add(&row, Some(set.instances[place].class), weights[place]);
        }
        let head = regression.solve();
        let for_own_class = |text: usize, rows: Vec<f32>| -> Vec<_> {
            let class = set.instances[lacking[text]].class;
            head.apply(&rows).chunks(classes).map(|word| word[class]).collect()
        };
        for (sums, own) in support.iter_mut().zip(features.map(&lacking_texts, capacity, &for_own_class)) {
            add_scaled(sums, 1.0, &own);
        }
    }
    let has_highlights = set.instances.iter().any(|instance| instance.marks.is_some());
    for (place, support) in lacking.into_iter().zip(support) {
        let mut sorted = support.clone();
        sorted.sort_by(|a, b| b.total_cmp(a));
        let least = sorted[(GUESSED_SHARE * (sorted.len() - 1) as f32) as usize];
        let instance = &mut set.instances[place];
        instance.marks = Some(support.iter().map(|&score| score >= least).collect());
        instance.trust = if has_highlights { GUESSED_TRUST } else { 1.0 };
    }
}

/// For each class, the surest of the texts that are predicted to have it. It takes `share` of those, or of as many as the
/// labelled texts lead it to expect, if that is fewer. No text is moved to fill a class, which may be rarer than among those.
fn guess_labels<'a>(set: &TrainingSet, texts: &[&'a Text], scores: &[Mix], share: f32) -> Vec<Instance<'a>> {
    let weights = set.class_weights();
    let mut predicted = vec![Vec::new(); set.classes()];
    for (text, own) in scores.iter().enumerate() {
        let class = highest(&own.logits);
        predicted[class].push((softmax(&own.logits)[class], text));
    }
    let mut instances = Vec::new();
    for (class, mut own) in predicted.into_iter().enumerate() {
        let expected = texts.len() as f32 * weights[class] / weights.iter().sum::<f32>();
        own.sort_by(|a, b| b.0.total_cmp(&a.0));
        own.truncate((share * expected.min(own.len() as f32)).round() as usize);
        instances.extend(own.into_iter().map(|(_, text)| {
            let words = scores[text].of_class(class);
            let most = words.clone().fold(f32::MIN, f32::max);
            let marks = set.is_highlighted[class]
                .then(|| words.map(|score| score >= most.min(MARKED_SCORE * most)).collect());
            Instance {
                weight: UNLABELLED_WEIGHT,
                trust: GUESSED_TRUST,
                unmarked_words: UNMARKED_WORDS,
                ..Instance::new(texts[text], class, marks)
            }
        }));
    }
    instances
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classifier::Example;

    #[test]
    fn a_class_gets_no_more_texts_than_are_predicted_or_expected() {
        let examples = [("[a] b", 0), ("c d", 1)].map(|(text, class)| Example::marked_up(text, class));
        let set = TrainingSet::new(&examples.each_ref(), &[], 2);
        let texts = [&examples[0].text; 20];
        // The first four are predicted to have class 0, the first most surely.
        let scores =
            |text: usize| Mix { logits: vec![3.5 - text as f32, 0.0], words: vec![0.2, 0.0, 0.6, 0.0] };
        let guessed = guess_labels(&set, &texts, &(0..20).map(scores).collect::<Vec<_>>(), 0.5);
        let found: Vec<_> = guessed.into_iter().map(|instance| (instance.class, instance.marks)).collect();
        assert_eq!(found, [vec![(0, Some(vec![false, true])); 2], vec![(1, None); 5]].concat());
    }
}
