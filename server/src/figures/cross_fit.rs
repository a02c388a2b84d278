//! Each question's random sample, with the predictions for it. A training job stores this. People's answers are
//! not in it, so the figures follow later rulings and erasures.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use r2a_formats::{Place, Row};
use r2a_learn::cross_fit::{Task, cross_fit};
use r2a_learn::sampling::grouped;
use r2a_learn::{ClassifierSet, Runtime};
use r2a_shared::api::{Codebook, Evaluation, Question};
use r2a_statistics::{Case, evaluate, majority};
use serde::{Deserialize, Serialize};

use crate::report::Majority;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct CrossFit {
    format_version: u32,
    /// In the order that the codebook had.
    pub questions: Vec<QuestionSample>,
}

#[derive(Serialize, Deserialize)]
pub struct QuestionSample {
    pub question: String,
    pub labels: Vec<String>,
    /// Those of the texts that it speaks for.
    pub cohorts: BTreeSet<i64>,
    pub texts: Vec<SampledText>,
}

#[derive(Serialize, Deserialize)]
pub struct SampledText {
    pub position: i64,
    /// A removed text's position may be used again, but not with its cohort.
    pub cohort: i64,
    /// The position of the first text that equals it, but for letter case and spacing.
    pub same_as: i64,
    /// If it is in the sample.
    pub drawn: Option<Draw>,
    /// If it is among those that give the classifier's mean over all texts: its chance of that.
    pub pooled: Option<f64>,
    /// By label, if the question applies. Empty without a classifier.
    pub probabilities: Vec<f32>,
    /// The probability that the question applies.
    pub applies: f32,
}

/// As in a sample's [`Member`](r2a_statistics::sample::Member).
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Draw {
    pub chance: f64,
    pub variance: f64,
    pub rate: f64,
    pub is_in_full: bool,
}

impl CrossFit {
    pub fn new(questions: Vec<QuestionSample>) -> Self {
        Self { format_version: VERSION, questions }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let Versioned { format_version } = serde_json::from_slice(bytes)?;
        ensure!(
            format_version <= VERSION,
            "the classifier's figures are in format {format_version}, from a newer r2a"
        );
        Ok(serde_json::from_slice(bytes)?)
    }

    /// Fills in the probabilities for the questions at `places`, each of which has a task. `texts` are by position.
    pub fn predict(
        &mut self,
        codebook: &Codebook,
        places: &[usize],
        tasks: &[Task],
        texts: &BTreeMap<i64, String>,
        runtime: &Runtime,
        finish: impl FnOnce(ClassifierSet) -> Result<ClassifierSet>,
    ) -> Result<()> {
        let place = |position: i64| Place {
            file: Path::new("the texts").into(),
            unit: "text",
            number: position as usize,
        };
        let rows: Vec<_> =
            texts.iter().map(|(&position, text)| Row::new(&place(position), text.clone())).collect();
        let predicted: BTreeMap<_, _> =
            places.iter().copied().zip(cross_fit(tasks, &rows, runtime, finish)?).collect();
        let row_of: BTreeMap<_, _> = texts.keys().zip(0..).collect();
        let first_of: HashMap<_, _> =
            texts.iter().rev().map(|(&position, text)| (Row::key_of(text), position)).collect();
        let conditions = codebook.conditions();
        let opens = |question: usize, row: usize| {
            let Some((parent, all)) =
                conditions.parent(question).and_then(|parent| predicted.get_key_value(&parent))
            else {
                return 1.0;
            };
            let chances = conditions.opening(question).iter().map(|&label| all[row][label]);
            match codebook.questions[*parent].is_any_of() {
                true => 1.0 - chances.map(|chance| 1.0 - chance).product::<f32>(),
                false => chances.sum(),
            }
        };
        for (&question, all) in &predicted {
            for text in &mut self.questions[question].texts {
                let row = row_of[&text.position];
                text.same_as = first_of[&rows[row].text_key()];
                text.probabilities = all[row].clone();
                let chain = std::iter::successors(Some(question), |&later| conditions.parent(later));
                text.applies = chain.map(|question| opens(question, row)).product();
            }
        }
        Ok(())
    }

    /// A question's sample, if it has predictions, under the labels that the question has now.
    pub fn take(&mut self, question: &Question) -> Option<QuestionSample> {
        let is_own = |sample: &QuestionSample| {
            question.names().any(|name| *name == sample.question) && sample.is_predicted()
        };
        let mut sample = self.questions.swap_remove(self.questions.iter().position(is_own)?);
        let places: Vec<_> =
            sample.labels.iter().map(|label| question.label(label)).collect::<Option<_>>()?;
        for text in &mut sample.texts {
            let mut merged = vec![0.0f32; question.labels.len()];
            for (&place, &own) in places.iter().zip(&text.probabilities) {
                merged[place] =
                    if question.is_any_of() { merged[place].max(own) } else { merged[place] + own };
            }
            text.probabilities = merged;
        }
        Some(QuestionSample { question: question.name.clone(), labels: question.label_names(), ..sample })
    }
}

impl QuestionSample {
    pub fn is_predicted(&self) -> bool {
        self.texts.first().is_some_and(|text| !text.probabilities.is_empty())
    }

    /// The answered texts that stand for those that are left to a classifier. There is one of `answers` for each of its texts.
    pub fn answered<'a>(
        &'a self,
        answers: &'a [Option<Majority>],
    ) -> Vec<(&'a SampledText, Draw, &'a Majority)> {
        let answered = self
            .texts
            .iter()
            .zip(answers)
            .filter_map(|(text, answer)| Some((text, text.drawn?, answer.as_ref()?)));
        let (in_full, drawn): (Vec<_>, Vec<_>) = answered.partition(|(_, draw, _)| draw.is_in_full);
        if drawn.is_empty() { in_full } else { drawn }
    }

    /// Each distinct text among those that the question applies to, with people's labels and its weight.
    pub fn distinct<'a>(
        &'a self,
        answers: &'a [Option<Majority>],
        is_any_of: bool,
    ) -> Vec<(&'a SampledText, Vec<usize>, f64)> {
        let applying = self.answered(answers).into_iter().filter_map(|(text, draw, answer)| match answer {
            Majority::Labels(labels) => Some((text, draw, labels)),
            Majority::NotApplicable => None,
        });
        let one = |copies: Vec<(&'a SampledText, Draw, &Vec<usize>)>| {
            let (text, draw, _) = copies[0];
            let given: Vec<_> = copies.iter().map(|copy| copy.2).collect();
            (text, majority(&given, is_any_of, &text.position.to_string()), 1.0 / draw.chance)
        };
        grouped(applying, |(text, ..)| text.same_as).into_iter().map(one).collect()
    }

    /// One for each of those, with its position, if there are predictions.
    pub fn cases(&self, answers: &[Option<Majority>], is_any_of: bool) -> Vec<(i64, Case)> {
        let case = |(text, people, weight): (&SampledText, _, _)| {
            (text.position, Case { weight, ..Case::new(people, &text.probabilities, is_any_of) })
        };
        self.distinct(answers, is_any_of).into_iter().filter(|_| self.is_predicted()).map(case).collect()
    }

    pub fn evaluation(&self, answers: &[Option<Majority>], is_any_of: bool) -> Option<Evaluation> {
        let cases: Vec<_> = self.cases(answers, is_any_of).into_iter().map(|(_, case)| case).collect();
        (!cases.is_empty()).then(|| evaluate(&self.labels, &cases, is_any_of))
    }
}
