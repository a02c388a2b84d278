//! What the model has learnt of each annotator: in figures, in words, and as highlights to expect.

use std::collections::BTreeMap;

use anyhow::Result;
use r2a_shared::model::Random;
use serde::{Deserialize, Serialize};

use super::chain::{Evidence, Style};
use crate::learn::sampling::folds;
use crate::learn::target::example::runs;
use crate::learn::target::{Example, Learner, Setting, Stop};

/// A word is strong evidence if it speaks for the label more than this share of all words do.
const STRONG: f64 = 0.99;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    pub texts: usize,
    pub marked_share: f64,
    /// The mean length of a highlight.
    pub span_words: f64,
    /// The odds of marking a word of strong evidence, over those of marking a neutral one.
    pub evidence_odds: f64,
    pub description: String,
    pub style: Style,
}

/// Each annotator's style, fitted afresh with the marks at full weight: at the small weight that suits
/// the classifier, the prior would flatten the style of someone with few texts.
///
/// Word weights that were fitted to a text's marks would make even random marks seem to follow the
/// evidence. So each half of the texts is read with the weights that the other half gives.
pub(in crate::learn::target) fn profiles(
    learner: &dyn Learner,
    setting: &Setting,
    train: &[&Example],
    random: &mut Random,
) -> Result<Vec<Profile>> {
    let fold_of = folds(train.iter().map(|example| (&example.key, example.class)), 2, random);
    let fold_of = fold_of.unwrap_or_else(|| vec![None; train.len()]);
    let (mut by_annotator, mut all) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for half in 0..2 {
        let part = |own| {
            train
                .iter()
                .zip(&fold_of)
                .filter(move |(_, fold)| (fold.unwrap_or(0) == half) == own)
                .map(|(&example, _)| example)
        };
        let others: Vec<_> = part(false).collect();
        let model = learner.prepare(&others)?(setting, Stop::After(0))?.model;
        for example in part(true) {
            if let Some((weights, marks)) =
                model.evidence(&example.text, example.class).zip(example.word_marks())
            {
                all.extend_from_slice(&weights);
                by_annotator.entry(&example.annotator).or_default().push((weights, marks));
            }
        }
    }
    all.sort_unstable_by(f64::total_cmp);
    let strong = Evidence::new(all.get((all.len() as f64 * STRONG) as usize).copied().unwrap_or(0.0));
    let profile = |(name, texts): (&String, Vec<(Vec<f64>, Vec<bool>)>)| {
        let texts: Vec<_> = texts.iter().map(|(weights, marks)| (evidence(weights), &marks[..])).collect();
        let style = Style::default().fitted(&texts, 1.0)?;
        let spans: Vec<_> = texts.iter().flat_map(|(_, marks)| runs(marks)).map(|run| run.len()).collect();
        let (marked, words) =
            (spans.iter().sum::<usize>() as f64, texts.iter().map(|(_, marks)| marks.len()).sum::<usize>());
        let profile = Profile {
            name: name.clone(),
            texts: texts.len(),
            marked_share: marked / words as f64,
            span_words: marked / spans.len().max(1) as f64,
            evidence_odds: style.emission(&strong).exp(),
            description: String::new(),
            style,
        };
        Ok(Profile { description: profile.describe(), ..profile })
    };
    by_annotator.into_iter().map(profile).collect()
}

fn evidence(weights: &[f64]) -> Vec<Evidence> {
    weights.iter().copied().map(Evidence::new).collect()
}

impl Profile {
    fn describe(&self) -> String {
        let amount = match self.marked_share {
            0.0 => return "Marks nothing.".into(),
            1.0 => return "Marks every word.".into(),
            ..0.08 => "sparingly",
            ..0.25 => "moderately",
            _ => "generously",
        };
        let length = match self.span_words {
            ..3.0 => "short",
            ..10.0 => "phrase-long",
            _ => "sentence-long",
        };
        let closeness = match self.evidence_odds {
            ..1.2 => "do not follow the evidence",
            ..3.0 => "follow the evidence loosely",
            _ => "follow the evidence closely",
        };
        format!(
            "Marks {amount} ({:.0}% of the words), in {length} spans ({:.1} words on average). The marks {closeness}: \
             a word that speaks strongly for the label has {:.1} times the odds of a neutral one.",
            100.0 * self.marked_share,
            self.span_words,
            self.evidence_odds
        )
    }

    /// Each word's probability of being marked, given the words' `weights` for the label, and a
    /// guess at the marks: as many of the likeliest words as are expected. The likeliest tagging
    /// as a whole would be no guess, for it is nearly always empty.
    pub fn expect(&self, weights: &[f64]) -> (Vec<f64>, Vec<bool>) {
        let chances = self.style.expect(&evidence(weights)).marked;
        let mut order: Vec<_> = (0..chances.len()).collect();
        order.sort_by(|&a, &b| chances[b].total_cmp(&chances[a]));
        let mut marks = vec![false; chances.len()];
        order
            .into_iter()
            .take(chances.iter().sum::<f64>().round() as usize)
            .for_each(|word| marks[word] = true);
        (chances, marks)
    }

    /// The log-probability that this annotator would make these marks.
    pub fn log_likelihood(&self, weights: &[f64], marks: &[bool]) -> f64 {
        self.style.likelihood(&evidence(weights), marks).value
    }
}
