//! A fitted classifier: its file, and its predictions.

use burn::prelude::*;
use burn::tensor::activation::softmax;
use r2a_shared::archive::{ArchiveError, Header, Reader, Writer};
use r2a_shared::lexicon::Lexicon;
use r2a_shared::lstm::PackedBiLstm;
use r2a_shared::model::{Batch, Classifier, Dropout, ENCODER_UNITS, Head, Init, values};
use serde::{Deserialize, Serialize};

use super::{Method, Outcome};
use crate::data::Label;
use crate::learn::attend::skipping_empty;

/// It holds its own lexicon, so it needs no bundle.
pub struct Fitted {
    pub info: FittedInfo,
    pub lexicon: Lexicon,
    pub model: Classifier,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FittedInfo {
    pub method: Method,
    pub classes: Vec<Label>,
    pub credits: Vec<String>,
    pub seed: u64,
    pub device: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Header for FittedInfo {
    const KIND: &str = "classifier";
    const VERSION: u32 = 1;
}

pub struct Verdict {
    /// In the order of [`FittedInfo::classes`].
    pub probabilities: Vec<f32>,
    /// By piece.
    pub attention: Vec<f32>,
}

impl Fitted {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.lexicon.write(&mut writer);
        writer.module("model", &self.model);
        writer.finish(&self.info)
    }

    pub fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self, ArchiveError> {
        let (reader, info) = Reader::open::<FittedInfo>(bytes)?;
        if info.classes.len() < 2 {
            return Err(ArchiveError::damaged("classes", "lists fewer than two"));
        }
        reader.floats("model.head.output.bias", &[info.classes.len()])?;
        let lexicon = Lexicon::read(&reader)?;
        let init = &mut Init::new(0, "blank", device);
        let encoder = PackedBiLstm::new(lexicon.width(), ENCODER_UNITS, init);
        let model =
            reader.module("model", Classifier { encoder, head: Head::new(info.classes.len(), init) })?;
        Ok(Self { info, lexicon, model })
    }

    /// A verdict for each text of one batch, or `None` for an empty one.
    pub fn predict(&self, texts: &[&[u32]]) -> Vec<Option<Verdict>> {
        skipping_empty(texts, |texts| {
            let device = self.model.encoder.recurrent.device();
            let batch = Batch::new(texts, &self.lexicon, &mut Dropout::off(), &device);
            let prediction = self.model.forward(&batch, &mut Dropout::off());
            let probabilities = values(softmax(prediction.logits, 1));
            let attention = values(prediction.attention.sum_dim(0));
            (probabilities.chunks(self.info.classes.len()).zip(batch.lengths.ranges()))
                .map(|(probabilities, text)| Verdict {
                    probabilities: probabilities.into(),
                    attention: attention[text].into(),
                })
                .collect()
        })
    }
}
