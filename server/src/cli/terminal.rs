use std::cell::{Cell, RefCell};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use r2a_learn::ClassifierSet;
use r2a_learn::progress::Progress;
use r2a_shared::tables::{LONG_SECONDS, rough_time};

use crate::time_left::TimeLeft;

/// A stage with at least this many seconds left prints its estimate as a line, so that a log has it too.
const MIN_PRINTED_SECONDS: u64 = 120;

/// A bar for each stage on a terminal. Dev figures are lines, so a log file gets them too.
pub struct Terminal {
    bar: RefCell<ProgressBar>,
    /// `None` once the stage has its first estimate, which is the only one printed.
    time_left: Cell<Option<TimeLeft>>,
    /// Follows the printed estimate, if that is over an hour.
    advice: Cell<Option<&'static str>>,
}

impl Default for Terminal {
    fn default() -> Self {
        Self { bar: RefCell::new(ProgressBar::hidden()), time_left: Cell::default(), advice: Cell::default() }
    }
}

impl Terminal {
    /// If this classifier uses pretrained models, an estimate of over an hour will suggest `r2a distil`.
    pub fn labelling_with(&self, classifier: &ClassifierSet) {
        let advice = ". In a few minutes, `r2a distil` makes a classifier that is dozens of times as fast";
        self.advice.set((!classifier.pretrained().is_empty()).then_some(advice));
    }

    pub fn clear(&self) {
        self.bar.borrow().finish_and_clear();
    }
}

impl Progress for Terminal {
    fn begin(&self, stage: &str, steps: Option<usize>) {
        self.clear();
        let (bar, template) = match steps {
            Some(steps) => {
                (ProgressBar::new(steps as u64), "{prefix} {bar:24} {pos}/{len}, {eta} left {wide_msg}")
            }
            None => (ProgressBar::no_length(), "{prefix} {spinner} step {pos}, {elapsed} {wide_msg}"),
        };
        self.time_left.set(Some(TimeLeft::of(steps)));
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        self.bar.replace(
            bar.with_style(style).with_prefix(stage.to_owned()).with_finish(ProgressFinish::AndClear),
        );
    }

    fn reached(&self, step: usize) {
        let bar = self.bar.borrow();
        let is_first = bar.position() == 0;
        bar.set_position(step as u64);
        // A resumed stage begins far along.
        if is_first {
            bar.reset_eta();
        }
        let Some(mut time_left) = self.time_left.take() else { return };
        match time_left.at(step, Instant::now()) {
            None => self.time_left.set(Some(time_left)),
            Some(..MIN_PRINTED_SECONDS) => {}
            Some(seconds) => {
                let advice = self.advice.get().filter(|_| seconds > LONG_SECONDS).unwrap_or_default();
                self.note(&format!("{}: {} left{advice}", bar.prefix(), rough_time(seconds)));
            }
        }
    }

    fn figures(&self, _: f32, figures: &str) {
        let bar = self.bar.borrow();
        bar.set_message(figures.to_owned());
        self.note(&format!("{}, step {}: {figures}", bar.prefix(), bar.position()));
    }

    fn note(&self, message: &str) {
        self.bar.borrow().suspend(|| note!("{message}"));
    }

    fn warn(&self, warning: anyhow::Error) {
        self.note(&format!("warning: {}", crate::advice::explain(&warning)));
    }
}
