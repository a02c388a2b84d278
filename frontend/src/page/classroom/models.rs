//! The bundle and the oracles, which run in a Web Worker.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_channel::oneshot;
use js_sys::Array;
use leptos::prelude::*;
use r2a_shared::classroom::{Finding, ModelKind, Query, Reading};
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

/// The latest reading of a query's text. It may trail the highlight during a drag.
#[derive(Clone, Copy)]
pub struct LiveReading {
    answer: Signal<Option<Arc<(Query, Reading)>>>,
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
            Finding::Started | Finding::Reading(_) => return Err("the model did not load".into()),
        }
        *self.loads.write() += 1;
        Ok(())
    }

    /// Keeps a reading up to date for as long as the calling component lives. The newest query wins.
    pub fn follow(self, query: impl Fn() -> Query + Send + Sync + 'static) -> LiveReading {
        let wanted = Memo::new(move |_| (query(), self.loads.get()));
        let latest = RwSignal::new(None::<(Arc<(Query, Reading)>, usize)>);
        let is_current = move || {
            let (query, loads) = &*wanted.read();
            latest.read().as_ref().is_some_and(|(answer, at)| answer.0 == *query && at == loads)
        };
        let asking = RwSignal::new(false);
        Effect::new(move || {
            if asking.get() || is_current() || self.bundle.read().is_none() || self.error.read().is_some() {
                return;
            }
            asking.set(true);
            let (query, loads) = wanted.get();
            spawn_local(async move {
                match self.call(&pack(&query, &JsValue::UNDEFINED)).await {
                    Ok(Finding::Reading(reading)) => {
                        let unfamiliar = reading.unfamiliar;
                        if latest.try_set(Some((Arc::new((query, reading)), loads))).is_none() {
                            self.unfamiliar.set(unfamiliar);
                        }
                    }
                    other => self.fail(&other.err().unwrap_or_default()),
                }
                asking.try_set(false);
            });
        });
        on_cleanup(move || self.unfamiliar.set(false));
        let answer = move || {
            let (query, loads) = &*wanted.read();
            latest
                .get()
                .filter(|(answer, at)| answer.0.text == query.text && at == loads)
                .map(|(answer, _)| answer)
        };
        LiveReading {
            answer: Signal::derive(answer),
            busy: Signal::derive(move || !is_current() && self.error.read().is_none()),
        }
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
