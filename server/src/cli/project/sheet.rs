use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use r2a_formats::{Format, Label};
use r2a_learn::{Classifier, Runtime};
use r2a_shared::api::JobKind;
use r2a_store::{Project, SheetRows, Store};

use crate::cli::sheet::{SheetOutput, sheet_format};
use crate::cli::terminal::Terminal;
use crate::cli::{Computing, output, print_line};
use crate::coding::Coder;

#[derive(Args)]
pub struct Sheet {
    /// The file to write, gzipped if its name ends in .gz. Only an earlier sheet is replaced [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The format to write [default: csv, or the one that --out's name stands for]
    #[arg(long, value_name = "FORMAT", value_parser = sheet_format(), ignore_case = true)]
    to: Option<Format>,
    /// A classifier from `r2a fit`, for the texts that nobody has annotated [default: the project's latest]
    #[arg(long, value_name = "FILE")]
    classifier: Option<PathBuf>,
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
        let inputs = store.file().into_iter().chain(self.classifier.as_deref());
        let output = SheetOutput::open(format, self.out.clone(), inputs)?;
        let mut rows = output.row_file()?;
        let outline = store.sheet(project, SheetRows::Imported, |_| true, &mut rows).await?;
        ensure!(outline.rows > 0, "the project has no texts yet; `r2a project import` adds them");

        let terminal = Terminal::default();
        let runtime = || self.computing.open().map(|compute| Runtime::new(compute, &terminal));
        let classifier = match (&self.classifier, store.latest_job(project, JobKind::Classifier).await?) {
            (Some(file), _) => Some(Classifier::load(file, &runtime()?)?),
            (None, Some(job)) => Some(Classifier::from_bytes(&store.job_file(&job.id).await?, &runtime()?)?),
            (None, None) => None,
        };
        if let Some(classifier) = &classifier {
            check_classes(classifier, project)?;
        }
        let coded =
            output.write(&outline, rows, &Coder { classifier: classifier.as_ref(), progress: &terminal })?;
        terminal.clear();
        if classifier.is_none() && coded.blank > 0 {
            eprintln!(
                "warning: {} of the rows have no label. To fill them, give --classifier, or train one in the console",
                coded.blank
            );
        }
        if self.out.is_some() { print_line(&coded) } else { Ok(()) }
    }
}

/// Another question's classifier would mix two codings in one column.
fn check_classes(classifier: &Classifier, project: &Project) -> Result<()> {
    let labels = &project.settings.labels;
    for class in &classifier.info.classes {
        ensure!(
            labels.iter().any(|label| class.is_same_class(&Label::Text(label.clone()))),
            "the classifier gives the label \"{class}\", and the project's labels are {labels:?}"
        );
    }
    Ok(())
}
