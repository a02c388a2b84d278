//! Regressions on one pretrained model's word vectors. The first learns which words are marked, and for which class.
//! From them come two candidates: one classifies a text by the words that would be marked, and the other by them all.

mod features;
mod guessing;
mod regression;
mod scores;
mod training_set;

use std::sync::Arc;

use features::pooled;
pub use features::{Features, first_within};
pub use guessing::fit_together;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use regression::{Linear, Regression};
pub use scores::{Mix, Scores};
pub use training_set::TrainingSet;

use crate::classifier::Text;
use crate::classifier::calibration::log_softmax;
use crate::classifier::dev::Logits;
use crate::device::Capacity;
use crate::pretrained::{Encoder, Purpose};
use crate::progress::Progress;

/// Turns a word's score, which aims at 0 or 1, into log-odds.
const SHARPNESS: f32 = 10.0;
/// Does the same for a text's score.
const TEXT_SCALE: f32 = 12.0;
/// With more, a logistic head on all the words tells them apart better than a ridge.
const MANY_CLASSES: usize = 10;
/// A pass over more texts is long enough to report on.
const MANY_TEXTS: usize = 2_000;

pub struct Heads {
    features: Features,
    /// For each class, whether a word would be marked for it.
    words: Linear,
    /// The same before any self-training, whose own marks are less like people's.
    evidence: Linear,
    likely: Linear,
    mean: Linear,
    /// As in a [`TrainingSet`].
    pub is_highlighted: Vec<bool>,
}

/// The chance that each word would be marked, for any class.
fn relevance(scores: &[f32], classes: usize) -> impl ExactSizeIterator<Item = f32> {
    scores.chunks(classes).map(|word| (1.0 + (SHARPNESS * (0.5 - word.iter().sum::<f32>())).exp()).recip())
}

fn evenly(rows: &[f32], width: usize) -> Vec<f32> {
    pooled(rows, std::iter::repeat_n(1.0, rows.len() / width))
}

fn fit_word_head(features: &Features, set: &TrainingSet, weights: &[f32], capacity: Capacity) -> Linear {
    let width = features.width();
    let texts = &set.texts()[..set.for_words()];
    let chosen = |place: usize, rows: Vec<f32>| {
        let words = set.instances[place].words().into_iter();
        words.map(|word| (rows[word.0 * width..][..width].to_vec(), word)).collect::<Vec<_>>()
    };
    let mut regression = Regression::new(width, set.classes());
    for ((words, instance), weight) in features.map(texts, capacity, &chosen).zip(&set.instances).zip(weights)
    {
        for (row, (_, is_marked, own)) in words {
            regression.add(&row, is_marked.then_some(instance.class), weight * own);
        }
    }
    regression.solve()
}

impl Heads {
    /// Each text of a highlighted class that the word head learns from must have marks.
    fn fit(features: &Features, set: &TrainingSet, capacity: Capacity, progress: &dyn Progress) -> Self {
        let (width, classes) = (features.width(), set.classes());
        let weights = set.balanced_weights();
        let words = fit_word_head(features, set, &weights, capacity);
        // Each highlight is an extra row only if every class has some. Otherwise short texts would lean to the highlighted classes.
        let learns_highlights = !set.is_highlighted.contains(&false);
        let summaries = |place: usize, rows: Vec<f32>| {
            let scores = words.apply(&rows);
            let marks = set.instances[place].marks.as_ref().filter(|_| learns_highlights);
            let highlight = marks.map(|marks| pooled(&rows, marks.iter().map(|&mark| f32::from(mark))));
            (pooled(&rows, relevance(&scores, classes)), evenly(&rows, width), highlight)
        };
        let texts = set.texts();
        let progress = (texts.len() > MANY_TEXTS).then_some(progress);
        progress.inspect(|progress| {
            progress.begin(&format!("Fitting heads on {}", features.encoder.pin.name), Some(texts.len()));
        });
        let [mut likely, mut mean] = [(); 2].map(|()| Regression::new(width, classes));
        for (place, (of_likely, of_all, highlight)) in features.map(&texts, capacity, &summaries).enumerate()
        {
            let (instance, weight) = (&set.instances[place], weights[place]);
            let class = Some(instance.class);
            likely.add(&of_likely, class, weight);
            highlight.iter().for_each(|row| likely.add(row, class, weight * instance.trust));
            mean.add(&of_all, class, weight);
            progress.inspect(|progress| progress.reached(place + 1));
        }
        let (likely, mean) = rayon::join(
            || likely.solve(),
            || if classes > MANY_CLASSES { mean.solve_logistic(TEXT_SCALE) } else { mean.solve() },
        );
        Self {
            features: features.clone(),
            evidence: words.clone(),
            words,
            likely,
            mean,
            is_highlighted: set.is_highlighted.clone(),
        }
    }

