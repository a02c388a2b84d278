//! The job's own process, in the job's folder.

use std::collections::HashMap;
use std::io::ErrorKind::WouldBlock;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use r2a_shared::api::{JobRequest, JobResult};
use r2a_shared::bundle::Bundle;

use super::recorder::{Recorder, send};
use super::{Message, Order, admission, file, labelling};
use crate::data::{Row, read_rows, restaurants};
use crate::device::{Compute, DeviceChoice};
use crate::learn::progress::Progress;
use crate::learn::source::DevFigures;
use crate::learn::target::{Fit, Fitted, Method, Options, Plan, classes_of};
use crate::pretrained::Shelf;
use crate::recipe::Recipe;
use crate::{files, learning_curve, models};

/// A style has few parameters, and a worker's first texts are plenty.
const STYLE_TEXTS: usize = 300;

pub fn perform(device: DeviceChoice) {
    give_way();
    std::thread::spawn(|| {
        // Nothing is ever written to it, so this returns when the server has gone.
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    send(&work(device).map_or_else(|cause| Message::Failed(format!("{cause:#}")), Message::Done));
}

/// Takes the lowest priority. It comes before any other thread, for each inherits it as it starts.
fn give_way() {
    let _ = rustix::process::nice(19);
    // Linux shares the CPU among sessions first, and each of PostgreSQL's processes is one: see sched(7).
    if rustix::process::setsid().is_ok() {
        // It takes one such write in 100 ms from the whole machine, and replicas start their jobs together.
        let is_too_soon =
            || std::fs::write("/proc/self/autogroup", "19").is_err_and(|error| error.kind() == WouldBlock);
        for _ in (0..20).take_while(|_| is_too_soon()) {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn work(device: DeviceChoice) -> Result<JobResult> {
    let Order { request, corpus_url, pretrained, progress } =
        serde_json::from_slice(&files::read(file::ORDER.as_ref())?)?;
    let recorder = Recorder::new(progress);
    let method = match &request {
        JobRequest::Classifier { method, .. } => admission::method(method.as_deref())?,
        JobRequest::Styles {} => Method::AnnotatorCrf,
        _ => Method::R2a,
    };
    let compute = if method.is_neural() { device } else { DeviceChoice::Cpu }.open()?;
    recorder.change(|progress| progress.device = compute.description.clone());
    recorder.begin("Reading the texts", None);
    let bench = Bench { compute: &compute, progress: &recorder };
    match request {
        JobRequest::Classifier { dev, seed, .. } => {
            let train = read_rows(file::ANNOTATIONS.as_ref())?;
            let dev = dev.map(|_| read_rows(file::DEV.as_ref())).transpose()?;
            let plan = Options::with_pretrained(pretrained).plan(method, train.len())?;
            let fitted = bench.fit(&plan, &train, dev.as_deref(), seed)?;
            files::write_whole(file::OUT.as_ref(), &fitted.to_bytes())?;
            let outcome = fitted.info.outcome;
            Ok(JobResult::Classifier {
                method: method.to_string(),
                annotations: train.len() as u64,
                setting: outcome.setting.to_string(),
                explanation: outcome.explanation(),
                accuracy: outcome.dev.and_then(|score| score.accuracy),
            })
        }
        JobRequest::Styles {} => {
            let (mut rows, mut seen) = (read_rows(file::ANNOTATIONS.as_ref())?, HashMap::<_, usize>::new());
            rows.retain(|row| {
                *seen.entry(row.annotator.clone()).and_modify(|count| *count += 1).or_default() < STYLE_TEXTS
            });
            let fitted =
                bench.fit(&Options::default().plan(method, rows.len())?.unchecked(), &rows, None, 0)?;
            let styles =
                fitted.info.annotators.into_iter().map(|profile| (profile.name, profile.description));
            Ok(JobResult::Styles { styles: styles.collect() })
        }
        JobRequest::Curve {} => {
            let rows = read_rows(file::ANNOTATIONS.as_ref())?;
            Ok(JobResult::Curve(learning_curve::measure(&rows, &bench.bundle()?, &compute, &recorder)?))
        }
        JobRequest::Bundle { restaurants, adapt, updates, .. } => {
            bench.train_bundle(restaurants.then_some(&corpus_url), adapt, updates)
        }
        JobRequest::Labels { every_item, least_certain_first, jsonl, .. } => {
            let bytes = files::read(file::MODEL.as_ref())?;
            let fitted = Fitted::from_bytes(&bytes, &Shelf::new(&compute.device), &recorder)?;
            let votes = if every_item { labelling::votes()? } else { HashMap::new() };
            let items = labelling::label(&fitted, &votes, least_certain_first, jsonl, &compute, &recorder)?;
            Ok(JobResult::Labels { items })
        }
    }
}

#[derive(Clone, Copy)]
struct Bench<'a> {
    compute: &'a Compute,
    progress: &'a dyn Progress,
}

impl Bench<'_> {
    fn bundle(&self) -> Result<Bundle> {
        Ok(files::open_bundle(Some(file::MODEL.as_ref()), &self.compute.device)?.0)
    }

    fn fit(&self, plan: &Plan, train: &[Row], dev: Option<&[Row]>, seed: u32) -> Result<Fitted> {
        let (Self { compute, progress }, bundle) = (*self, &self.bundle()?);
        let classes = classes_of(train, progress)?;
        progress.begin(&format!("Fitting {}", plan.method), None);
        let shelf = &Shelf::new(&compute.device);
        Fit { plan, classes: &classes.labels, bundle, compute, shelf, seed: seed.into(), progress }
            .fit_rows(train, dev, None)
    }

    fn train_bundle(
        &self,
        corpus_url: Option<&String>,
        adapt: bool,
        updates: Option<u32>,
    ) -> Result<JobResult> {
        let (sources, corpus, draft) =
            (Path::new(file::SOURCES), Path::new("corpus"), Path::new("corpus.part"));
        if let Some(url) = corpus_url.filter(|_| !corpus.exists()) {
            self.progress.begin("Downloading the restaurant corpus", None);
            restaurants::fetch(url, restaurants::SHA256, draft)?;
            std::fs::rename(draft, corpus)?;
        }
        let tasks: Vec<_> =
            [corpus, sources].iter().flat_map(|folder| files::entries(folder).unwrap_or_default()).collect();
        ensure!(!tasks.is_empty(), "the job has no source task");
        let recipe = Recipe::of_tasks(tasks, adapt.then(|| file::TEXTS.into()), updates);
        let bundle = recipe.read()?.train(file::OUT.as_ref(), self.compute, 0, self.progress)?;
        let dev: DevFigures = serde_json::from_value(bundle.info.training["dev"].clone())?;
        Ok(JobResult::Bundle {
            model: models::id_of(&files::read(file::OUT.as_ref())?),
            accuracies: dev.tasks.into_iter().map(|(name, score)| (name, score.accuracy)).collect(),
        })
    }
}
