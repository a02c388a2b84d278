//! The bundle and the oracles, which run in a Web Worker.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_channel::oneshot;
use js_sys::Array;
use leptos::prelude::*;
use r2a_shared::classroom::{Finding, Fitted, ModelKind, Query, Reading, Work};
use r2a_shared::protocol::{ModelSummary, START_URL, TABLE_URL};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::lesson::Side;
use crate::messages::pack;
use crate::page::client::fetch_bytes;
use crate::page::web_worker::WebWorker;

/// The models that the classroom's Web Worker has loaded.
#[derive(Clone, Copy)]
pub struct Models {
    pub bundle: RwSignal<Option<ModelSummary>>,
    /// The name of the instructor's oracle's file.
    own_oracle: RwSignal<Option<String>>,
    pub error: RwSignal<Option<String>>,
    /// Whether the text on show seems to be in a language that the bundle does not know.
    pub unfamiliar: RwSignal<bool>,
    /// How many files the Web Worker has taken.
    loads: RwSignal<usize>,
    web_worker: StoredValue<Option<WebWorker>, LocalStorage>,
    /// The Web Worker answers in order.
    waiting: StoredValue<VecDeque<oneshot::Sender<Finding>>>,
}

/// A model whose attention R2A's is compared with.
#[derive(Clone, PartialEq)]
pub struct Oracle {
    /// The task's name, or the file's.
    pub name: String,
    /// The same without the start that all tasks share.
    pub short: String,
    /// `None` for the instructor's own.
    pub head: Option<usize>,
}

/// A request with its answer, once there is one.
type Answered<R, A> = Option<Arc<(R, A)>>;

/// The latest reading of a query's text. It may trail the highlight during a drag.
#[derive(Clone, Copy)]
pub struct LiveReading {
    answer: Signal<Answered<Query, Reading>>,
    pub busy: Signal<bool>,
}

impl Models {
    /// Starts the Web Worker, and loads the server's own bundle.
    pub fn start() -> Self {
        let (started, start) = oneshot::channel();
        let models = Self {
            bundle: RwSignal::default(),
            own_oracle: RwSignal::default(),
            error: RwSignal::default(),
            unfamiliar: RwSignal::default(),
            loads: RwSignal::default(),
            web_worker: StoredValue::new_local(None),
            waiting: StoredValue::new([started].into()),
        };
        spawn_local(async move {
            let load = async {
                let web_worker =
                    WebWorker::spawn("classroom_worker", move |finding, _| models.receive(finding))?;
                models.web_worker.set_value(Some(web_worker));
                let parts = Array::of2(
                    &fetch_bytes(START_URL, None).await?.into(),
                    &fetch_bytes(TABLE_URL, None).await?.into(),
                );
                start.await.map_err(|_| "its worker stopped")?;
                models.load(ModelKind::Bundle, "", &parts).await
            };
            load.await.unwrap_or_else(|cause| models.fail(&cause));
        });
        models
    }

    /// Loads a bundle or an oracle. A file that cannot be used changes nothing.
    pub async fn load(self, kind: ModelKind, name: &str, files: &Array) -> Result<(), String> {
        match self.call(&pack(&kind, files)).await? {
            Finding::Bundle(summary) => self.bundle.set(Some(summary)),
            Finding::Oracle => self.own_oracle.set(Some(name.into())),
            Finding::Refused(cause) | Finding::Failed(cause) => return Err(cause),
            Finding::Started | Finding::Reading(_) | Finding::Fitted(_) => {
                return Err("the model did not load".into());
            }
        }
        *self.loads.write() += 1;
        Ok(())
    }

    /// Keeps a reading up to date for as long as the calling component lives.
    pub fn follow(self, query: impl Fn() -> Query + Send + Sync + 'static) -> LiveReading {
        let query = Memo::new(move |_| query());
        let reading = |finding| if let Finding::Reading(reading) = finding { Some(reading) } else { None };
        let (latest, busy) = self.keep_current(query, Work::Read, reading);
        Effect::new(move || self.unfamiliar.set(latest.get().is_some_and(|answer| answer.1.unfamiliar)));
        on_cleanup(move || self.unfamiliar.set(false));
        let answer = move || latest.get().filter(|answer| answer.0.text == query.read().text);
        LiveReading { answer: Signal::derive(answer), busy }
    }

    /// Likewise for the payoff's classifiers. It also gives whether newer ones are on their way.
    pub fn fit(self, marks: Memo<Vec<Vec<bool>>>) -> (Memo<Option<Fitted>>, Signal<bool>) {
        let fitted = |finding| if let Finding::Fitted(fitted) = finding { Some(fitted) } else { None };
        let (latest, busy) = self.keep_current(marks, Work::Fit, fitted);
        (Memo::new(move |_| latest.get().map(|answer| answer.1.clone())), busy)
    }

