//! What a plan for `auto` adds, and the pretrained models that it reads with.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::models::default_models;
use crate::LearnError;
use crate::classifier::setting::{CONTRAST, COST, Grid, LAMBDA, MARGIN};
use crate::classifier::{Method, Plan};
use crate::pretrained::{Encoder, EncoderCache, Precision};
use crate::progress::Progress;

/// Each built-in candidate with highlights and without, and what is tried in the place of its whole grid.
pub const BUILT_IN: [[(Method, Grid); 2]; 2] = [
    [
        (Method::RaSvm, &[(COST, &[1.0]), (MARGIN, &[0.1, 1.0]), (CONTRAST, &[0.01, 1.0])]),
        (Method::Svm, &[(COST, &[1.0, 100.0])]),
    ],
    [(Method::R2a, &[(LAMBDA, &[1.0])]), (Method::Trans, &[])],
];

#[derive(Clone, Debug, Serialize)]
pub struct Search {
    /// The SVM and the network, each with highlights and without. The network is fitted only if no pretrained model is.
    pub built_in: [[Plan; 2]; 2],
    /// If empty, the default models for the texts' language and length.
    pub pretrained: Vec<String>,
    pub precision: Precision,
    pub seconds: Option<f64>,
}

impl Search {
    /// The models for these texts. Without one of them the classifier would be weaker, so each must open.
    pub fn encoders(
        &self,
        texts: &[&str],
        encoder_cache: &EncoderCache,
        progress: &dyn Progress,
    ) -> Result<Vec<Arc<Encoder>>> {
        let mut encoders = Vec::<Arc<Encoder>>::new();
        let is_none = |name: &String| name.eq_ignore_ascii_case("none");
        ensure!(
            self.pretrained.len() == 1 || !self.pretrained.iter().any(is_none),
            LearnError::NoneAmongModels
        );
        for name in self.pretrained.iter().filter(|name| !is_none(name)) {
            let encoder = encoder_cache.named(name, self.precision, progress)?;
            if encoders.iter().all(|other| other.pin.name != encoder.pin.name) {
                encoders.push(encoder);
            }
        }
        if self.pretrained.is_empty() {
            for name in default_models(texts) {
                encoders.push(
                    encoder_cache
                        .named(name, self.precision, progress)
                        .map_err(LearnError::DefaultModelMissing)?,
                );
            }
        }
        Ok(encoders)
    }
}
