//! A weight for each term and class: the model that the SVMs and the log-linear methods all make.

mod features;
mod solver;
mod svm;

use std::sync::Arc;

pub use features::{Features, Weighting};
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::text::Tokenizer;
pub(super) use svm::{RA_SVM, SVM};

use super::calibration::Calibration;
use super::{Model, ModelOutput, Text, normalized};
use crate::score::highest;

pub struct LinearModel {
    pub features: Arc<Features>,
    /// `[features, classes]`. Each row sums to zero.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

impl LinearModel {
    pub fn load(reader: &Reader, weighting: Weighting, classes: usize) -> Result<Self, ArchiveError> {
        let features = Features::read(reader, weighting)?;
        Ok(Self {
            weights: reader.floats("linear.weights", &[features.count(), classes])?,
            biases: reader.floats("linear.biases", &[classes])?,
            features: features.into(),
        })
    }

    fn row(&self, feature: u32) -> &[f32] {
        &self.weights[feature as usize * self.biases.len()..][..self.biases.len()]
    }
}

impl Model for LinearModel {
    /// A word's weight is its share of all that speaks for the chosen class.
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<ModelOutput> {
        let read = |text: &&Text| {
            let bag = self.features.bag(&text.terms);
            let mut logits = self.biases.clone();
            for (feature, value) in bag.vector() {
                logits.iter_mut().zip(self.row(feature)).for_each(|(logit, weight)| *logit += value * weight);
            }
            let logits = calibration.apply(&logits);
            let class = highest(&logits);
            let mut weights = vec![0.0; text.words.len()];
            for (feature, words, share) in bag.shares() {
                let support = (share * self.row(feature)[class]).max(0.0) / words.len() as f32;
                weights[words].iter_mut().for_each(|weight| *weight += support);
            }
            ModelOutput::new(logits, normalized(weights))
        };
        texts.iter().map(read).collect()
    }

    fn write(&self, writer: &mut Writer) {
        self.features.write(writer);
        writer.floats("linear.weights", &[self.features.count(), self.biases.len()], &self.weights);
        writer.floats("linear.biases", &[self.biases.len()], &self.biases);
    }

    fn tokenizer(&self) -> Option<&Tokenizer> {
        None
    }

    fn word_support(&self, text: &Text, class: usize) -> Option<Vec<f64>> {
        let weight = |term: &String| self.features.id(term).map_or(0.0, |id| self.row(id)[class].into());
        Some(text.terms.iter().map(weight).collect())
    }
}