    /// The latest request that the loaded models have answered, and whether it is out of date. The newest request wins.
    fn keep_current<R, A>(
        self,
        request: Memo<R>,
        work: fn(R) -> Work,
        answer_of: fn(Finding) -> Option<A>,
    ) -> (Signal<Answered<R, A>>, Signal<bool>)
    where
        R: Clone + PartialEq + Send + Sync + 'static,
        A: Send + Sync + 'static,
    {
        let stored = RwSignal::new((None::<Arc<(R, A)>>, 0));
        let latest = Signal::derive(move || {
            let (answer, loads) = stored.get();
            answer.filter(|_| loads == self.loads.get())
        });
        let is_current = move || {
            let wanted = request.read();
            latest.get().is_some_and(|answer| answer.0 == *wanted)
        };
        let asking = RwSignal::new(false);
        Effect::new(move || {
            if asking.get() || is_current() || self.bundle.read().is_none() || self.error.read().is_some() {
                return;
            }
            asking.set(true);
            let request = request.get();
            let loads = self.loads.get();
            spawn_local(async move {
                match self.call(&pack(&work(request.clone()), &JsValue::UNDEFINED)).await.map(answer_of) {
                    Ok(Some(answer)) => drop(stored.try_set((Some(Arc::new((request, answer))), loads))),
                    other => self.fail(&other.err().unwrap_or_default()),
                }
                asking.try_set(false);
            });
        });
        (latest, Signal::derive(move || !is_current() && self.error.read().is_none()))
    }

    /// The bundle's task heads, and then the instructor's own oracle.
    pub fn oracles(self) -> Vec<Oracle> {
        let tasks = self.bundle.get().map(|bundle| bundle.tasks).unwrap_or_default();
        let start =
            tasks.first().and_then(|first| first.split_inclusive(['-', '_']).next()).unwrap_or_default();
        let is_shared = tasks.iter().all(|task| task.starts_with(start) && task.len() > start.len());
        let head = |(index, task): (usize, &String)| Oracle {
            name: task.clone(),
            short: task[if is_shared { start.len() } else { 0 }..].into(),
            head: Some(index),
        };
        let own = self.own_oracle.get().map(|name| Oracle { short: name.clone(), name, head: None });
        tasks.iter().enumerate().map(head).chain(own).collect()
    }

    /// The oracle for a side's question. The instructor's own answers a question that is its file's name, or
    /// that no task head is named after.
    pub fn oracle(self, side: Side) -> Option<Oracle> {
        let oracles = self.oracles();
        let question = side.question.get().to_lowercase();
        let is_named = |oracle: &&Oracle| {
            [&oracle.name[..], oracle.short.split('.').next().unwrap_or_default()]
                .iter()
                .any(|name| name.to_lowercase() == question)
        };
        let own = oracles.last().filter(|oracle| oracle.head.is_none());
        let unasked = oracles.get(side.place).or(oracles.first()).filter(|_| question.is_empty());
        oracles.iter().rev().find(is_named).or(own).or(unasked).cloned()
    }

    /// What to call a side's question.
    pub fn question(self, side: Side) -> String {
        let question = side.question.get();
        let oracle = self.oracle(side).filter(|oracle| question.is_empty() || oracle.name == question);
        oracle.map_or(question, |oracle| oracle.short)
    }

    async fn call(self, message: &JsValue) -> Result<Finding, String> {
        let (sender, answer) = oneshot::channel();
        if self.web_worker.read_value().as_ref().is_some_and(|web_worker| web_worker.post(message).is_ok()) {
            self.waiting.write_value().push_back(sender);
        } else {
            drop(sender);
        }
        match answer.await.map_err(|_| "the model has stopped")? {
            Finding::Refused(cause) => Err(cause),
            finding => Ok(finding),
        }
    }

    fn receive(self, finding: Result<Finding, String>) {
        match finding {
            Err(cause) | Ok(Finding::Failed(cause)) => self.fail(&cause),
            Ok(finding) => drop(self.waiting.write_value().pop_front().map(|waiting| waiting.send(finding))),
        }
    }

    fn fail(self, cause: &str) {
        self.error
            .write()
            .get_or_insert(format!("the model cannot run: {cause}. Reload the page to try again"));
        self.web_worker.set_value(None);
        self.waiting.write_value().clear();
    }
}

impl LiveReading {
    /// Reads from the latest reading and its query, if there is one.
    pub fn with<T>(self, read: impl FnOnce(&Query, &Reading) -> Option<T>) -> Option<T> {
        self.answer.get().and_then(|answer| read(&answer.0, &answer.1))
    }

    /// One of the query's highlights, as weights.
    pub fn highlight(self, index: usize) -> Option<Arc<[f32]>> {
        self.with(|query, _| {
            Some(r2a_shared::classroom::as_weights(&query.highlights.get(index)?.marks).into())
        })
    }

    /// R2A's attention for that highlight.
    pub fn generated(self, index: usize) -> Option<Arc<[f32]>> {
        self.with(|_, reading| Some(reading.generated.get(index)?[..].into()))
    }

    /// An oracle's attention for the text.
    pub fn of_oracle(self, oracle: Option<Oracle>) -> Option<Arc<[f32]>> {
        self.with(|_, reading| match oracle?.head {
            Some(head) => Some(reading.heads.get(head)?[..].into()),
            None => Some(reading.oracle.as_ref()?[..].into()),
        })
    }
}
