//! What a plan for `auto` adds, and the pretrained models that it reads with.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use r2a_shared::text::words;
use serde::Serialize;

use crate::classifier::Plan;
use crate::pretrained::{Encoder, EncoderCache};
use crate::progress::Progress;

/// The first knows topics and the second sentiment. The third knows topics better, and takes longer than both.
pub(super) const DEFAULT_MODELS: [&str; 3] = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "sentence-transformers/all-mpnet-base-v2",
];
/// On average. All three models then read a text in about the time that two take for a review.
const SHORT_WORDS: usize = 40;

/// The plan's own settings and schedule are the heads'.
#[derive(Clone, Debug, Serialize)]
pub struct Search {
    /// Each built-in candidate with highlights, and without.
    pub built_in: [[Plan; 2]; 2],
    /// If empty, the default models for the texts' length.
    pub pretrained: Vec<String>,
    pub seconds: Option<f64>,
}

impl Search {
    /// The models for these training texts. Without one of them the classifier would be weaker, so each must open.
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
            "--pretrained takes either models or \"none\", not both"
        );
        for name in self.pretrained.iter().filter(|name| !is_none(name)) {
            let encoder = encoder_cache.named(name, progress)?;
            if encoders.iter().all(|other| other.pin.name != encoder.pin.name) {
                encoders.push(encoder);
            }
        }
        if self.pretrained.is_empty() {
            for name in default_models(texts) {
                encoders.push(encoder_cache.named(name, progress).map_err(|cause| {
                    anyhow!(
                        "{cause:#}. auto needs it. To use the built-in methods alone, which are less accurate, \
                         give --pretrained none; for the console, start `r2a serve` with it"
                    )
                })?);
            }
        }
        Ok(encoders)
    }
}

fn default_models(texts: &[&str]) -> &'static [&'static str] {
    let is_short = texts.iter().flat_map(|text| words(text)).nth(SHORT_WORDS * texts.len()).is_none();
    &DEFAULT_MODELS[..if is_short { 3 } else { 2 }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_texts_that_are_short_on_average_get_the_large_model() {
        let count = |lengths: [usize; 2]| {
            let [first, second] = lengths.map(|words| "word ".repeat(words));
            default_models(&[&first, &second]).len()
        };
        assert_eq!([[5, 5], [5, 75], [5, 76], [300, 300]].map(count), [3, 3, 2, 2]);
    }
}
