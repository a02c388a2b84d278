//! A classifier's predictions in a codebook's terms, whose names may have changed since it was trained.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use r2a_formats::{Label, Names, Row};
use r2a_learn::{ClassifierSet, QuestionClassifier};
use r2a_shared::api::{Codebook, DEFAULT_QUESTION, Prediction, Question, QuestionKind};
use r2a_shared::text::joined;

pub struct Predicting<'a> {
    codebook: &'a Codebook,
    classifier: Option<&'a ClassifierSet>,
    /// By question of the codebook.
    trained: Vec<Option<Trained>>,
    /// By question and label: as a sheet's cell has it.
    typed: Vec<Vec<Label>>,
}

struct Trained {
    /// Its place in the classifier.
    place: usize,
    /// The codebook's label for each class.
    labels: HashMap<String, usize>,
}

/// A scale of whole numbers gives a column of numbers.
fn typed_labels(question: &Question) -> Vec<Label> {
    let number = |name: &String| {
        Label::number(name).filter(|number| !number.is_fraction() && number.to_string() == *name)
    };
    let numbers = question.label_names().iter().map(number).collect::<Option<_>>();
    let numbers = numbers.filter(|_| question.kind == QuestionKind::Scale);
    numbers.unwrap_or_else(|| question.label_names().into_iter().map(Label::Text).collect())
}

fn question_of(names: &Names, classifier: &QuestionClassifier) -> Result<usize> {
    let name = classifier.subject.question.as_deref();
    let first = name.is_none().then(|| names.codebook.question(DEFAULT_QUESTION)).flatten();
    // The cause is put in words, for the advice that goes with it is about files of rows.
    let place = first.map_or_else(|| names.question(name), Ok).map_err(|cause| anyhow::anyhow!("{cause}"))?;
    let question = &names.codebook.questions[place];
    ensure!(
        question.is_any_of() || classifier.subject.any_of.is_none(),
        "{:?} takes one label, and it gives any",
        question.name
    );
    Ok(place)
}

impl<'a> Predicting<'a> {
    pub fn new(codebook: &'a Codebook, classifier: Option<&'a ClassifierSet>) -> Result<Self> {
        let names = Names::new(codebook);
        let trained = codebook.questions.iter().map(|_| None).collect();
        let mut predicting = Self {
            codebook,
            classifier,
            trained,
            typed: codebook.questions.iter().map(typed_labels).collect(),
        };
        for (place, own) in classifier.iter().flat_map(|set| &set.questions).enumerate() {
            predicting.add(place, own, &names).context("the classifier does not fit the project")?;
        }
        Ok(predicting)
    }

    fn add(&mut self, place: usize, classifier: &QuestionClassifier, names: &Names) -> Result<()> {
        let question = question_of(names, classifier)?;
        let mut labels = HashMap::new();
        for class in classifier.labels() {
            let label = names.label(question, &class.to_string())?;
            // A class keeps its type, so that a column of numbers stays one.
            if !matches!(class, Label::Text(_)) && class.is_same_class(&self.typed[question][label]) {
                self.typed[question][label] = class.clone();
            }
            labels.insert(class.to_string(), label);
        }
        let earlier = self.trained[question].replace(Trained { place, labels });
        ensure!(earlier.is_none(), "two classifiers answer {:?}", self.codebook.questions[question].name);
        Ok(())
    }

    pub fn is_trained(&self, question: usize) -> bool {
        self.trained[question].is_some()
    }

    /// The same, for one question alone.
    pub fn only(mut self, question: usize) -> Result<Self> {
        ensure!(
            self.is_trained(question),
            "the classifier was not trained on {:?}; train it again",
            self.codebook.questions[question].name
        );
        self.trained
            .iter_mut()
            .enumerate()
            .filter(|(other, _)| *other != question)
            .for_each(|(_, trained)| *trained = None);
        Ok(self)
    }

    pub fn typed(&self, question: usize, label: usize) -> Label {
        self.typed[question][label].clone()
    }

    /// For each row, a prediction for each question. It is empty where there is no text, or no classifier.
    pub fn predict(&self, rows: &[Row]) -> Result<Vec<Vec<Prediction>>> {
        let mut all = vec![vec![Prediction::default(); self.trained.len()]; rows.len()];
        let Some(classifier) = self.classifier else { return Ok(all) };
        let trained = self
            .trained
            .iter()
            .enumerate()
            .filter_map(|(question, trained)| Some((question, trained.as_ref()?)));
        let places: Vec<_> = trained.clone().map(|(_, trained)| trained.place).collect();
        for ((question, trained), predictions) in trained.zip(classifier.predict_rows(&places, rows)?) {
            for (row, prediction) in all.iter_mut().zip(predictions) {
                row[question] = renamed(prediction, trained, &self.codebook.questions[question]);
            }
        }
        Ok(all)
    }
}

/// Merged labels add their probabilities, unless both can apply at once.
fn renamed(mut prediction: Prediction, trained: &Trained, question: &Question) -> Prediction {
    let name = |class: &String| question.labels[trained.labels[class]].name.clone();
    let mut merged = BTreeMap::<_, f32>::new();
    for (class, &probability) in &prediction.probabilities {
        let sum = merged.entry(name(class)).or_default();
        *sum = if prediction.labels.is_some() { sum.max(probability) } else { *sum + probability };
    }
    // A classifier that gives one label may now answer an any-of question.
    let of_label = prediction.label.clone().filter(|_| question.is_any_of() && prediction.labels.is_none());
    let of_label = of_label.map(|class| (class, prediction.evidence.clone()));
    for (class, spans) in std::mem::take(&mut prediction.label_evidence).into_iter().chain(of_label) {
        let own = prediction.label_evidence.entry(name(&class)).or_default();
        *own = joined([std::mem::take(own), spans].concat());
    }
    let likeliest_class = prediction.label.as_ref().map(name);
    prediction.label = match merged.len() == prediction.probabilities.len() {
        true => likeliest_class.clone(),
        false => merged.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(label, _)| label.clone()),
    };
    if prediction.label != likeliest_class {
        prediction.evidence.clear();
    }
    prediction.probabilities = merged;
    if question.is_any_of() && !prediction.probabilities.is_empty() {
        prediction.choose_any();
    }
    prediction
}
