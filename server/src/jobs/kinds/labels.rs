//! Labels a project's rows.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use r2a_formats::{self as formats, Format, Outline, RowFile, SheetRow, Spool};
use r2a_learn::{ClassifierSet, Runtime};
use r2a_shared::api::{JobKind, JobRequest, JobResult, Prediction};
use r2a_store::{Error, SheetRows};
use serde::Serialize;

use super::Kind;
use crate::coding::{Checkpoint, Coder, Detail, Target};
use crate::jobs::admission::{Admission, require};
use crate::jobs::inputs::{Input, read_codebook};
use crate::jobs::{Order, file};

pub struct Job {
    pub classifier: Option<String>,
    pub to: Option<String>,
    pub every_item: Option<bool>,
    pub least_certain_first: bool,
    pub jsonl: bool,
    pub min_confidence: Option<f32>,
}

impl Job {
    fn has_every_item(&self) -> bool {
        self.every_item.unwrap_or(!self.jsonl)
    }

    fn format(&self) -> r2a_store::Result<Format> {
        let name = self.to.as_deref().unwrap_or("csv");
        let known = || Format::for_sheets().map(<&str>::from).collect::<Vec<_>>().join(", ");
        let unknown = |_| Error::Invalid(format!("a sheet cannot be {name:.40?}; it can be {}", known()));
        let format: Format = name.parse().map_err(unknown)?;
        format.check_holds_sheet().map_err(Error::invalid)?;
        Ok(format)
    }
}

impl Kind for Job {
    fn admit<'a>(
        self: Box<Self>,
        admission: &'a Admission,
    ) -> LocalBoxFuture<'a, r2a_store::Result<JobRequest>> {
        Box::pin(async move {
            let Admission { store, project, .. } = admission;
            self.format()?;
            let every_item = self.has_every_item();
            let Self { classifier, to, least_certain_first, jsonl, min_confidence, .. } = *self;
            require(!jsonl || to.is_none(), "`jsonl` is not a sheet, so it has no `to`")?;
            require(
                min_confidence.is_none_or(|least| (0.0..=1.0).contains(&least)),
                "`min_confidence` must be from 0 to 1",
            )?;
            require(
                !jsonl || min_confidence.is_none(),
                "`jsonl` is not a sheet, so it has no `min_confidence`",
            )?;
            let classifier = match classifier {
                None if every_item && !jsonl && min_confidence.is_none() => {
                    store.latest_job(project, JobKind::Classifier).await?.map(|job| job.id)
                }
                named => Some(store.classifier(project, named.as_deref()).await?),
            };
            let own = admission.own_report().await?;
            require(own.items > 0, "the project has no texts; add some first")?;
            require(
                every_item || own.questions.iter().any(|question| question.training_texts < own.items),
                "every item has an annotation, so none is left to label; add texts first",
            )?;
            Ok(JobRequest::Labels {
                classifier,
                to,
                every_item: Some(every_item),
                least_certain_first,
                jsonl,
                min_confidence,
            })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        let rows = if self.jsonl { SheetRows::Items } else { SheetRows::Imported };
        let sheet = Input::Sheet { rows, with_annotated: self.has_every_item() };
        self.classifier.clone().map(Input::Classifier).into_iter().chain([Input::Codebook, sheet]).collect()
    }

    fn can_use_gpu(&self) -> bool {
        self.classifier.is_some()
    }

    fn resumes(&self) -> bool {
        true
    }

    fn perform(&self, _: &Order, runtime: &Runtime) -> Result<JobResult> {
        let load = |_| ClassifierSet::from_files(&[r2a_files::read(file::MODEL.as_ref())?], runtime);
        let classifier = self.classifier.as_ref().map(load).transpose()?;
        let codebook = read_codebook()?;
        let mut coder = Coder::new(&codebook, classifier.as_ref(), runtime.progress)?;
        coder.min_confidence = self.min_confidence.unwrap_or(0.0);
        coder.checkpoint = Checkpoint::beside(Some(file::OUT.as_ref()), classifier.as_ref())?.into();
        let outline: Outline = serde_json::from_slice(&r2a_files::read(file::OUTLINE.as_ref())?)?;
        let rows = RowFile::new(File::open(file::SHEET)?).into_rows()?;
        let order = match self.least_certain_first {
            true => formats::Order::LeastCertainFirst,
            false => formats::Order::AsAdded,
        };
        let target =
            Target { out: File::create(file::OUT)?, format: self.format()?, order, scratch: Path::new(".") };
        if self.jsonl {
            write_lines(&coder, &outline, rows, target)?;
            return Ok(JobResult::Labels { items: outline.rows as u64, blank: 0, sent: None });
        }
        let mut coded = coder.write_sheet(&outline, rows, target)?;
        let sent = self.min_confidence.map(|_| send_to_people(coded.least_sure())).transpose()?;
        Ok(JobResult::Labels { items: coded.rows - coded.blank, blank: coded.blank, sent })
    }
}

/// Leaves their ids for the runner, and gives how many.
fn send_to_people(ids: Vec<String>) -> Result<u64> {
    std::fs::write(file::UNSURE, serde_json::to_vec(&ids)?)?;
    Ok(ids.len() as u64)
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a Option<String>,
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<String>,
    source: Option<String>,
    #[serde(flatten)]
    prediction: Prediction,
}

fn write_lines(
    coder: &Coder,
    outline: &Outline,
    rows: impl Iterator<Item = Result<SheetRow>>,
    target: Target<File>,
) -> Result<()> {
    let mut lines = Spool::new(target.order, target.scratch)?;
    coder.each(
        Some(outline.rows),
        rows,
        |_| true,
        Detail::Words,
        |SheetRow { id, text, .. }, answers| {
            for (place, (answer, mut prediction)) in answers.into_iter().enumerate() {
                let label = answer.label.map(|label| label.to_string()).or(answer
                    .labels
                    .iter()
                    .flatten()
                    .next()
                    .cloned());
                // People's answer may be another.
                match &answer.labels {
                    Some(labels) => prediction.keep_evidence_for(labels),
                    None if label != prediction.label => prediction.evidence.clear(),
                    None => {}
                }
                let line = Line {
                    id: &id,
                    text: &text,
                    question: coder.codebook.name_in_answers(place),
                    source: answer.source.map(|source| source.to_string()),
                    prediction: Prediction { label, labels: answer.labels, ..prediction },
                };
                lines.add(&serde_json::to_vec(&line)?, answer.confidence)?;
            }
            Ok(())
        },
    )?;
    let mut out = BufWriter::new(target.out);
    for line in lines.into_lines()? {
        out.write_all(&line?)?;
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}
