//! `trans`, `ra-trans`, `r2a` and `oracle`: R2A's encoder, fine-tuned under a new head whose
//! attention is drawn towards a target that the method chooses.

use anyhow::Result;
use burn::prelude::*;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::bundle::Bundle;
use r2a_shared::lexicon::Lexicon;
use r2a_shared::lstm::PackedBiLstm;
use r2a_shared::model::{Batch, ClassifierNetwork, Dropout, Head, cosine_distance, values};
use r2a_shared::text::Tokenizer;

use super::calibration::Calibration;
use super::definition::{Definition, Supervision};
use super::selection::select_network;
use super::setting::LAMBDA;
use super::{Example, Fit, Learner, Method, Model, ModelOutput, Stop, Text, Trainer};
use crate::Preset;
use crate::attend::{Highlighted, attend};
use crate::document::{Document, count_marks};
use crate::sampling::Batches;
use crate::score::{as_attention, label_loss};
use crate::supervised::{self, Trained};

pub(super) const TRANS: Definition = Definition {
    title: Some("labels alone"),
    is_neural: true,
    is_random: true,
    needs: Supervision::Labels,
    // With no lambda, the targets have no weight.
    grid: |_| &[],
    fit: |fit, train, dev| select_network(fit, &Transfer { fit, target: Target::Rationale }, train, dev),
    profiles: None,
    load: |reader, _, classes, device| Ok(Box::new(AttentionModel::load(reader, classes, device)?)),
};

pub(super) const RA_TRANS: Definition = Definition {
    title: Some("the highlight itself as attention"),
    needs: Supervision::Rationales { plain: Method::Trans },
    grid: |preset| match preset {
        Preset::Default => &[(LAMBDA, &[0.1, 1.0, 10.0])],
        Preset::Paper => &[(LAMBDA, &[100.0, 10.0, 1.0, 0.1, 0.01])],
    },
    ..TRANS
};

pub(super) const R2A: Definition = Definition {
    title: Some("learns from highlights"),
    fit: |fit, train, dev| select_network(fit, &Transfer { fit, target: Target::Generated }, train, dev),
    ..RA_TRANS
};

pub(super) const ORACLE: Definition = Definition {
    title: None,
    needs: Supervision::OracleAttention,
    fit: |fit, train, dev| select_network(fit, &Transfer { fit, target: Target::Oracle }, train, dev),
    ..RA_TRANS
};

struct Transfer<'a> {
    fit: Fit<'a>,
    target: Target,
}

/// What the attention is drawn towards.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Rationale,
    Generated,
    Oracle,
}

pub struct AttentionModel {
    pub(super) lexicon: Lexicon,
    pub(super) network: ClassifierNetwork,
}

impl Learner for Transfer<'_> {
    fn prepare<'a>(&'a self, train: &'a [&'a Example]) -> Result<Trainer<'a>> {
        let fit = self.fit;
        let documents: Vec<_> = train.iter().map(|example| example.document()).collect();
        let mut targets: Vec<_> = match self.target {
            Target::Generated => generated_attention(fit.bundle, &documents),
            Target::Oracle => train.iter().flat_map(|example| example.oracle.clone()).collect(),
            Target::Rationale => documents.iter().map(Document::rationale_weights).collect(),
        };
        // A target of zeros pulls nowhere.
        for (target, example) in targets.iter_mut().zip(train) {
            if self.target != Target::Oracle && !example.is_highlighted() {
                target.fill(0.0);
            }
        }
        let lessons: Vec<_> = documents.into_iter().zip(targets).collect();
        Ok(Box::new(move |setting, stop| {
            let encoder = fit.bundle.model.encoder.clone();
            let lambda = setting.get(&LAMBDA) as f32;
            fit.progress.begin(
                &format!("{} on {} rows, lambda {lambda}", fit.plan.method, train.len()),
                stop.schedule(fit).max_steps,
            );
            Ok(train_network(fit, encoder, &lessons, lambda, stop)?.map(|model| Box::new(model) as _))
        }))
    }
}

/// What R2A makes of each document's highlights, by piece.
pub fn generated_attention(bundle: &Bundle, documents: &[Document]) -> Vec<Vec<f32>> {
    let counts = count_marks(documents, &bundle.lexicon.tokenizer);
    let texts = documents.iter().map(|document| Highlighted {
        ids: &document.ids,
        marks: document.marks_or_none(),
        frequencies: counts.frequencies(&document.ids),
    });
    attend(bundle, texts).collect()
}

/// Trains `encoder` and a new head on documents that each have an attention target.
pub(super) fn train_network(
    fit: Fit,
    encoder: PackedBiLstm,
    lessons: &[(Document, Vec<f32>)],
    lambda: f32,
    stop: Stop,
) -> Result<Trained<AttentionModel>> {
    let run = fit.run();
    let mut batches = Batches::new(run.seed, "classifier", lessons.len(), fit.plan.batch_size);
    let loss = |network: &ClassifierNetwork, step| {
        let mut dropout = Dropout::on(run.random("dropout", step));
        let (documents, targets): (Vec<_>, Vec<_>) =
            batches.pick(step, lessons).into_iter().map(|(document, target)| (document, target)).unzip();
        let prediction = network.forward(&run.batch(&documents, &mut dropout), &mut dropout);
        let loss = label_loss(prediction.logits, &documents);
        if lambda > 0.0 {
            loss + cosine_distance(prediction.attention, as_attention(&targets, run.device)) * lambda
        } else {
            loss
        }
    };
    let model = |network| AttentionModel { lexicon: run.lexicon.clone(), network };
    let evaluate = |network: &ClassifierNetwork| Some(stop.dev()?.score(&model(network.clone())));
    let network = ClassifierNetwork { encoder, head: Head::new(fit.classes.len(), &mut run.init("head")) };
    Ok(supervised::train(network, &stop.schedule(fit), run.progress, loss, evaluate)?.map(model))
}

impl AttentionModel {
    pub fn load(reader: &Reader, classes: usize, device: &Device) -> Result<Self, ArchiveError> {
        let (lexicon, network) = ClassifierNetwork::read(reader, classes, device)?;
        Ok(Self { lexicon, network })
    }

    /// Each text's logits, and its attention by piece.
    pub fn forward(&self, texts: &[&Text]) -> Vec<(Vec<f32>, Vec<f32>)> {
        let ids = texts.iter().map(|text| &text.pieces.ids[..]);
        let device = self.network.encoder.recurrent.device();
        let batch = Batch::new(ids, &self.lexicon, &mut Dropout::off(), &device);
        let prediction = self.network.forward(&batch, &mut Dropout::off());
        let logits = values(prediction.logits);
        let attention = values(prediction.attention.sum_dim(0));
        let by_text = logits.chunks(logits.len() / texts.len()).zip(batch.lengths.ranges());
        by_text.map(|(logits, text)| (logits.into(), attention[text].into())).collect()
    }
}

impl Model for AttentionModel {
    fn read(&self, texts: &[&Text], calibration: &Calibration) -> Vec<ModelOutput> {
        let output = |((logits, attention), text): ((Vec<_>, Vec<_>), &&Text)| {
            ModelOutput::new(calibration.apply(&logits), text.pieces.sum_by_word(&attention))
        };
        self.forward(texts).into_iter().zip(texts).map(output).collect()
    }

    fn write(&self, writer: &mut Writer) {
        self.lexicon.write(writer);
        writer.module("model", &self.network);
    }

    fn tokenizer(&self) -> Option<&Tokenizer> {
        Some(&self.lexicon.tokenizer)
    }
}
