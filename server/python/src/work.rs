//! Runs work on a thread of its own, while Python's thread passes on its progress and listens for Ctrl-C.

use std::io;
use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use r2a_learn::progress::Progress;

const PATIENCE: Duration = Duration::from_millis(100);

/// An instance of `r2a._progress.Report`.
pub type Report<'py> = Bound<'py, PyAny>;

enum Event {
    Began(String, Option<usize>),
    Reached(usize),
    Note(String),
}

struct Reporter(SyncSender<Event>);

impl Reporter {
    /// After an interruption nobody listens, and this ends the work without a panic's message.
    fn send(&self, event: Event) {
        if self.0.send(event).is_err() {
            resume_unwind(Box::new(()));
        }
    }
}

impl Progress for Reporter {
    fn begin(&self, stage: &str, steps: Option<usize>) {
        self.send(Event::Began(stage.into(), steps));
    }

    fn reached(&self, step: usize) {
        self.send(Event::Reached(step));
    }

    fn figures(&self, _: f32, _: &str) {}

    fn note(&self, message: &str) {
        self.send(Event::Note(message.into()));
    }

    fn warn(&self, warning: anyhow::Error) {
        self.note(&format!("warning: {}", r2a::explain(&warning)));
    }
}

/// The next moment's events, and whether the work has ended. Taking the GIL for each step would slow both threads.
fn gather(events: &mut Receiver<Event>) -> (Vec<Event>, bool) {
    let (end, mut all) = (Instant::now() + PATIENCE, Vec::new());
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        match events.recv_timeout(left) {
            Ok(event) => {
                all.pop_if(|last| matches!(last, Event::Reached(_)));
                all.push(event);
            }
            Err(cause) => return (all, cause == RecvTimeoutError::Disconnected),
        }
    }
    (all, false)
}

pub fn perform<T: Send + 'static>(
    report: Report,
    work: impl FnOnce(&dyn Progress) -> anyhow::Result<T> + Send + 'static,
) -> PyResult<T> {
    let python = report.py();
    let (sender, mut events) = sync_channel(1_000);
    // As much as a command's main thread has.
    let worker = std::thread::Builder::new().stack_size(8 << 20).spawn(move || work(&Reporter(sender)))?;
    loop {
        let (all, has_ended) = python.detach(|| gather(&mut events));
        python.check_signals()?;
        for event in all {
            match event {
                Event::Began(stage, steps) => report.call_method1("begin", (stage, steps)),
                Event::Reached(step) => report.call_method1("reached", (step,)),
                Event::Note(message) => report.call_method1("note", (message,)),
            }?;
        }
        report.call_method0("draw")?;
        if has_ended {
            let outcome = python.detach(|| worker.join().ok());
            return outcome
                .ok_or(PyRuntimeError::new_err("r2a failed; standard error says why"))?
                .map_err(raised);
        }
    }
}

/// A fault of the system's becomes an `OSError` of its kind.
pub fn raised(error: anyhow::Error) -> PyErr {
    let cause = r2a::explain(&error);
    match error.downcast_ref::<io::Error>().filter(|own| own.raw_os_error().is_some()) {
        Some(own) => io::Error::new(own.kind(), cause).into(),
        None => PyValueError::new_err(cause),
    }
}
