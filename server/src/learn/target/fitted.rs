//! A fitted classifier: its file, and its predictions.

use burn::prelude::*;
use r2a_shared::api::Prediction;
use r2a_shared::archive::{ArchiveError, Header, Reader, Writer};
use r2a_shared::model::{CLASSIFIER_KIND, CLASSIFIER_VERSION};
use r2a_shared::text::Tokenizer;
use serde::{Deserialize, Serialize};

use super::annotator::Profile;
use super::auto::Stack;
use super::calibration::{Calibration, log_softmax};
use super::linear::Weighting;
use super::{Method, Model, Outcome, Setting, Text, attention, cnn, linear};
use crate::data::{Label, Row};
use crate::device::Capacity;
use crate::learn::attend::skipping_empty;
use crate::learn::progress::Progress;
use crate::learn::sampling::inference_batches;
use crate::learn::score::highest;
use crate::pretrained::Shelf;

/// It holds its own vocabulary, so it needs no bundle.
pub struct Fitted {
    pub info: FittedInfo,
    pub(super) model: Box<dyn Model>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FittedInfo {
    pub method: Method,
    pub classes: Vec<Label>,
    pub credits: Vec<String>,
    pub seed: u64,
    pub device: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Format 1 has none here, for it is folded into the last layer.
    pub calibration: Option<Calibration>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotators: Vec<Profile>,
}

/// The header of any format.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    info: FittedInfo,
    /// Format 1's only setting.
    lambda: Option<f64>,
}

impl Header for FittedInfo {
    const KIND: &str = CLASSIFIER_KIND;
    const VERSION: u32 = CLASSIFIER_VERSION;
}

impl Header for Stored {
    const KIND: &str = FittedInfo::KIND;
    const VERSION: u32 = FittedInfo::VERSION;
}

pub struct Verdict {
    pub class: usize,
    /// In the order of [`FittedInfo::classes`].
    pub probabilities: Vec<f32>,
    /// By word, summing to 1.
    pub weights: Vec<f32>,
}

pub(super) fn load_method(
    reader: &Reader,
    method: Method,
    setting: &Setting,
    classes: usize,
    device: &Device,
) -> Result<Box<dyn Model>, ArchiveError> {
    Ok(match method {
        Method::Auto => return Err(ArchiveError::damaged("auto", "is missing")),
        Method::RaCnn => Box::new(cnn::CnnModel::load(reader, classes, device)?),
        method if method.is_neural() => Box::new(attention::AttentionModel::load(reader, classes, device)?),
        _ => Box::new(linear::LinearModel::load(reader, Weighting::of(method, setting), classes)?),
    })
}

impl Fitted {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.model.write(&mut writer);
        writer.finish(&FittedInfo {
            annotators: Profile::without_names(&self.info.annotators),
            ..self.info.clone()
        })
    }

    pub fn from_bytes(bytes: &[u8], shelf: &Shelf, progress: &dyn Progress) -> anyhow::Result<Self> {
        let (reader, Stored { mut info, lambda }) = Reader::open(bytes)?;
        info.outcome.setting.0.extend(lambda.map(|lambda| ("lambda".into(), lambda)));
        let classes = info.classes.len();
        if classes < 2 {
            return Err(ArchiveError::damaged("classes", "lists fewer than two").into());
        }
        if !info.calibration.iter().all(|calibration| calibration.is_usable(classes)) {
            return Err(ArchiveError::damaged("calibration", "does not fit the classes").into());
        }
        let model = match &info.outcome.auto {
            Some(choice) => Box::new(Stack::load(&reader, choice, classes, shelf, progress)?),
            None => load_method(&reader, info.method, &info.outcome.setting, classes, &shelf.device)?,
        };
        Ok(Self { info, model })
    }

    /// What [`Text::new`] needs for this classifier.
    pub fn tokenizer(&self) -> Option<&Tokenizer> {
        self.model.tokenizer()
    }

    /// A verdict for each text of one batch, or `None` for an empty one.
    pub fn predict(&self, texts: &[&Text]) -> Vec<Option<Verdict>> {
        let calibration =
            self.info.calibration.clone().unwrap_or(Calibration::identity(self.info.classes.len()));
        let readings = skipping_empty(
            texts,
            |text| text.words.is_empty(),
            |texts| self.model.read(&texts, &calibration),
        );
        let verdict = |reading: super::Reading| Verdict {
            class: highest(&reading.logits),
            probabilities: log_softmax(reading.logits.iter().copied().map(f64::from).collect())
                .into_iter()
                .map(|log| log.exp() as f32)
                .collect(),
            weights: reading.weights,
        };
        readings.into_iter().map(|reading| reading.map(verdict)).collect()
    }

    /// The same for any number of texts.
    pub fn predict_all<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a Text>,
        capacity: Capacity,
    ) -> impl Iterator<Item = Option<Verdict>> {
        capacity.map(inference_batches(texts, |text| text.size()), |batch| self.predict(&batch)).flatten()
    }

    /// The same for rows, in the API's form.
    pub fn predict_rows(&self, rows: &[Row], capacity: Capacity) -> anyhow::Result<Vec<Prediction>> {
        let texts =
            rows.iter().map(|row| Text::new(row, self.tokenizer())).collect::<anyhow::Result<Vec<_>>>()?;
        capacity.check(texts.iter().map(|text| text.pieces.ids.len()), 1)?;
        let names: Vec<_> = self.info.classes.iter().map(Label::to_string).collect();
        let verdicts = self.predict_all(&texts, capacity);
        let describe = |(text, verdict): (&Text, Option<Verdict>)| {
            verdict.map_or_else(Prediction::default, |Verdict { class, probabilities, weights }| Prediction {
                label: Some(names[class].clone()),
                probabilities: names.iter().cloned().zip(probabilities).collect(),
                tokens: text.words.clone(),
                attention: weights,
            })
        };
        Ok(texts.iter().zip(verdicts).map(describe).collect())
    }

    /// How far each word speaks for `class`, if the classifier is a log-linear one.
    pub fn evidence(&self, text: &Text, class: usize) -> Option<Vec<f64>> {
        self.model.evidence(text, class)
    }
}
