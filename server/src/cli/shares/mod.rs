mod population;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use population::Population;
use r2a_formats::{Classes, QuestionRows, ReadOptions, Row, STANDARD_INPUT};
use r2a_learn::cross_fit::Task;
use r2a_learn::device::DeviceChoice;
use r2a_learn::model_file::open_bundle;
use r2a_learn::texts::{TextSample, majority_labels};
use r2a_learn::{FitOptions, Method, Runtime, Training};
use r2a_shared::api::{Codebook, QuestionKind};
use r2a_statistics::sample::{State, Text};

use super::fit::read_answers;
use super::terminal::Terminal;
use super::{Computing, print_line};
use crate::figures::{CrossFit, Grouping, QuestionSample, pool_size};
use crate::report::Majority;

#[derive(Args)]
pub struct Shares {
    /// All the rows, with their texts, or - for standard input
    file: PathBuf,
    /// A random sample of those rows, with labels
    #[arg(long, value_name = "LABELLED")]
    sample: PathBuf,
    /// The column of LABELLED and MORE that holds the text [default: as in FILE]
    #[arg(long, value_name = "NAME")]
    sample_text_column: Option<String>,
    /// Any other annotations, which only the classifier learns from
    #[arg(long, value_name = "MORE")]
    train: Option<PathBuf>,
    #[command(flatten)]
    grouping: Grouping,
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    method: Method,
    /// A bundle from `r2a train`, for the networks [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: FitOptions,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    computing: Computing,
}

impl Shares {
    pub fn run(mut self) -> Result<()> {
        let method = self.method;
        self.options.check_names(&[method])?;
        ensure!(!method.needs_oracle(), "the oracle method is only for experiments");
        let files = [&self.file, &self.sample].into_iter().chain(&self.train);
        ensure!(
            files.filter(|file| *file == STANDARD_INPUT).count() < 2,
            "only one file can be standard input"
        );
        let (sample, train) = self.read_labels()?;
        let classes = Classes::of(train.rows.iter().flat_map(|row| &row.label));
        let mut codebook = Codebook::of_labels(classes.names());
        if train.is_any_of {
            codebook.questions[0].kind = QuestionKind::Many;
        }

        let mut population = Population::read(&self.file, &self.reading.for_texts(), &self.grouping)?;
        let people = population.match_sample(majority_labels(&sample, &classes))?;
        let text = |(place, &draws): (usize, &u32)| match people.contains_key(&place) {
            true => Text { rank: 0, draws, cohort: 0, is_drawn: true, state: State::Answered },
            false => Text { rank: 1, draws, cohort: 0, is_drawn: false, state: State::Open },
        };
        let texts: Vec<_> = population.rows.iter().enumerate().map(text).collect();
        let mut drawn = QuestionSample::new(
            &codebook.questions[0],
            &texts,
            |place| (place as i64, 0),
            |sampled| pool_size(method, sampled),
        );
        for text in drawn.texts.iter_mut().filter(|text| !population.is_in_file(text.position as usize)) {
            text.pooled = None;
        }
        let answers: Vec<_> = drawn
            .texts
            .iter()
            .map(|text| people.get(&(text.position as usize)).cloned().map(Majority::Labels))
            .collect();
        let (counter, texts) = population.finish(&drawn.texts.iter().map(|text| text.position).collect())?;
        let counts = counter.finish()?;

        if !method.is_neural() {
            self.computing.device = DeviceChoice::Cpu;
        }
        let terminal = Terminal::default();
        let runtime = Runtime::new(self.computing.open()?, &terminal).remembering();
        let keys: HashSet<_> = sample.rows.iter().map(Row::text_key).collect();
        let training = Training {
            method,
            options: self.options,
            sample: Some(&keys),
            unlabelled: &texts.values().map(String::as_str).collect::<TextSample>().into_texts(),
            bundle: Some(&open_bundle(self.model.as_deref(), &runtime.compute.device)?.0),
            seed: self.computing.seed,
            ..Training::default()
        };
        let mut cross_fit = CrossFit::new(vec![drawn]);
        cross_fit.predict(
            &codebook,
            &[0],
            &[Task { train: &train, dev: None, labels: &classes.names(), training }],
            &texts,
            &runtime,
            Ok,
        )?;
        terminal.clear();
        let drawn = &cross_fit.questions[0];
        if let Some(evaluation) = drawn.evaluation(&answers, train.is_any_of) {
            note!("The classifier, cross-fitted: {} {}", evaluation.headline, evaluation.summary());
        }
        counts.shares(drawn, &answers).iter().try_for_each(print_line)
    }

    /// The sample's answers, and all that there are to learn from.
    fn read_labels(&self) -> Result<(QuestionRows, QuestionRows)> {
        let mut reading = self.reading.clone();
        reading.text_column = self.sample_text_column.clone().or(reading.text_column);
        let mut sample = read_answers(&reading.keeping_cells(), &self.sample)?;
        let more = self.train.as_ref().map(|path| read_answers(&reading, path)).transpose()?;
        sample.is_any_of |= more.as_ref().is_some_and(|more| more.is_any_of);
        let rows: Vec<_> =
            sample.rows.iter().cloned().chain(more.into_iter().flat_map(|more| more.rows)).collect();
        if !sample.is_any_of {
            rows.iter().try_for_each(|row| row.required_label().map(drop))?;
        }
        let highlighted =
            rows.iter().filter(|row| row.rationales.as_ref().is_some_and(|spans| !spans.is_empty()));
        self.method.check_rationales(highlighted.count(), rows.len())?;
        let train = QuestionRows { name: sample.name.clone(), is_any_of: sample.is_any_of, rows };
        Ok((sample, train))
    }
}
