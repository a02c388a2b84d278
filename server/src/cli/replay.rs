//! Simulates a study: one annotator answers what the real queue hands out, with the labels that a file has.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use r2a_formats::{Classes, Needs, ReadOptions, Row, Warnings};
use r2a_learn::texts::majority_labels;
use r2a_shared::api::{Annotation, Answer, Answers, NewSession, NextRequest, SettingsPatch, TextOrder};
use r2a_shared::tables::Table;
use r2a_statistics::{average_precision, mean};
use r2a_store::{Annotator, ImportOptions, Offer, Store, Time};
use serde::Serialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::fit::read_answers;
use super::{Caching, print_line};
use crate::learner::{Request, Session, Setup};

const ORDERS: [TextOrder; 2] = [TextOrder::Model, TextOrder::Random];

#[derive(Args)]
pub struct Replay {
    /// Labelled rows, whose labels and highlights are the annotator's answers
    pool: PathBuf,
    /// Other labelled rows, to score on. Each label is weighted to its share of the pool
    #[arg(long, value_name = "FILE")]
    test: PathBuf,
    /// The numbers of annotations at which to score
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "50,100,200,400,800")]
    at: Vec<usize>,
    /// How often to run each order, each time with other random ranks
    #[arg(long, value_name = "N", default_value = "5")]
    runs: std::num::NonZeroUsize,
    /// How many answers come between two fits
    #[arg(long, value_name = "N", default_value = "8")]
    batch: std::num::NonZeroUsize,
    /// The models, as in `r2a fit`
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    pretrained: Vec<String>,
    /// Also print the vectors of the pool's and the test's texts, for another sampler to use
    #[arg(long, hide = true)]
    print_vectors: bool,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    reading: ReadOptions,
}

/// Different texts, each with its class.
struct Task<'a> {
    labels: Vec<String>,
    pool: Vec<(&'a Row, usize)>,
    test: Vec<(&'a Row, usize)>,
}

#[derive(Serialize)]
struct Point {
    order: TextOrder,
    run: usize,
    annotations: usize,
    /// How many of those were not drawn by rank.
    chosen: usize,
    /// How many have the pool's rarest label.
    rarest: usize,
    accuracy: f64,
    /// Of the rarer of two labels, or the mean over more.
    average_precision: f64,
}

type Figure = fn(&Point) -> f64;

fn counts(texts: &[(&Row, usize)], classes: usize) -> Vec<usize> {
    (0..classes).map(|class| texts.iter().filter(|text| text.1 == class).count()).collect()
}

fn texts(rows: &[(&Row, usize)]) -> Vec<String> {
    rows.iter().map(|(row, _)| row.text.clone()).collect()
}

impl Task<'_> {
    fn rarest(&self) -> usize {
        let counts = counts(&self.pool, self.labels.len());
        (0..counts.len()).min_by_key(|&class| counts[class]).unwrap_or(0)
    }

    /// The accuracy and the average precision.
    fn score(&self, scores: &[Vec<f32>]) -> (f64, f64) {
        let classes = self.labels.len();
        let [in_pool, in_test] = [&self.pool, &self.test].map(|texts| counts(texts, classes));
        let weight = |class: usize| in_pool[class] as f64 / in_test[class] as f64;
        let leads = |class: usize| {
            let lead = |(scores, (_, own)): (&Vec<f32>, &(&Row, usize))| {
                let others = (0..classes).filter(|&other| other != class).map(|other| scores[other]);
                (scores[class] - others.fold(f32::MIN, f32::max), *own == class, weight(*own))
            };
            scores.iter().zip(&self.test).map(lead).collect::<Vec<_>>()
        };
        let scored: Vec<_> = (0..classes).filter(|&class| in_test[class] > 0).collect();
        let own = scored.iter().flat_map(|&class| leads(class)).filter(|text| text.1);
        let (right, all) = own.fold((0.0, 0.0), |(right, all), (lead, _, weight)| {
            (right + weight * f64::from(lead > 0.0), all + weight)
        });
        let ranked = if classes == 2 { vec![self.rarest()] } else { scored };
        (right / all, mean(ranked.into_iter().map(|class| average_precision(leads(class)))))
    }
}

impl Replay {
    #[tokio::main]
    pub async fn run(mut self) -> Result<()> {
        let [pool, test] =
            [read_answers(&self.reading, &self.pool)?, read_answers(&self.reading, &self.test)?];
        ensure!(!pool.is_any_of && !test.is_any_of, "a replay needs a question that takes one label");
        pool.rows.iter().chain(&test.rows).try_for_each(|row| row.required_label().map(drop))?;
        let classes = Classes::of(pool.rows.iter().flat_map(|row| &row.label));
        let [pool, test] = [&pool, &test].map(|rows| {
            let texts = majority_labels(rows, &classes).into_iter();
            texts.filter_map(|(row, labels)| Some((row, *labels.first()?))).collect::<Vec<_>>()
        });
        let in_pool: std::collections::HashSet<_> = pool.iter().map(|(row, _)| row.text_key()).collect();
        let test: Vec<_> = test.into_iter().filter(|(row, _)| !in_pool.contains(&row.text_key())).collect();
        let task = Task { labels: classes.names(), pool, test };
        ensure!(
            task.test.iter().any(|text| text.1 == task.rarest()),
            "the test file has no text of its own with the label {:?}",
            task.labels[task.rarest()]
        );
        self.at.retain(|count| (1..=task.pool.len()).contains(count));
        self.at.sort_unstable();
        self.at.dedup();
        ensure!(!self.at.is_empty(), "the pool has only {} texts; give a smaller --at", task.pool.len());

        let scratch = r2a_files::Draft::new_in(&std::env::temp_dir())?;
        let folder = scratch.path("study");
        r2a_store::make_private_folder(&folder)?;
        let store = Store::open(&Store::url_in(&folder)?, &folder).await?.0;
        let vectors = self.caching.vector_cache.clone().unwrap_or(scratch.path("vectors"));
        let mut points = Vec::new();
        for (run, order) in (1..=self.runs.get()).flat_map(|run| ORDERS.map(|order| (run, order))) {
            note!("Run {run} of {}, in {} order", self.runs, order.name());
            points.extend(self.study(&task, &store, &vectors, order, run).await?);
        }
        store.close().await;
        note!("\n{}", self.table(&task, &points));
        Ok(())
    }

