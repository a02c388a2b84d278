//! The list of methods. The flags, the API, the console and `compare` all offer what is here.

use anyhow::{Result, ensure};
use r2a_shared::bundle::Bundle;
use r2a_shared::text::Tokenizer;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::definition::{Definition, Supervision};
use super::{annotator, attention, auto, cnn, linear};

macro_rules! methods {
    ($($(#[$attribute:meta])* $name:ident => $definition:path,)*) => {
        /// A way to fit a classifier. Its name is stored in the classifier's file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize, strum::Display, strum::VariantArray)]
        #[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum Method {
            $($(#[$attribute])* $name,)*
        }

        impl Method {
            pub(super) fn definition(self) -> &'static Definition {
                match self {
                    $(Self::$name => &$definition,)*
                }
            }
        }
    };
}

methods! {
    /// A mix of heads on pretrained models and an SVM, weighed on held-out rows
    #[default]
    Auto => auto::AUTO,
    /// A linear SVM on n-grams; labels alone
    Svm => linear::SVM,
    /// That SVM, made less sure of a text whose rationale is cut out
    RaSvm => linear::RA_SVM,
    /// Logistic regression on words; labels alone
    Loglinear => annotator::LOGLINEAR,
    /// That regression, with a model of how each annotator highlights
    AnnotatorCrf => annotator::ANNOTATOR_CRF,
    /// A convolutional network that weighs sentences by how much they look like rationales
    RaCnn => cnn::RA_CNN,
    /// R2A's encoder under a new attention head; labels alone
    Trans => attention::TRANS,
    /// That head's attention is drawn towards the rationale itself
    RaTrans => attention::RA_TRANS,
    /// That head's attention is drawn towards what R2A makes of the rationale
    R2a => attention::R2A,
    /// That head's attention is drawn towards the attention of a network trained on many labels
    Oracle => attention::ORACLE,
}

/// The method needs highlights, and the rows have none.
#[derive(Debug, thiserror::Error)]
#[error(
    "{method} needs rationales, and none of the {rows} training rows has a highlight; {plain} needs none"
)]
pub struct NoRationales {
    method: Method,
    plain: Method,
    rows: usize,
}

impl Method {
    /// What the console says of it, if a job can run it.
    pub fn title(self) -> Option<&'static str> {
        self.definition().title
    }

    /// Whether it reads a bundle's word pieces, and can use the GPU.
    pub fn is_neural(self) -> bool {
        self.definition().is_neural
    }

    /// Whether the seed matters even when the rows and the dev set are given.
    pub fn is_random(self) -> bool {
        self.definition().is_random
    }

    /// Whether it learns from [oracle attention](super::oracle).
    pub fn needs_oracle(self) -> bool {
        self.definition().needs == Supervision::OracleAttention
    }

    /// Whether it describes each annotator's style.
    pub fn models_annotators(self) -> bool {
        self.definition().profiles.is_some()
    }

    /// The networks read the bundle's pieces, and the other methods whole words.
    pub fn tokenizer(self, bundle: &Bundle) -> Option<&Tokenizer> {
        self.is_neural().then_some(&bundle.lexicon.tokenizer)
    }

    /// For a method that needs rationales, its counterpart that does not.
    pub fn without_rationales(self) -> Option<Self> {
        match self.definition().needs {
            Supervision::Rationales { plain } => Some(plain),
            Supervision::Labels | Supervision::OracleAttention => None,
        }
    }

    /// This method and its counterpart, the one that reads highlights first. `auto` is its own.
    pub fn with_and_without_rationales(self) -> [Self; 2] {
        let guided = Self::VARIANTS.iter().rev().find(|other| other.without_rationales() == Some(self));
        [guided.copied().unwrap_or(self), self.without_rationales().unwrap_or(self)]
    }

    /// Fails if the method has no rationale to learn from, and gives a note if some rows lack one.
    pub fn check_rationales(self, highlighted: usize, rows: usize) -> Result<Option<String>> {
        let Some(plain) = self.without_rationales() else { return Ok(None) };
        ensure!(highlighted > 0, NoRationales { method: self, plain, rows });
        let lacking = rows - highlighted;
        Ok((lacking > 0).then(|| {
            format!(
                "{lacking} of {rows} training rows have no highlight, and so give a label but no rationale"
            )
        }))
    }
}
