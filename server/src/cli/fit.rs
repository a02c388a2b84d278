use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::terminal::Terminal;
use super::{Computing, parse_weight, print_line};
use crate::data::{Label, read_rows};
use crate::files;
use crate::learn::document::Labelling;
use crate::learn::target::{self, Fitted, FittedInfo, Method, Settings};
use crate::learn::{Preset, Run};

#[derive(Args)]
pub struct Fit {
    #[arg(long, value_enum)]
    method: Method,
    /// JSON Lines with text, label and rationales
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// Labelled rows, like those you will predict, that choose when to stop and calibrate the probabilities [default: a fifth of --train, held out]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Not read by these methods: give unlabelled text to `r2a train`
    #[arg(long, value_name = "FILE")]
    unlabelled: Option<PathBuf>,
    /// A bundle from `r2a train` [default: the built-in one]
    #[arg(long, value_name = "BUNDLE")]
    model: Option<PathBuf>,
    /// The classifier to write
    #[arg(long, value_name = "CLASSIFIER")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t = Preset::Default)]
    preset: Preset,
    /// Weight of the attention loss; of several, as in 0.1,1,10, the dev loss chooses [default: 1]
    #[arg(long, value_name = "W", value_parser = parse_weight, value_delimiter = ',')]
    lambda: Vec<f32>,
    /// The most training steps [default: 200]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroUsize>,
    /// Steps between dev checks [default: 20]
    #[arg(long, value_name = "N")]
    check_every: Option<NonZeroUsize>,
    #[command(flatten)]
    computing: Computing,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        files::check_output(
            &self.out,
            [&self.dev, &self.unlabelled, &self.model].into_iter().flatten().chain([&self.train]),
        )?;
        if self.unlabelled.is_some() {
            eprintln!(
                "warning: this method does not read --unlabelled; to adapt to that text, give it to `r2a train`"
            );
        }
        let train = read_rows(&self.train)?;
        if let Some(row) = train.iter().find(|row| row.label.as_ref().is_some_and(Label::is_fraction)) {
            bail!(
                "{}: the label looks like a rating, and `fit` learns classes; quote it if it is a class name",
                row.place
            );
        }
        let dev = self.dev.as_deref().map(read_rows).transpose()?;
        let terminal = Terminal::default();
        let classes = Labelling::classes(&train, &terminal)?;
        let labels = classes.labels.clone();
        let labelling = Labelling::Classes(classes);

        let compute = self.computing.open()?;
        let (bundle, _) = files::open_bundle(self.model.as_deref(), &compute.device)?;
        let documents = |rows| labelling.documents(rows, &bundle.lexicon.tokenizer);
        let (train, dev) = (documents(&train)?, dev.as_deref().map(documents).transpose()?);
        let settings = self.settings();
        compute.capacity.check(
            train.iter().chain(dev.iter().flatten()).map(|text| text.ids.len()),
            settings.batch_size,
        )?;
        let (method, seed) = (self.method, self.computing.seed);
        let run = Run { lexicon: &bundle.lexicon, device: &compute.device, seed, progress: &terminal };
        let fit = target::Fit { bundle: &bundle, method, classes: labels.len(), settings: &settings, run };
        let (model, outcome) = fit.fit(&train, dev.as_deref())?;
        terminal.clear();

        let credits = bundle.info.credits();
        let info =
            FittedInfo { method, classes: labels, credits, seed, device: compute.description, outcome };
        let fitted = Fitted { info, lexicon: bundle.lexicon, model };
        files::write_whole(&self.out, &fitted.to_bytes())?;
        eprintln!("Wrote {}", self.out.display());
        print_line(&fitted.info)
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::new(self.preset);
        if !self.lambda.is_empty() {
            settings.lambdas.clone_from(&self.lambda);
        }
        let schedule = &mut settings.schedule;
        schedule.max_steps = self.steps.map(usize::from).or(schedule.max_steps);
        schedule.check_every = self.check_every.map_or(schedule.check_every, usize::from);
        settings
    }
}