    async fn study(
        &self,
        task: &Task<'_>,
        store: &Store,
        vectors: &Path,
        order: TextOrder,
        run: usize,
    ) -> Result<Vec<Point>> {
        let settings = SettingsPatch::default().with("labels", &task.labels).with("order", order);
        let project =
            store.create_project(&format!("{} {run}", order.name()), &settings, Time::now()).await?;
        let line =
            |(id, (row, _)): (usize, &(&Row, usize))| format!("{}\n", json!({"id": id, "text": row.text}));
        let file = Cursor::new(task.pool.iter().enumerate().map(line).collect::<String>());
        let warnings = Warnings::default();
        let rows = ReadOptions::default().keeping_cells().read(
            file,
            "the pool".as_ref(),
            Needs::Labels,
            &warnings,
        )?;
        store.import(&project, rows, &ImportOptions::default(), &warnings, Time::now()).await?;
        let invite = store.new_invite(&project).await?.invite;
        let entry = NewSession { invite, worker: "replay".into(), ..NewSession::default() };
        let annotator =
            store.annotator(&store.enter(&project, &entry, false, Time::now()).await?.token).await?;
        let claim = store.claim_learner(project.id, Time::now()).await?.context("the model is taken")?;
        let setup = Setup { pretrained: self.pretrained.clone(), vectors: Some(vectors.into()) };
        let mut session = Session::start(store.clone(), claim, setup, CancellationToken::new()).await?;
        session.finish().await?;
        if self.print_vectors && (order, run) == (ORDERS[0], 1) {
            for (file, rows) in [("pool", &task.pool), ("test", &task.test)] {
                let vectors: Vec<Vec<f32>> = session.call(Request::Vectors(texts(rows)))?;
                let classes: Vec<_> = rows.iter().map(|text| text.1).collect();
                print_line(&json!({"file": file, "vectors": vectors, "classes": classes}))?;
            }
        }
        let mut points = Vec::new();
        let mut rarest = 0;
        for annotations in 1..=self.at[self.at.len() - 1] {
            rarest += usize::from(answer_next(task, store, &annotator).await? == task.rarest());
            let is_scored = self.at.contains(&annotations);
            if is_scored || order == TextOrder::Model && annotations % self.batch == 0 {
                session.finish().await?;
            }
            if is_scored {
                let scores: Vec<_> =
                    session.call(Request::Scores { subject: 0, texts: texts(&task.test) })?;
                let (accuracy, average_precision) = task.score(&scores);
                let drawn = store.ranked_texts(&project).await?.iter().filter(|text| text.is_drawn).count();
                points.push(Point {
                    order,
                    run,
                    annotations,
                    chosen: annotations - drawn,
                    rarest,
                    accuracy,
                    average_precision,
                });
                print_line(&points[points.len() - 1])?;
            }
        }
        Ok(points)
    }

    fn table(&self, task: &Task, points: &[Point]) -> Table {
        let caption =
            format!("The model's scores on {} test texts, as means of {} runs.", task.test.len(), self.runs);
        let mut table = Table::new(caption, "Annotations", &self.at);
        let found = format!("Cases of {}", task.labels[task.rarest()]);
        let figures: [(&str, Figure); 3] = [
            ("Accuracy", |own| 100.0 * own.accuracy),
            ("Average precision", |own| 100.0 * own.average_precision),
            (&found, |own| own.rarest as f64),
        ];
        for ((name, figure), order) in
            figures.into_iter().flat_map(|figure| ORDERS.map(|order| (figure, order)))
        {
            let cell = |&annotations: &usize| {
                let own = points.iter().filter(|own| (own.order, own.annotations) == (order, annotations));
                format!("{:.1}", mean(own.map(figure)))
            };
            table.push(format!("{name}, {} order", order.name()), self.at.iter().map(cell));
        }
        table
    }
}

/// Gives the class of the text that it answered.
async fn answer_next(task: &Task<'_>, store: &Store, annotator: &Annotator) -> Result<usize> {
    let Offer::Item(handed) = store.next(annotator, &NextRequest::default(), "", Time::now()).await? else {
        anyhow::bail!("the queue ran out of texts");
    };
    let (row, class) = task.pool[handed.item.id.parse::<usize>()?];
    let answer = Answer {
        question: None,
        label: Some(task.labels[class].clone()),
        rationales: row.rationales.clone().unwrap_or_default(),
    };
    let annotation = Annotation { answers: Answers(vec![answer]), ..Annotation::default() };
    store.answer(annotator, &handed.lease, &annotation, Time::now()).await?;
    Ok(class)
}
