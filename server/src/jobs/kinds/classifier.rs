//! Fits a classifier to the project's answers to each question, and cross-fits it on the random sample.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use futures_util::future::LocalBoxFuture;
use r2a_formats::{Label, QuestionRows, Row, fold};
use r2a_learn::classifier::Validation;
use r2a_learn::cross_fit::Task;
use r2a_learn::texts::TextSample;
use r2a_learn::{Classifier, ClassifierSet, Distilling, Method, QuestionClassifier, Runtime, Training};
use r2a_shared::api::{Evaluation, JobRequest, JobResult, Question, Verdict};

use super::Kind;
use super::learning::{Learning, definitions, unlabelled_for};
use super::pace::texts_a_second;
use crate::advice::explain;
use crate::jobs::admission::{Admission, MIN_TEXTS, enough_for_any, highlighted, require};
use crate::jobs::inputs::{Input, read_bundle, read_codebook, read_questions, read_sample, read_unlabelled};
use crate::jobs::{Order, file};

pub struct Job {
    pub learning: Learning,
    pub dev: Option<String>,
    pub seed: u32,
    pub distil: bool,
}

impl Job {
    fn dev_verdicts(&self, question: &Question, classifier: &QuestionClassifier) -> Vec<Verdict> {
        let on_dev = classifier
            .labelled_parts()
            .filter(|(_, part)| part.info.outcome.validation == Validation::DevFile);
        let own = |(label, part): (Option<&Label>, &Classifier)| {
            Some(Verdict {
                label: label.map(Label::to_string),
                dev: self.dev.clone(),
                ..verdict(question, part.info.evaluation.as_ref()?)
            })
        };
        on_dev.filter_map(own).collect()
    }
}

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            let method = self.learning.method()?;
            let own = admission.own_report().await?;
            enough_for_any(&own, MIN_TEXTS, "training")?;
            if let Some(plain) = method.without_rationales() {
                highlighted(
                    &own,
                    &format!("{method} needs highlights, and there are none; {plain} needs none"),
                )?;
            }
            let fewest = *Distilling::TEXTS.start() as u64;
            require(
                !self.distil || own.items >= fewest,
                &format!(
                    "distilling needs {fewest} texts, and the project has {}; a few thousand are best",
                    own.items
                ),
            )?;
            if let Some(dev) = &self.dev {
                enough_for_any(&admission.other_report(dev).await?, MIN_TEXTS, "a dev set")?;
            }
            Ok(JobRequest::Classifier {
                method: Some(method.to_string()),
                models: self.learning.models,
                dev: self.dev,
                seed: self.seed,
                distil: self.distil,
            })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        let most = if self.distil { *Distilling::TEXTS.end() } else { TextSample::TEXTS };
        [
            Input::Sample(self.learning.method().ok()),
            Input::Annotations,
            Input::Codebook,
            Input::Bundle,
            Input::Unlabelled { most },
        ]
        .into_iter()
        .chain(self.dev.clone().map(Input::Dev))
        .collect()
    }

    fn can_use_gpu(&self) -> bool {
        self.distil || self.learning.method().is_ok_and(Method::is_neural)
    }

    fn perform(&self, order: &Order, runtime: &Runtime) -> Result<JobResult> {
        let method = self.learning.method()?;
        let codebook = read_codebook()?;
        let dev = self.dev.as_ref().map(|_| read_questions(file::DEV, runtime)).transpose()?;
        let answered = read_questions(file::ANNOTATIONS, runtime)?;
        let bundle = &read_bundle(runtime)?;
        let training = Training {
            method,
            options: self.learning.options(order),
            bundle: Some(bundle),
            seed: self.seed.into(),
            ..Training::default()
        };
        let unlabelled = read_unlabelled()?;
        let is_alone = codebook.questions.len() == 1;
        let mut drawn = read_sample()?;
        let samples: Vec<_> = (0..codebook.questions.len()).map(|place| drawn.keys(place)).collect();
        let labels: Vec<_> = codebook.questions.iter().map(Question::label_names).collect();
        let definitions: Vec<_> = codebook.questions.iter().map(definitions).collect();
        let fits_once = is_alone && !codebook.questions[0].is_any_of() && samples[0].is_empty();
        let runtime = if fits_once { runtime } else { &runtime.remembering() };
        let mut fitted = Vec::new();
        let mut left_out = Vec::new();
        let mut on_dev = Vec::new();
        let mut places = Vec::new();
        let mut tasks = Vec::new();
        for (place, question) in codebook.questions.iter().enumerate() {
            let rows = answered.iter().find(|rows| rows.name == codebook.name_in_answers(place));
            let is_same = |dev: &&QuestionRows| {
                question.names().any(|name| Some(fold(name)) == dev.name.as_deref().map(fold))
            };
            let dev_rows = dev.as_deref().and_then(|dev| match dev {
                [only] if is_alone => Some(only),
                _ => dev.iter().find(is_same),
            });
            let training = Training {
                sample: Some(&samples[place]),
                unlabelled: unlabelled_for(question, &unlabelled[..unlabelled.len().min(TextSample::TEXTS)]),
                definitions: &definitions[place],
                ..training.clone()
            };
            let fit = || {
                let rows = rows.filter(|rows| is_alone || texts(&rows.rows) >= MIN_TEXTS);
                let rows = rows.with_context(|| format!("it has fewer than {MIN_TEXTS} annotated texts"))?;
                ensure!(dev.is_none() || dev_rows.is_some(), "the dev set has no answers to it");
                runtime.progress.begin(&format!("Fitting {method}"), None);
                rows.name.iter().for_each(|name| runtime.progress.note(&format!("Question: {name}")));
                QuestionClassifier::fit(rows, dev_rows, &training, runtime)
            };
            match fit() {
                Ok(mut classifier) => {
                    classifier.subject.only_if = question.only_if.clone();
                    // The dev figures are the teacher's, so a distilled classifier reports none.
                    if !self.distil {
                        on_dev.extend(self.dev_verdicts(question, &classifier));
                    }
                    fitted.push(classifier);
                    if let Some(train) = rows.filter(|_| !samples[place].is_empty()) {
                        places.push(place);
                        tasks.push(Task { train, dev: dev_rows, labels: &labels[place], training });
                    }
                }
                Err(fault) if is_alone => return Err(fault),
                // One question that is short of answers should not cost the others their classifiers.
                Err(fault) => {
                    left_out.push(format!("{:?} is not trained: {}", question.name, explain(&fault)))
                }
            }
        }
        ensure!(!fitted.is_empty(), "{}", left_out.join("; "));
        let count = fitted.len();
        let distilling = Distilling { texts: &unlabelled, bundle, steps: None, seed: self.seed.into() };
        // The folds' classifiers are distilled too, so that the figures are of what fills the sheet.
        // It is done in one go, in which the pretrained models read each text once.
        let mut finish = |mut folds: ClassifierSet| {
            if !self.distil {
                return Ok(folds);
            }
            folds.questions.append(&mut fitted);
            let mut all = folds.distil(distilling, runtime)?;
            fitted = all.questions.split_off(all.questions.len() - count);
            Ok(all)
        };
        if tasks.is_empty() {
            finish(ClassifierSet::new(Vec::new(), runtime))?;
        } else {
            drawn.cross_fit.predict(&codebook, &places, &tasks, &drawn.texts, runtime, finish)?;
            std::fs::write(file::CROSS_FIT, serde_json::to_vec(&drawn.cross_fit)?)?;
        }
        let classifier = ClassifierSet::new(fitted, runtime);
        classifier.save(file::OUT.as_ref())?;
        let on_sample = places.iter().filter_map(|&place| {
            let question = &codebook.questions[place];
            let evaluation =
                drawn.cross_fit.questions[place].evaluation(&drawn.answers[place], question.is_any_of());
            Some(verdict(question, &evaluation?))
        });
        let verdicts: Vec<_> = on_sample.chain(on_dev).collect();
        let annotations: HashSet<_> = answered
            .iter()
            .flat_map(|question| &question.rows)
            .map(|row| (&row.id, &row.annotator))
            .collect();
        let outcome = match &classifier.questions[..] {
            [only] if is_alone && only.subject.any_of.is_none() => Some(&only.parts[0].info.outcome),
            _ => None,
        };
        Ok(JobResult::Classifier {
            method: if self.distil { format!("{method}, distilled") } else { method.to_string() },
            annotations: annotations.len() as u64,
            setting: outcome.map(|outcome| outcome.setting.to_string()).unwrap_or_default(),
            // The candidates' scores are of whatever was annotated, and so are no figures about the project.
            explanation: outcome.map_or_else(|| models_of(&classifier), |outcome| outcome.explanation(false)),
            accuracy: outcome.and(verdicts.first()).map(|verdict| verdict.accuracy as f32),
            verdicts,
            left_out,
            agreement: classifier.agreement(),
            texts_a_second: texts_a_second(&unlabelled, runtime)?,
        })
    }
}

/// In the place of an explanation for each of several classifiers.
fn models_of(classifier: &ClassifierSet) -> Vec<String> {
    let names = classifier.pretrained();
    let heading = (!names.is_empty()).then(|| "It reads with these pretrained models:".to_owned());
    heading.into_iter().chain(names).collect()
}

fn verdict(question: &Question, evaluation: &Evaluation) -> Verdict {
    Verdict {
        question: question.name.clone(),
        label: None,
        dev: None,
        accuracy: evaluation.accuracy,
        headline: evaluation.headline.clone(),
        summary: evaluation.summary(),
    }
}

fn texts(rows: &[Row]) -> u64 {
    rows.iter().map(|row| &row.id).collect::<HashSet<_>>().len() as u64
}
