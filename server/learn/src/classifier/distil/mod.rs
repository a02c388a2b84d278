//! Distillation: R2A's own network learns to give a slower classifier's probabilities and evidence.

mod agreement;
mod student;

use std::path::Path;

pub use agreement::Distillation;
use anyhow::{Result, ensure};
use r2a_formats::{Place, Row};
use r2a_shared::bundle::Bundle;
use rayon::prelude::*;

use super::calibration::Calibration;
use super::{
    Classification, Classifier, ClassifierInfo, ClassifierSet, Method, Outcome, QuestionClassifier, Setting,
    Text, Validation,
};
use crate::long_texts::piece_limit;
use crate::progress::Silent;
use crate::{Run, Runtime};

/// The most words that the teacher labels: about three minutes on two recent cores.
const MAX_WORDS: usize = 1_500_000;
const MAX_HELD_OUT: usize = 1_000;

/// How to distil.
#[derive(Clone, Copy)]
pub struct Distilling<'a> {
    /// Different texts like those to be predicted, in a random order. It takes as many of the first as it needs.
    pub texts: &'a [String],
    /// The network starts from its encoder, and reads its vocabulary.
    pub bundle: &'a Bundle,
    /// By default, a few passes over the texts.
    pub steps: Option<usize>,
    pub seed: u64,
}

impl Distilling<'_> {
    /// How many texts it can use.
    pub const TEXTS: std::ops::RangeInclusive<usize> = 100..=40_000;

    /// A text that the network cannot read, or that is far longer than the others, is left out.
    fn sample(&self) -> Result<Vec<(Row, Text)>> {
        let place = Place::line(Path::new("the unlabelled texts").into(), 1);
        let read = |text: &String| {
            let row = Row::new(&place, text.clone());
            let text = Text::new(&row, Some(&self.bundle.lexicon.tokenizer)).ok()?;
            (!text.words.is_empty()).then_some((row, text))
        };
        let mut words = 0;
        let has_room = |(taken, text): &(usize, &String)| {
            words += r2a_shared::text::words(text).count();
            words <= MAX_WORDS || taken < Self::TEXTS.start()
        };
        let count = self.texts.iter().enumerate().take(*Self::TEXTS.end()).take_while(has_room).count();
        let mut sample: Vec<_> = self.texts[..count].par_iter().filter_map(read).collect();
        ensure!(
            sample.len() >= *Self::TEXTS.start(),
            "distilling needs {} different texts, and there are {}; a few thousand are best",
            Self::TEXTS.start(),
            sample.len()
        );
        if let Some(limit) = piece_limit(sample.iter().map(|(_, text)| text.size()), &Silent) {
            sample.retain(|(_, text)| text.size() <= limit);
        }
        Ok(sample)
    }
}

impl ClassifierSet {
    /// The same questions, each part of which is now a network that needs no pretrained model.
    pub fn distil(self, distilling: Distilling, runtime: &Runtime) -> Result<Self> {
        ensure!(
            self.parts().all(|part| part.info.distilled.is_none()),
            "this classifier is distilled already; distil the one that it learnt from"
        );
        let (rows, texts): (Vec<_>, Vec<_>) = distilling.sample()?.into_iter().unzip();
        let run = Run::new(&distilling.bundle.lexicon, &runtime.compute, distilling.seed, runtime.progress);
        run.capacity.check(texts.iter().map(Text::size), student::BATCH_SIZE)?;
        run.warn_of_unknown_words(texts.iter().map(|text| &text.pieces.ids[..]));
        let mut answers = self.classify_by_part(&rows, runtime.progress)?.into_iter().zip(1..);
        let count = self.parts().count();
        let mut question = |QuestionClassifier { subject, parts }| {
            let part = |(teacher, (answers, number)): (Classifier, (Vec<_>, usize))| {
                let stage =
                    if count == 1 { "Distilling".into() } else { format!("Distilling, {number} of {count}") };
                teach(teacher.info, &texts, &answers, distilling, runtime, &stage)
            };
            Ok(QuestionClassifier {
                subject,
                parts: parts.into_iter().zip(&mut answers).map(part).collect::<Result<_>>()?,
            })
        };
        Ok(Self::apart(self.questions.into_iter().map(&mut question).collect::<Result<_>>()?))
    }

    /// For each distilled part, [how often it agrees with its teacher](Distillation::lines).
    pub fn agreement(&self) -> Vec<Vec<String>> {
        let mut all = Vec::new();
        for question in &self.questions {
            for (label, part) in question.labelled_parts() {
                let Some(mut lines) = part.info.distilled.as_ref().map(Distillation::lines) else { continue };
                let names =
                    question.subject.question.clone().into_iter().chain(label.map(ToString::to_string));
                lines[0].insert_str(0, &names.map(|name| format!("{name}: ")).collect::<String>());
                all.push(lines);
            }
        }
        all
    }
}

/// The first texts are held out, to measure the agreement. Nothing is chosen on them.
fn teach(
    teacher: ClassifierInfo,
    texts: &[Text],
    answers: &[Classification],
    distilling: Distilling,
    runtime: &Runtime,
    stage: &str,
) -> Result<Classifier> {
    let held_out = (texts.len() / 5).min(MAX_HELD_OUT);
    let examples: Vec<_> = texts.iter().zip(answers).skip(held_out).collect();
    let trained = student::train(&examples, distilling, runtime, stage)?;
    let mut student = Classifier {
        info: ClassifierInfo {
            method: Method::RaTrans,
            credits: distilling.bundle.info.credits(),
            seed: distilling.seed,
            device: runtime.compute.description.clone(),
            outcome: Outcome {
                setting: Setting::default(),
                steps: trained.steps,
                validation: Validation::None,
                dev: None,
                auto: None,
            },
            calibration: Some(Calibration::identity(teacher.classes.len())),
            classes: teacher.classes,
            annotators: Vec::new(),
            distilled: None,
            evaluation: None,
        },
        model: Box::new(trained.model),
        capacity: runtime.compute.capacity,
    };
    let own: Vec<_> = student.predict_all(&texts[..held_out]).flatten().map(|answer| answer.class).collect();
    let distillation = Distillation::measure(teacher.method, &student.info.classes, answers, &own);
    if let unlearnt @ [_, ..] = &distillation.unlearnt()[..] {
        runtime.progress.note(&format!(
            "warning: the distilled classifier misses most of the texts that its teacher labels {unlearnt:?}; it needs more texts like those"
        ));
    }
    student.info.distilled = Some(distillation);
    Ok(student)
}
