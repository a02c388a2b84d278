//! R2A's layers (Bao et al. 2018). Token-wise values are `[tokens, width]`, packed as in
//! [`crate::lstm`]. Attention is `[texts, tokens]`, and zero outside each row's own text.

mod attention;
mod batch;
mod classifier;
mod critic;
mod generator;
mod head;
mod language_model;
mod r2a;
mod random;

pub use attention::{Attention, cosine_distance, softmax_by_text};
pub use batch::{Batch, indices, matrix, values};
pub use classifier::{CLASSIFIER_KIND, CLASSIFIER_VERSION, ClassifierNetwork};
pub use critic::Critic;
pub use generator::{Generator, rationale_features};
pub use head::{Head, HeadOutput};
pub use language_model::LanguageModel;
pub use r2a::R2a;
pub use random::{Dropout, Init};

/// The encoder's units in each direction.
pub const ENCODER_UNITS: usize = 100;
const D_STATE: usize = 2 * ENCODER_UNITS;
pub const D_INVARIANT: usize = 100;
