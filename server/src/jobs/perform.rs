//! The job's own process, in the job's folder.

use std::collections::HashMap;
use std::io::ErrorKind::WouldBlock;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use r2a_files as files;
use r2a_formats::{Row, read_rows};
use r2a_learn::device::DeviceChoice;
use r2a_learn::model_file::open_bundle;
use r2a_learn::progress::{Progress, Silent, with_warnings};
use r2a_learn::recipe::Recipe;
use r2a_learn::source::DevFigures;
use r2a_learn::{Classifier, FitOptions, Method, Runtime, Training, learning_curve, restaurants};
use r2a_shared::api::{JobRequest, JobResult};

use super::recorder::{Recorder, send};
use super::{Message, Order, admission, file, labelling};
use crate::models;

/// A style has few parameters, and a worker's first texts are plenty.
const STYLE_TEXTS: usize = 300;

pub fn perform(device: DeviceChoice) {
    lower_priority();
    std::thread::spawn(|| {
        // Nothing is ever written to it, so this returns when the server has gone.
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    send(&work(device).map_or_else(|cause| Message::Failed(format!("{cause:#}")), Message::Done));
}

/// Takes the lowest priority. It comes before any other thread, for each inherits it as it starts.
fn lower_priority() {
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
        JobRequest::Curve {} | JobRequest::Bundle { .. } | JobRequest::Labels { .. } => Method::R2a,
    };
    let compute = if method.is_neural() { device } else { DeviceChoice::Cpu }.open()?;
    recorder.change(|progress| progress.device = compute.description.clone());
    recorder.begin("Reading the texts", None);
    let runtime = &Runtime::new(compute, &recorder);
    let training = Training { method, bundle: Some(file::MODEL.as_ref()), ..Training::default() };
    match request {
        JobRequest::Classifier { dev, seed, .. } => {
            let dev = dev.map(|_| read(file::DEV, runtime)).transpose()?;
            let options = FitOptions::with_pretrained(pretrained);
            train_classifier(
                &Training { options, dev: dev.as_deref(), seed: seed.into(), ..training },
                runtime,
            )
        }
        JobRequest::Styles {} => learn_styles(&Training { skip_validation: true, ..training }, runtime),
        JobRequest::Curve {} => {
            let rows = read(file::ANNOTATIONS, runtime)?;
            let (bundle, _) = open_bundle(training.bundle, &runtime.compute.device)?;
            Ok(JobResult::Curve(learning_curve::measure(&rows, &bundle, &runtime.compute, &recorder)?))
        }
        JobRequest::Bundle { restaurants, adapt, updates, .. } => {
            train_bundle(restaurants.then_some(&corpus_url), adapt, updates, runtime)
        }
        JobRequest::Labels { every_item, least_certain_first, jsonl, .. } => {
            let fitted = Classifier::from_bytes(&files::read(file::MODEL.as_ref())?, runtime)?;
            let votes = if every_item { labelling::votes()? } else { HashMap::new() };
            let items = labelling::label(&fitted, &votes, least_certain_first, jsonl, &recorder)?;
            Ok(JobResult::Labels { items })
        }
    }
}

fn read(name: &str, runtime: &Runtime) -> Result<Vec<Row>> {
    with_warnings(runtime.progress, |warnings| read_rows(name.as_ref(), warnings))
}

fn fit(rows: &[Row], training: &Training, runtime: &Runtime) -> Result<Classifier> {
    runtime.progress.begin(&format!("Fitting {}", training.method), None);
    Classifier::fit(rows, training, runtime)
}

fn train_classifier(training: &Training, runtime: &Runtime) -> Result<JobResult> {
    let rows = read(file::ANNOTATIONS, runtime)?;
    let fitted = fit(&rows, training, runtime)?;
    fitted.save(file::OUT.as_ref())?;
    let outcome = fitted.info.outcome;
    Ok(JobResult::Classifier {
        method: training.method.to_string(),
        annotations: rows.len() as u64,
        setting: outcome.setting.to_string(),
        explanation: outcome.explanation(),
        accuracy: outcome.dev.and_then(|score| score.accuracy),
    })
}

fn learn_styles(training: &Training, runtime: &Runtime) -> Result<JobResult> {
    let mut rows = read(file::ANNOTATIONS, runtime)?;
    let mut seen = HashMap::<_, usize>::new();
    rows.retain(|row| {
        *seen.entry(row.annotator.clone()).and_modify(|count| *count += 1).or_default() < STYLE_TEXTS
    });
    let profiles = fit(&rows, training, runtime)?.info.annotators;
    Ok(JobResult::Styles {
        styles: profiles.into_iter().map(|profile| (profile.name, profile.description)).collect(),
    })
}

fn train_bundle(
    corpus_url: Option<&String>,
    adapt: bool,
    updates: Option<u32>,
    runtime: &Runtime,
) -> Result<JobResult> {
    let [sources, corpus, draft] = [file::SOURCES, "corpus", "corpus.part"].map(Path::new);
    if let Some(url) = corpus_url.filter(|_| !corpus.exists()) {
        runtime.progress.begin("Downloading the restaurant corpus", None);
        restaurants::fetch(url, restaurants::SHA256, draft, &Silent)?;
        std::fs::rename(draft, corpus)?;
    }
    let tasks: Vec<_> =
        [corpus, sources].iter().flat_map(|folder| files::entries(folder).unwrap_or_default()).collect();
    ensure!(!tasks.is_empty(), "the job has no source task");
    let recipe = Recipe::of_tasks(tasks, adapt.then(|| file::TEXTS.into()), updates);
    let bundle =
        recipe.read(runtime.progress)?.train(file::OUT.as_ref(), &runtime.compute, 0, runtime.progress)?;
    let dev: DevFigures = serde_json::from_value(bundle.info.training["dev"].clone())?;
    Ok(JobResult::Bundle {
        model: models::id_of(&files::read(file::OUT.as_ref())?),
        accuracies: dev.tasks.into_iter().map(|(name, score)| (name, score.accuracy)).collect(),
    })
}