    pub fn encoder(&self) -> &Encoder {
        &self.features.encoder
    }

    /// For one batch of texts, none of them empty. The words' scores are the evidence.
    pub fn predict(&self, texts: &[&Text]) -> Vec<Scores> {
        let with_evidence =
            |_, rows: Vec<f32>| Scores { words: self.evidence.apply(&rows), ..self.scores(&rows) };
        self.features.map_batch(texts, Purpose::Prediction, with_evidence)
    }

    /// Each candidate's, for any number of a fit's texts.
    pub fn logits(&self, texts: &[&Text], capacity: Capacity) -> [Logits; 2] {
        let both = |_, rows: Vec<f32>| <(_, _)>::from(self.scores(&rows).logits);
        self.features.map(texts, capacity, &both).collect::<(Logits, Logits)>().into()
    }

    fn scores(&self, rows: &[f32]) -> Scores {
        let words = self.words.apply(rows);
        let likely = self.likely.apply(&pooled(rows, relevance(&words, self.words.classes())));
        let by_marked =
            self.votes(&words).into_iter().zip(likely).map(|(vote, score)| (vote + TEXT_SCALE * score) / 2.0);
        let by_all =
            self.mean.apply(&evenly(rows, self.features.width())).into_iter().map(|score| TEXT_SCALE * score);
        Scores { logits: [by_marked.collect(), by_all.collect()], words }
    }

    /// Each highlighted class's soft maximum over the words, against those of the others. They say nothing of any other class.
    fn votes(&self, scores: &[f32]) -> Vec<f32> {
        let classes = self.words.classes();
        let highlighted: Vec<_> = (0..classes).filter(|&class| self.is_highlighted[class]).collect();
        let soft_maximum = |&class: &usize| {
            let own = || scores[class..].iter().step_by(classes).map(|score| SHARPNESS * score);
            let most = own().fold(f32::MIN, f32::max);
            f64::from(most + own().map(|score| (score - most).exp()).sum::<f32>().ln())
        };
        let mut votes = vec![0.0; classes];
        for (&class, log) in
            highlighted.iter().zip(log_softmax(highlighted.iter().map(soft_maximum).collect()))
        {
            votes[class] = log as f32 + (highlighted.len() as f32).ln();
        }
        votes
    }

    pub fn write(&self, writer: &mut Writer, place: usize) {
        let name = format!("heads.{place}");
        self.features.write(writer, &name);
        for (part, head) in [
            ("words", &self.words),
            ("evidence", &self.evidence),
            ("likely", &self.likely),
            ("mean", &self.mean),
        ] {
            head.write(writer, &format!("{name}.{part}"));
        }
        let flags: Vec<_> = self.is_highlighted.iter().map(|&flag| f32::from(flag)).collect();
        writer.floats(&format!("{name}.highlighted"), &[flags.len()], &flags);
    }

    pub fn load(
        reader: &Reader,
        place: usize,
        encoder: Arc<Encoder>,
        classes: usize,
    ) -> Result<Self, ArchiveError> {
        let name = format!("heads.{place}");
        let features = Features::load(reader, &name, encoder)?;
        let head = |part| Linear::load(reader, &format!("{name}.{part}"), features.width(), classes);
        let flags = reader.floats(&format!("{name}.highlighted"), &[classes])?;
        Ok(Self {
            words: head("words")?,
            evidence: head("evidence")?,
            likely: head("likely")?,
            mean: head("mean")?,
            is_highlighted: flags.into_iter().map(|flag| flag > 0.0).collect(),
            features,
        })
    }
}
