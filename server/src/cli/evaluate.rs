use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use r2a_formats::{Classes, Label, Names, QuestionRows, ReadOptions, Row};
use r2a_learn::progress::Progress;
use r2a_learn::texts::majority_labels;
use r2a_learn::{ClassifierSet, Runtime};
use r2a_statistics::{Case, evaluate};

use super::fit::read_answers;
use super::terminal::Terminal;
use super::{Computing, print_line};

const TEXTS_AT_ONCE: usize = 256;

#[derive(Args)]
pub struct Evaluate {
    /// A classifier from `r2a fit`
    classifier: PathBuf,
    /// Labelled rows that it did not learn from, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    computing: Computing,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let terminal = Terminal::default();
        let answers = read_answers(&self.reading, &self.file)?;
        self.computing.run(&terminal, |compute| {
            let fitted = ClassifierSet::load(&[&self.classifier], &Runtime::new(compute, &terminal))?;
            self.score(&fitted, answers.clone(), &terminal)
        })
    }

    fn score(&self, fitted: &ClassifierSet, mut answers: QuestionRows, terminal: &Terminal) -> Result<()> {
        let name = answers
            .name
            .as_deref()
            .filter(|_| fitted.questions.iter().any(|own| own.subject.question.is_some()));
        let place = Names::new(&fitted.codebook()).question(name);
        let place =
            place.map_err(|cause| anyhow!("the classifier does not fit {}: {cause}", self.file.display()))?;
        let classifier = &fitted.questions[place];
        let is_any_of = classifier.subject.any_of.is_some();
        ensure!(
            is_any_of || !answers.is_any_of,
            "the file's question is any-of, and the classifier gives one label"
        );
        answers.is_any_of = is_any_of;
        if !is_any_of {
            answers.rows.iter().try_for_each(|row| row.required_label().map(drop))?;
        }
        let known = Classes::of(classifier.labels());
        let classes = Classes::of(known.labels.iter().chain(answers.rows.iter().flat_map(|row| &row.label)));
        let unknown: Vec<_> = classes
            .labels
            .iter()
            .filter(|label| known.index(label).is_none())
            .map(Label::to_string)
            .collect();
        let mut given = answers.rows.iter().flat_map(|row| &row.label);
        ensure!(
            unknown.is_empty() || given.any(|label| known.index(label).is_some()),
            "the file's labels are {unknown:?}, and the classifier's are {:?}",
            known.names()
        );
        if !unknown.is_empty() {
            note!("warning: the classifier never gives {unknown:?}, and it has {:?}", known.names());
        }

        let labels = classes.names();
        let texts = majority_labels(&answers, &classes);
        if !is_any_of && texts.len() < answers.rows.len() {
            note!(
                "The {} rows have {} different texts. Each counts once, with the label that most of its rows have.",
                answers.rows.len(),
                texts.len()
            );
        }
        let mut cases = Vec::new();
        terminal.begin("Predicting", Some(texts.len()));
        for texts in texts.chunks(TEXTS_AT_ONCE) {
            let rows: Vec<Row> = texts.iter().map(|(row, _)| (*row).clone()).collect();
            for ((_, people), prediction) in texts.iter().zip(fitted.predict_rows(&[place], &rows)?.remove(0))
            {
                let probability = |label| prediction.probabilities.get(label).copied().unwrap_or(0.0);
                cases.push(Case::new(
                    people.clone(),
                    &labels.iter().map(probability).collect::<Vec<_>>(),
                    is_any_of,
                ));
            }
            terminal.reached(cases.len());
        }
        terminal.clear();
        let evaluation = evaluate(&labels, &cases, is_any_of);
        note!("{} {}\n\n{}", evaluation.headline, evaluation.summary(), evaluation.class_table());
        print_line(&evaluation)
    }
}
