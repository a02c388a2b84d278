//! Text classifiers from a few labels and the highlights that explain them.
//!
//! ```
//! use r2a_formats::Row;
//! use r2a_learn::{Classifier, Method, Runtime, Training};
//! use r2a_shared::text::Span;
//!
//! let rows = [
//!     Row::labelled("rude staff", "negative", &[Span::new(0, 4)]),
//!     Row::labelled("a rude waiter", "negative", &[Span::new(2, 6)]),
//!     Row::labelled("kind staff", "positive", &[Span::new(0, 4)]),
//!     Row::labelled("a kind waiter", "positive", &[Span::new(2, 6)]),
//! ];
//! let runtime = Runtime::cpu();
//! let training = Training { method: Method::RaSvm, ..Training::default() };
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("staff.classifier");
//! Classifier::fit(&rows, &training, &runtime)?.save(&file)?;
//!
//! let predictions = Classifier::load(&file, &runtime)?.predict(&["so rude"])?;
//! assert_eq!(predictions[0].label.as_deref(), Some("negative"));
//! # anyhow::Ok(())
//! ```
//!
//! [`recipe`] trains R2A itself, [`tuning`] teaches it loose highlights, and [`attend`] runs it. [`active`] chooses the texts to annotate.
//! The other public modules serve the experiments
//! of `r2a compare`, which look inside the models.

pub mod active;
mod algebra;
pub mod attend;
mod average;
pub mod classifier;
pub mod cross_fit;
pub mod device;
pub mod doctor;
pub mod document;
pub mod download;
mod error;
pub mod learning_curve;
mod long_texts;
pub mod model_file;
mod optimizer;
mod pca;
mod pooling;
pub mod pretrained;
pub mod progress;
mod rationalizer;
pub mod recipe;
pub mod restaurants;
mod runtime;
pub mod sampling;
mod schedule;
mod score;
pub mod source;
mod supervised;
pub mod texts;
pub mod tuning;
pub mod vectors;

use burn::tensor::Device;
pub use classifier::{
    Classifier, ClassifierSet, Distilling, FitOptions, Method, QuestionClassifier, Training,
};
use device::{Capacity, Compute};
use document::Document;
pub use error::LearnError;
use progress::Progress;
use r2a_shared::lexicon::Lexicon;
use r2a_shared::model::{Batch, Dropout, Init};
use r2a_shared::random::{Random, seeded};
pub use runtime::Runtime;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What every stage of a run needs.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub lexicon: &'a Lexicon,
    pub device: &'a Device,
    pub capacity: Capacity,
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl<'a> Run<'a> {
    pub fn new(lexicon: &'a Lexicon, compute: &'a Compute, seed: u64, progress: &'a dyn Progress) -> Self {
        Self { lexicon, device: &compute.device, capacity: compute.capacity, seed, progress }
    }

    fn init(&self, purpose: &str) -> Init {
        Init::new(self.seed, purpose, self.device)
    }

    fn random(&self, purpose: &str, step: usize) -> Random {
        seeded(self.seed, purpose, step)
    }

    pub fn warn_of_unknown_words<'t>(&self, texts: impl Iterator<Item = &'t [u32]> + Clone) {
        let pieces = texts.flatten();
        let unknown = self.lexicon.tokenizer.unknown();
        let share = 100 * pieces.clone().filter(|&&id| id == unknown).count() / pieces.count().max(1);
        if share > 20 {
            self.progress.note(&format!(
                "warning: {share}% of the training words have no vector; do the vectors suit this language?"
            ));
        }
    }

    fn batch(&self, documents: &[&Document], dropout: &mut Dropout) -> Batch {
        Batch::new(documents.iter().map(|document| &document.ids[..]), self.lexicon, dropout, self.device)
    }
}

/// Which published or measured settings to start from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Settings that train in minutes on a laptop
    #[default]
    Default,
    /// The settings of Bao et al. (2018) and their code, which take far longer
    Paper,
}

/// A hash of all that decides a result, by which an interrupted run knows its own work.
pub fn fingerprint(inputs: &impl Serialize) -> String {
    let mut hash = Sha256::new();
    serde_json::to_writer(&mut hash, inputs).expect("the inputs are plain data");
    hex::encode(hash.finalize())
}
