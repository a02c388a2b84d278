//! What the model has learnt of each annotator: in figures, in words, and as highlights to expect.

use std::collections::BTreeMap;

use anyhow::Result;
use r2a_formats::fold;
use r2a_shared::random::Random;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::chain::{Evidence, Style};
use super::minimize::Effort;
use crate::classifier::example::runs;
use crate::classifier::{Example, Learner, Model, Setting, Stop};
use crate::sampling::{folds, split_off};

/// A word is strong evidence if it speaks for the label more than this share of all words do.
const STRONG: f64 = 0.99;
/// By chance, two useless parameters gain this much log-likelihood one time in twenty.
const CHANCE_GAIN: f64 = 3.0;
const FEW_TEXTS: usize = 50;

/// How one annotator highlights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// Empty in a classifier's file, from format 4.
    pub name: String,
    /// There it stands for the name, so that only someone who knows the name can find its style.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name_hash: Option<String>,
    pub texts: usize,
    pub marked_share: f64,
    /// The mean length of a highlight.
    pub span_words: f64,
    /// The odds of marking a word of strong evidence, over those of marking a neutral one. `None`
    /// if the evidence explains the marks no better than it might by chance.
    pub evidence_odds: Option<f64>,
    pub description: String,
    /// It reads word weights in units of `strong_weight`, whose size the classifier's setting decides.
    pub style: Style,
    pub strong_weight: f64,
}

/// Each annotator's style, fitted afresh with the marks at full weight: at the small weight that suits
/// the classifier, the prior would flatten the style of someone with few texts.
///
/// Word weights that were fitted to a text's marks would make even random marks seem to follow the
/// evidence. So each half of the texts is read with the weights that the other half gives.
pub(in crate::classifier) fn profiles(
    learner: &dyn Learner,
    (model, setting): (&dyn Model, &Setting),
    train: &[&Example],
    random: &mut Random,
) -> Result<Vec<Profile>> {
    let fold_of = folds(train.iter().map(|example| (&example.key, example.class)), 2, random);
    let fold_of = fold_of.unwrap_or_else(|| vec![None; train.len()]);
    // Every annotation must be read, so a text in no fold joins the first.
    let half_of: Vec<_> = fold_of.into_iter().map(|fold| fold.or(Some(0))).collect();
    let mut by_annotator = BTreeMap::<_, Vec<_>>::new();
    for half in 0..2 {
        let (others, own) = split_off(train.iter().copied(), &half_of, half);
        let reader = learner.prepare(&others)?(setting, Stop::After(0))?.model;
        let unit = strong_weight(&*reader, &own);
        for example in own {
            if let Some((weights, marks)) =
                reader.word_support(&example.text, example.class).zip(example.word_marks())
            {
                by_annotator.entry(&example.annotator).or_default().push((evidence(&weights, unit), marks));
            }
        }
    }
    let unit = strong_weight(model, train);
    by_annotator.into_iter().map(|(name, texts)| Profile::fit(name, texts, unit)).collect()
}

fn hash_name(name: &str) -> String {
    hex::encode(&Sha256::digest(fold(name))[..16])
}

fn strong_weight(model: &dyn Model, examples: &[&Example]) -> f64 {
    let weights = examples.iter().flat_map(|example| model.word_support(&example.text, example.class));
    let mut weights: Vec<_> = weights.flatten().collect();
    weights.sort_unstable_by(f64::total_cmp);
    weights
        .get((weights.len() as f64 * STRONG) as usize)
        .copied()
        .filter(|&weight| weight > 1e-9)
        .unwrap_or(1.0)
}

fn evidence(weights: &[f64], unit: f64) -> Vec<Evidence> {
    weights.iter().map(|weight| Evidence::new(weight / unit)).collect()
}

impl Profile {
    fn fit(name: &str, texts: Vec<(Vec<Evidence>, Vec<bool>)>, strong_weight: f64) -> Result<Self> {
        let (evidence, marks): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
        let fitted = |evidence: Vec<Vec<Evidence>>| -> Result<_> {
            let texts: Vec<_> = evidence.into_iter().zip(marks.iter().map(Vec::as_slice)).collect();
            let style = Style::default().fitted(&texts, 1.0, Effort::FULL)?;
            Ok((
                style,
                texts.iter().map(|(evidence, marks)| style.likelihood(evidence, marks).value).sum::<f64>(),
            ))
        };
        let (_, blind) = fitted(marks.iter().map(|marks| vec![Evidence::new(0.0); marks.len()]).collect())?;
        let (style, sighted) = fitted(evidence)?;
        let spans: Vec<_> = marks.iter().flat_map(|marks| runs(marks)).map(|run| run.len()).collect();
        let marked = spans.iter().sum::<usize>() as f64;
        let profile = Self {
            name: name.into(),
            name_hash: None,
            texts: marks.len(),
            marked_share: marked / marks.iter().map(Vec::len).sum::<usize>() as f64,
            span_words: marked / spans.len().max(1) as f64,
            evidence_odds: (sighted - blind > CHANCE_GAIN).then(|| style.emission(&Evidence::new(1.0)).exp()),
            description: String::new(),
            style,
            strong_weight,
        };
        Ok(Self { description: profile.describe(), ..profile })
    }

    /// The profiles as a file holds them: with no name, and in an order that tells nothing of the names.
    pub fn without_names(profiles: &[Self]) -> Vec<Self> {
        let unnamed =
            |profile: &Self| Self { name: String::new(), name_hash: Some(profile.hash()), ..profile.clone() };
        let mut profiles: Vec<_> = profiles.iter().map(unnamed).collect();
        profiles.sort_by_key(Self::hash);
        profiles
    }

    /// In any letter case.
    pub fn is_of(&self, name: &str) -> bool {
        self.hash() == hash_name(name)
    }

    fn hash(&self) -> String {
        self.name_hash.clone().unwrap_or_else(|| hash_name(&self.name))
    }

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
            ..12.0 => "phrase-long",
            _ => "sentence-long",
        };
        let evidence = match self.evidence_odds {
            None if self.texts < FEW_TEXTS => {
                "There are too few texts to tell whether the marks follow the evidence.".into()
            }
            None => "There is no sign that the marks follow the evidence.".into(),
            Some(odds) => format!(
                "The marks {}: a word that speaks strongly for the label has {odds:.1} times the odds of a neutral one.",
                match odds {
                    ..1.1 => "hardly follow the evidence",
                    ..2.0 => "follow the evidence loosely",
                    _ => "follow the evidence closely",
                }
            ),
        };
        let share = 100.0 * self.marked_share;
        let words = self.span_words;
        format!(
            "Marks {amount} ({share:.0}% of the words), in {length} spans ({words:.1} words on average). {evidence}"
        )
    }

    /// Each word's probability of being marked, given the words' `weights` for the label, and a
    /// guess at the marks: as many of the likeliest words as are expected. The likeliest tagging
    /// as a whole would be no guess, for it is nearly always empty.
    pub fn expect(&self, weights: &[f64]) -> (Vec<f64>, Vec<bool>) {
        let chances = self.style.expect(&evidence(weights, self.strong_weight)).marked;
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
        self.style.likelihood(&evidence(weights, self.strong_weight), marks).value
    }
}
