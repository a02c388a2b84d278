//! The default pretrained models, and which of them suit some texts.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use burn::tensor::Device;
use r2a_shared::text::{Tokenizer, words};

use crate::LearnError;
use crate::model_file::open_bundle;
use crate::pretrained::{Encoder, EncoderCache, Precision};
use crate::progress::Progress;

// Each is at a commit, so that a change on the hub cannot change what the same command fits.
pub const TOPICS: &str = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
pub const SENTIMENT: &str =
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english@714eb0fa89d2f80546fda750413ed43d93601a13";
/// It knows topics better, and takes longer than the two above together.
const LARGE: &str = "sentence-transformers/all-mpnet-base-v2@e8c3b32edf5434bc2275fc9bab85f82640a19130";
const MULTILINGUAL: &str =
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2@4328cf26390c98c5e3c738b4460a05b95f4911f5";
const SMALL_MULTILINGUAL: &str =
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42";

/// On average. All three English models then read a text in about the time that two take for a review.
const SHORT_WORDS: usize = 64;
/// The English models learn little of another language, and the multilingual one knows English too.
const FOREIGN_SHARE: f64 = 0.2;
/// A text with many of these is English, however rare its other words are.
const ENGLISH_WORDS: [&str; 8] = ["the", "and", "with", "that", "were", "this", "from", "which"];

/// Models that can be asked for by one name.
pub struct ModelSet {
    pub name: &'static str,
    /// What the console says of it.
    pub title: &'static str,
    pub models: &'static [&'static str],
}

impl ModelSet {
    /// A job's request stores their names.
    pub const ALL: [Self; 5] = [
        Self { name: "english", title: "English (800 MB)", models: &[TOPICS, SENTIMENT, LARGE] },
        Self {
            name: "english-small",
            title: "English, quicker and less accurate (90 MB)",
            models: &[TOPICS],
        },
        Self { name: "multilingual", title: "Any language (1.1 GB)", models: &[MULTILINGUAL] },
        Self {
            name: "multilingual-small",
            title: "Any language, quicker and less accurate (480 MB)",
            models: &[SMALL_MULTILINGUAL],
        },
        Self { name: "none", title: "None: nothing to download, and the least accurate", models: &["none"] },
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|set| set.name == name)
    }
}

fn is_foreign(text: &str) -> bool {
    static ENGLISH: LazyLock<Tokenizer> = LazyLock::new(|| {
        open_bundle(None, &Device::flex()).expect("the built-in bundle opens").0.lexicon.tokenizer
    });
    // Vietnamese without its accents has "the" and "that", and any language may quote a title.
    let english = words(text).filter(|word| ENGLISH_WORDS.contains(&word.text)).count();
    ENGLISH.is_unfamiliar(text) && 20 * english < words(text).count()
}

/// Whether too many of the texts are in another language for an English model.
pub fn are_foreign(texts: &[&str]) -> bool {
    texts.iter().filter(|text| is_foreign(text)).count() as f64 > FOREIGN_SHARE * texts.len() as f64
}

fn default_models(texts: &[&str]) -> &'static [&'static str] {
    if are_foreign(texts) {
        return &[MULTILINGUAL];
    }
    let is_short = texts.iter().flat_map(|text| words(text)).nth(SHORT_WORDS * texts.len()).is_none();
    if is_short { &[TOPICS, SENTIMENT, LARGE] } else { &[TOPICS, SENTIMENT] }
}

/// The models with these names, or else the default ones for these texts. Each must open, or what is learnt would be weaker.
pub fn open_encoders(
    names: &[String],
    precision: Precision,
    texts: &[&str],
    encoder_cache: &EncoderCache,
    progress: &dyn Progress,
) -> Result<Vec<Arc<Encoder>>> {
    let mut encoders = Vec::<Arc<Encoder>>::new();
    let is_none = |name: &String| name.eq_ignore_ascii_case("none");
    ensure!(names.len() == 1 || !names.iter().any(is_none), LearnError::NoneAmongModels);
    for name in names.iter().filter(|name| !is_none(name)) {
        let encoder = encoder_cache.named(name, precision, progress)?;
        if encoders.iter().all(|other| other.pin.name != encoder.pin.name) {
            encoders.push(encoder);
        }
    }
    if names.is_empty() {
        for name in default_models(texts) {
            encoders.push(
                encoder_cache.named(name, precision, progress).map_err(LearnError::DefaultModelMissing)?,
            );
        }
    }
    Ok(encoders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_models_suit_the_texts_language_and_length() {
        let count = |lengths: [usize; 2]| {
            let [first, second] = lengths.map(|words| "word ".repeat(words));
            default_models(&[&first, &second]).len()
        };
        assert_eq!([[5, 5], [5, 123], [5, 124], [300, 300]].map(count), [3, 3, 2, 2]);
        let medical = "Neutropenia and thrombocytopenia followed ciprofloxacin with methotrexate.";
        assert_eq!(default_models(&[medical]).len(), 3);
        let own = "The room was clean and the staff were kind.";
        for other in [
            "La habitación estaba limpia y el personal fue muy amable.",
            "Das Zimmer war sauber und das Personal sehr freundlich.",
            "Phòng sạch sẽ và nhân viên rất thân thiện.",
            "房间很干净，员工很友好。",
            "Номер был чистым, а персонал вежливым.",
        ] {
            assert_eq!(default_models(&[own, own, own, other]), [MULTILINGUAL], "{other}");
            assert_eq!(default_models(&[own, own, own, own, own, other]).len(), 3, "{other}");
        }
    }
}
