//! A job's progress, as its process reports it.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::time::{Duration, Instant};

use r2a_learn::progress::Progress;
use r2a_shared::api::{JobProgress, LossCurve};

use super::Message;
use crate::time_left::TimeLeft;

const PAUSE: Duration = Duration::from_millis(200);
const MAX_NOTES: usize = 40;

pub struct Recorder {
    progress: RefCell<JobProgress>,
    /// Whether the last curve is the present stage's.
    has_curve: Cell<bool>,
    sent: Cell<Instant>,
    time_left: RefCell<TimeLeft>,
}

pub fn send(message: &Message) {
    let line = serde_json::to_string(message).expect("it is plain data");
    // If the server has gone, this process is about to end too.
    let _ = writeln!(std::io::stdout(), "{line}");
}

impl Recorder {
    pub fn new(progress: JobProgress) -> Self {
        Self {
            progress: progress.into(),
            has_curve: false.into(),
            sent: Instant::now().into(),
            time_left: RefCell::default(),
        }
    }

    pub fn change(&self, change: impl FnOnce(&mut JobProgress)) {
        change(&mut self.progress.borrow_mut());
        send(&Message::Progress(self.progress.borrow().clone()));
        self.sent.set(Instant::now());
    }
}

impl Progress for Recorder {
    fn begin(&self, stage: &str, steps: Option<usize>) {
        self.has_curve.set(false);
        self.time_left.replace(TimeLeft::of(steps));
        self.change(|progress| {
            (progress.stage, progress.step, progress.steps, progress.seconds_left) =
                (stage.into(), 0, steps.map(|steps| steps as u64), None)
        });
    }

    fn reached(&self, step: usize) {
        self.progress.borrow_mut().step = step as u64;
        let seconds_left = self.time_left.borrow_mut().at(step, Instant::now());
        if self.sent.get().elapsed() > PAUSE {
            self.change(|progress| progress.seconds_left = seconds_left);
        }
    }

    fn figures(&self, loss: f32, _: &str) {
        self.change(|JobProgress { stage, step, losses, .. }| {
            let resumes = losses
                .last()
                .is_some_and(|last| last.stage == *stage && last.points.iter().all(|point| point.0 < *step));
            if !self.has_curve.replace(true) && !resumes {
                losses.push(LossCurve { stage: stage.clone(), points: Vec::new() });
            }
            losses
                .last_mut()
                .expect("there is a curve")
                .points
                .extend(loss.is_finite().then_some((*step, loss)));
        });
    }

    fn note(&self, message: &str) {
        self.change(|progress| {
            progress.notes.push(message.into());
            progress.notes.drain(..progress.notes.len().saturating_sub(MAX_NOTES));
        });
    }

    fn warn(&self, warning: anyhow::Error) {
        self.note(&format!("warning: {}", crate::advice::explain(&warning)));
    }
}
