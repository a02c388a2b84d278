//! A fitted classifier: its file, and its predictions.

use std::path::Path;

use anyhow::Context;
use r2a_formats::{Label, Place, Row};
use r2a_shared::api::{Evaluation, Prediction};
use r2a_shared::archive::{ArchiveError, Header, Reader, Writer};
use r2a_shared::model::{CLASSIFIER_KIND, CLASSIFIER_VERSION};
use r2a_shared::text::{MAX_PIECES, Span, TextError};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::annotator::Profile;
use super::auto::Stack;
use super::calibration::{Calibration, softmax};
use super::{Distillation, Method, Model, Outcome, Text};
use crate::Runtime;
use crate::attend::skipping_empty;
use crate::device::Capacity;
use crate::sampling::inference_batches;
use crate::score::highest;

/// A fitted classifier, of any method. It holds its own vocabulary, so it needs no bundle.
pub struct Classifier {
    pub info: ClassifierInfo,
    pub(super) model: Box<dyn Model>,
    pub(super) capacity: Capacity,
}

/// How a classifier was made, and what it predicts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassifierInfo {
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distilled: Option<Distillation>,
    /// On the texts of the outcome's `dev`. Its file does not keep this.
    #[serde(skip)]
    pub evaluation: Option<Evaluation>,
}

/// The header of any format.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    info: ClassifierInfo,
    /// Format 1's only setting.
    lambda: Option<f64>,
}

impl Header for ClassifierInfo {
    const KIND: &str = CLASSIFIER_KIND;
    const VERSION: u32 = CLASSIFIER_VERSION;
}

impl Header for Stored {
    const KIND: &str = ClassifierInfo::KIND;
    const VERSION: u32 = ClassifierInfo::VERSION;
}

/// What a classifier makes of one text.
pub struct Classification {
    pub class: usize,
    /// In the order of [`ClassifierInfo::classes`].
    pub probabilities: Vec<f32>,
    /// By word, summing to 1.
    pub weights: Vec<f32>,
    /// What a person would have highlighted for `class`.
    pub evidence: Vec<Span>,
}

impl Classifier {
    /// Replaces the file whole, or not at all.
    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        r2a_files::write_whole(path, &self.to_bytes())
    }

    /// Opens a file of any format version. One that `auto` made may first download its pretrained models.
    pub fn load(path: &Path, runtime: &Runtime) -> anyhow::Result<Self> {
        Self::from_bytes(&r2a_files::read(path)?, runtime)
            .with_context(|| format!("cannot use {}", path.display()))
    }

    /// A prediction for each text. An empty text has no label.
    pub fn predict(&self, texts: &[impl AsRef<str>]) -> anyhow::Result<Vec<Prediction>> {
        let place = |number| Place { file: Path::new("texts").into(), unit: "entry", number };
        let rows: Vec<_> = texts
            .iter()
            .zip(1..)
            .map(|(text, number)| Row::new(&place(number), text.as_ref().into()))
            .collect();
        self.predict_rows(&rows)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.model.write(&mut writer);
        writer.finish(&ClassifierInfo {
            annotators: Profile::without_names(&self.info.annotators),
            ..self.info.clone()
        })
    }

    /// [`load`](Self::load), from memory.
    pub fn from_bytes(bytes: &[u8], runtime: &Runtime) -> anyhow::Result<Self> {
        let Runtime { encoder_cache, progress, compute } = runtime;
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
            Some(choice) => Box::new(Stack::load(&reader, choice, classes, encoder_cache, *progress)?),
            None => (info.method.definition().load)(
                &reader,
                &info.outcome.setting,
                classes,
                &encoder_cache.device,
            )?,
        };
        Ok(Self { info, model, capacity: compute.capacity })
    }

    /// A row's text, as this classifier reads it.
    pub fn text_of(&self, row: &Row) -> anyhow::Result<Text> {
        let text = Text::new(row, self.model.tokenizer())?;
        // A pretrained model has at least one piece for each word.
        if self.info.method.is_neural() && text.words.len() > MAX_PIECES {
            return Err(TextError::TooManyPieces).with_context(|| row.place.clone());
        }
        Ok(text)
    }

    /// A classification for each text of one batch, or `None` for an empty one.
    fn predict_batch(&self, texts: &[&Text]) -> Vec<Option<Classification>> {
        let calibration =
            self.info.calibration.clone().unwrap_or(Calibration::identity(self.info.classes.len()));
        let outputs = skipping_empty(
            texts,
            |text| text.words.is_empty(),
            |texts| self.model.read(&texts, &calibration),
        );
        let classification = |text: &Text, output: super::ModelOutput| {
            let class = highest(&output.logits);
            let is_quoted = output.has_evidence
                && self.info.distilled.iter().all(|own| own.has_evidence(&self.info.classes[class]));
            Classification {
                class,
                probabilities: softmax(&output.logits),
                evidence: if is_quoted { text.evidence(&output.weights) } else { Vec::new() },
                weights: output.weights,
            }
        };
        texts.iter().zip(outputs).map(|(text, output)| Some(classification(text, output?))).collect()
    }

    /// The same for any number of texts that have been tokenised.
    pub fn predict_all<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a Text>,
    ) -> impl Iterator<Item = Option<Classification>> {
        self.capacity
            .map(inference_batches(texts, |text| text.size()), |batch| self.predict_batch(&batch))
            .flatten()
    }

    /// The rows' texts, as this classifier reads them.
    pub(super) fn texts_of(&self, rows: &[Row]) -> anyhow::Result<Vec<Text>> {
        // Collected first, so that the error reported is always the earliest.
        let texts: Vec<_> = rows.par_iter().map(|row| self.text_of(row)).collect();
        let texts = texts.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
        self.capacity.check(texts.iter().map(|text| text.pieces.ids.len()), 1)?;
        Ok(texts)
    }

    /// A prediction for each row, in the API's form.
    pub fn predict_rows(&self, rows: &[Row]) -> anyhow::Result<Vec<Prediction>> {
        let texts = self.texts_of(rows)?;
        let names: Vec<_> = self.info.classes.iter().map(Label::to_string).collect();
        let classifications = self.predict_all(&texts);
        let describe = |(text, classification): (&Text, Option<Classification>)| {
            classification.map_or_else(
                Prediction::default,
                |Classification { class, probabilities, weights, evidence }| Prediction {
                    label: Some(names[class].clone()),
                    probabilities: names.iter().cloned().zip(probabilities).collect(),
                    tokens: text.words.clone(),
                    attention: weights,
                    evidence,
                    ..Prediction::default()
                },
            )
        };
        Ok(texts.iter().zip(classifications).map(describe).collect())
    }

    /// How far each word speaks for `class`, if the classifier is a log-linear one.
    pub fn word_support(&self, text: &Text, class: usize) -> Option<Vec<f64>> {
        self.model.word_support(text, class)
    }
}
