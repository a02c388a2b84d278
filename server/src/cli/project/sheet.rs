use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use r2a_formats::Format;
use r2a_learn::{ClassifierSet, Runtime};
use r2a_shared::api::JobKind;
use r2a_store::{Project, SheetRows, Store};

use crate::cli::sheet::{SheetOutput, confidence, sheet_format};
use crate::cli::terminal::Terminal;
use crate::cli::{Computing, output, print_line};
use crate::coding::{Checkpoint, Coder};

#[derive(Args)]
pub struct Sheet {
    /// The file to write, gzipped if its name ends in .gz. Only an earlier sheet is replaced [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The format to write [default: csv, or the one that --out's name stands for]
    #[arg(long, value_name = "FORMAT", value_parser = sheet_format(), ignore_case = true)]
    to: Option<Format>,
    /// A classifier from `r2a fit`, for the texts that nobody has annotated. Give it once for each question [default: the project's latest]
    #[arg(long, value_name = "FILE")]
    classifier: Vec<PathBuf>,
    /// Leave blank a predicted answer that is less sure than this, such as 0.95
    #[arg(long, value_name = "P", value_parser = confidence)]
    min_confidence: Option<f32>,
    #[command(flatten)]
    computing: Computing,
}

impl Sheet {
    pub fn scratch_folder(&self) -> PathBuf {
        output::scratch_folder(self.out.as_deref())
    }

    pub async fn run(mut self, store: &Store, project: &Project) -> Result<()> {
        self.out = output::file_only(self.out);
        let format = self.to.or(self.out.as_deref().and_then(Format::of)).unwrap_or(Format::Csv);
        let inputs = store.file().into_iter().chain(self.classifier.iter().map(PathBuf::as_path));
        let output = SheetOutput::open(format, self.to.is_some(), self.out.clone(), inputs)?;
        let mut rows = output.row_file()?;
        let outline = store.sheet(project, SheetRows::Imported, |_| true, &mut rows).await?;
        ensure!(outline.rows > 0, "the project has no texts yet; `r2a project import` adds them");

        let terminal = Terminal::default();
        let runtime = || self.computing.open().map(|compute| Runtime::new(compute, &terminal));
        let classifier = match (&self.classifier[..], store.latest_job(project, JobKind::Classifier).await?) {
            ([], None) => None,
            ([], Some(job)) => {
                Some(ClassifierSet::from_files(&[store.job_file(&job.id).await?], &runtime()?)?)
            }
            (files, _) => Some(ClassifierSet::load(files, &runtime()?)?),
        };
        let mut coder = Coder::new(project.codebook(), classifier.as_ref(), &terminal)?;
        coder.min_confidence = self.min_confidence.unwrap_or(0.0);
        coder.checkpoint = Checkpoint::beside(self.out.as_deref(), classifier.as_ref())?.into();
        classifier.iter().for_each(|classifier| terminal.labelling_with(classifier));
        let coded = output.write(&outline, rows, &coder)?;
        terminal.clear();
        let untrained = coder
            .question_names()
            .into_iter()
            .enumerate()
            .filter(|(place, _)| !coder.predicting.is_trained(*place));
        let untrained: Vec<_> = untrained.map(|(_, name)| name).collect();
        if !untrained.is_empty() && coded.blank > 0 {
            note!(
                "warning: {} of the rows lack an answer, and no classifier answers {untrained:?}. To fill them, give --classifier, or train one in the console",
                coded.blank
            );
        }
        if self.out.is_some() { print_line(&coded) } else { Ok(()) }
    }
}
