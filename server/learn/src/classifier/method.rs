use anyhow::{Result, ensure};
use r2a_shared::bundle::Bundle;
use r2a_shared::text::Tokenizer;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    /// A mix of r2a, an SVM and attention on pretrained models, weighed on held-out rows
    #[default]
    Auto,
    /// A linear SVM on n-grams; labels alone
    Svm,
    /// That SVM, made less sure of a text whose rationale is cut out
    RaSvm,
    /// Logistic regression on words; labels alone
    Loglinear,
    /// That regression, with a model of how each annotator highlights
    AnnotatorCrf,
    /// A convolutional network that weighs sentences by how much they look like rationales
    RaCnn,
    /// R2A's encoder under a new attention head; labels alone
    Trans,
    /// That head's attention is drawn towards the rationale itself
    RaTrans,
    /// That head's attention is drawn towards what R2A makes of the rationale
    R2a,
    /// That head's attention is drawn towards the attention of a network trained on many labels
    Oracle,
}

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
    pub fn is_neural(self) -> bool {
        !matches!(self, Self::Svm | Self::RaSvm | Self::Loglinear | Self::AnnotatorCrf)
    }

    /// The networks read the bundle's pieces, and the other methods whole words.
    pub fn tokenizer(self, bundle: &Bundle) -> Option<&Tokenizer> {
        self.is_neural().then_some(&bundle.lexicon.tokenizer)
    }

    /// For a method that needs rationales, its counterpart that does not.
    pub fn without_rationales(self) -> Option<Self> {
        match self {
            Self::RaSvm => Some(Self::Svm),
            Self::AnnotatorCrf => Some(Self::Loglinear),
            Self::RaCnn | Self::RaTrans | Self::R2a => Some(Self::Trans),
            Self::Auto | Self::Svm | Self::Loglinear | Self::Trans | Self::Oracle => None,
        }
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
