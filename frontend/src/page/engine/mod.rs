//! Keeps attention up to date with a draft, on whichever Web Worker suits.
//!
//! The CPU answers at once. With a hardware adapter, WebGPU is timed on each text in the background, and
//! leads only for as long as it passes that [`Trial`]. A backend can be chosen instead.

mod backend;
mod trial;
mod worker_handle;

use std::sync::Arc;

use backend::Adapter;
pub use backend::Backend;
use js_sys::{ArrayBuffer, Float32Array};
use leptos::prelude::*;
use leptos::task::spawn_local;
use r2a_shared::protocol::{File, MODELS_URL, ModelSummary, Reply, START_URL, TABLE_URL};
use r2a_shared::text::Span;
use trial::{FRAME_MILLISECONDS, Trial};
use wasm_bindgen::{JsCast, JsValue};
use worker_handle::WorkerHandle;

use super::client::fetch_bytes;
use super::passage::{Draft, Passage};
use super::signals::prune_subscribers;
use super::wording::UNFAMILIAR;

/// A weight for each word, and how they were computed.
#[derive(Clone)]
pub struct AttentionResult {
    pub weights: Arc<[f32]>,
    pub backend: Backend,
    pub milliseconds: f64,
    /// Whether the model knows few of the words.
    pub unfamiliar: bool,
    version: Version,
}

/// Counts texts opened, and changes of text or highlight.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    text: usize,
    change: usize,
}

#[derive(Default)]
struct AttentionRequest {
    passage: Arc<Passage>,
    highlights: Vec<Span>,
    version: Version,
}

/// A draft's attention, and the state of the Web Workers that compute it.
#[derive(Clone, Copy)]
pub struct Engine {
    /// The latest weights for the open text. They may trail the highlight during a drag.
    pub answer: RwSignal<Option<AttentionResult>>,
    pub busy: RwSignal<bool>,
    pub model: RwSignal<Option<ModelSummary>>,
    /// Whether the open text needs more of the model than has arrived.
    pub waiting: RwSignal<bool>,
    pub software_adapter: RwSignal<bool>,
    /// The backend that is kept to, if the trial is not to decide.
    pub chosen: RwSignal<Option<Backend>>,
    /// How long each of [`Backend::ALL`] last took on the open text, in milliseconds.
    pub times: RwSignal<[Option<f64>; 2]>,
    /// Why the CPU is at work where WebGPU was asked for.
    pub notice: RwSignal<Option<String>>,
    /// Why there are no weights.
    pub error: RwSignal<Option<String>>,
    /// What a project's bundle is fetched with.
    token: StoredValue<Option<String>>,
    state: StoredValue<State, LocalStorage>,
}

#[derive(Default)]
struct State {
    forced: Option<Backend>,
    /// Where the bundle is from. Until there is one, no Web Worker starts.
    url: Option<String>,
    files: Vec<(File, ArrayBuffer)>,
    /// Whether the bundle is in parts, and its table has not been asked for.
    table_to_fetch: bool,
    request: AttentionRequest,
    cpu: Option<WorkerHandle>,
    gpu: Option<WorkerHandle>,
    looked_for_gpu: bool,
    /// Whether the backend that does not lead gets each request too, to be timed.
    times_both: bool,
    trial: Trial,
    broken: bool,
}

impl Engine {
    /// Follows a draft. Nothing is computed until a model is chosen.
    pub fn follow(draft: Draft) -> Self {
        let engine = Self {
            answer: RwSignal::default(),
            busy: RwSignal::new(true),
            model: RwSignal::default(),
            waiting: RwSignal::default(),
            software_adapter: RwSignal::default(),
            chosen: RwSignal::default(),
            times: RwSignal::default(),
            notice: RwSignal::default(),
            error: RwSignal::default(),
            token: StoredValue::default(),
            state: StoredValue::new_local(State::default()),
        };
        Effect::new(move || {
            engine.update(|state| engine.ask(state, draft.passage.get(), draft.highlights()))
        });
        engine
    }

    /// Runs the server's own bundle. Its table is always fetched whole, so the server learns nothing of the text.
    pub fn use_own_model(self) {
        self.load(File::Start, START_URL.into());
    }

    /// Runs the bundle at `url` from now on. Asking for the same one again retries it if it has failed.
    fn load(self, file: File, url: String) {
        if self.state.with_value(|state| state.url.as_ref() == Some(&url) && !state.broken) {
            return;
        }
        self.answer.set(None);
        self.model.set(None);
        self.error.set(None);
        self.update(|state| {
            let request = std::mem::take(&mut state.request);
            let forced = backend::forced_backend();
            *state = State {
                url: Some(url.clone()),
                request,
                forced,
                table_to_fetch: file == File::Start,
                ..State::default()
            };
        });
        self.fetch(file, url.clone(), url);
    }

    /// Fetches a file of the bundle at `bundle`, which may no longer be the one in use when it comes.
    fn fetch(self, file: File, url: String, bundle: String) {
        // Not tied to the caller, which may be gone before the download ends.
        wasm_bindgen_futures::spawn_local(async move {
            let bytes = fetch_bytes(&url, self.token.get_value().as_deref()).await;
            self.update(|state| match bytes {
                _ if state.url != Some(bundle) => {}
                Ok(bytes) => state.files.push((file, bytes)),
                Err(cause) => self.fail(state, Backend::Cpu, &cause),
            });
        });
    }

    /// Keeps to a backend from now on, or with none lets the trial decide. Choosing WebGPU downloads it.
    pub fn choose(self, backend: Option<Backend>) {
        self.notice.set(None);
        self.update(|state| {
            state.gpu.take_if(|_| backend.is_none() && self.software_adapter.get_untracked());
            state.forced = backend;
            state.times_both = backend.is_some();
            state.looked_for_gpu = state.gpu.is_some();
            state.trial = Trial::default();
            state.request.version.change += 1;
        });
    }

    /// An invite, or an annotator's or the owner's token.
    pub fn authorize(self, token: &str) {
        self.token.set_value(Some(token.into()));
    }

    /// Runs a project's bundle, if it has one.
    pub fn use_model(self, id: Option<&str>) {
        if let Some(id) = id {
            self.load(File::Bundle, format!("{MODELS_URL}/{id}"));
        }
    }

    /// See [`prune_subscribers`].
    pub fn prune_subscribers(self) {
        prune_subscribers(self.answer);
        prune_subscribers(self.model);
        [self.busy, self.waiting, self.software_adapter].into_iter().for_each(prune_subscribers);
        [self.notice, self.error].into_iter().for_each(prune_subscribers);
    }

    /// The latest weights for the open text.
    pub fn weights(self) -> Option<Arc<[f32]>> {
        self.answer.read().as_ref().map(|answer| answer.weights.clone())
    }

    /// What a reader should know about the weights on show.
    pub fn remark(self) -> Option<String> {
        let unfamiliar = self.answer.read().as_ref().is_some_and(|answer| answer.unfamiliar);
        self.notice.get().or(unfamiliar.then(|| UNFAMILIAR.into()))
    }

    /// Applies a change, then gives each Web Worker whatever it should now be doing.
    fn update(self, change: impl FnOnce(&mut State)) {
        let state = &mut *self.state.write_value();
        change(state);
        if state.broken || state.url.is_none() {
            return self.busy.set(false);
        }
        let text = state.request.version.text;
        let wants_gpu = match state.forced {
            Some(backend) => backend == Backend::WebGpu,
            // Not before the CPU can read any text: its download would delay that.
            None => {
                self.answer.read_untracked().is_some()
                    && state.files.last().is_some_and(|file| file.0 != File::Start)
            }
        };
        if wants_gpu && !std::mem::replace(&mut state.looked_for_gpu, true) {
            self.look_for_gpu();
        }
        let gpu_leads = state.leader() == Backend::WebGpu;
        if (!gpu_leads || state.times_both) && state.cpu.is_none() {
            self.spawn(state, Backend::Cpu);
        }
        for (worker_handle, leads) in [(&mut state.cpu, !gpu_leads), (&mut state.gpu, gpu_leads)] {
            let Some(worker_handle) = worker_handle else { continue };
            worker_handle.offer_files(&state.files);
            if leads || state.times_both {
                worker_handle.offer(&state.request);
            }
        }
        // It starts once the CPU has answered, so as not to slow the text's first weights.
        let is_on_trial =
            state.forced.is_none() && !gpu_leads && !state.trial.has_failed() && state.cpu_time().is_some();
        if let Some(gpu) = state.gpu.as_mut().filter(|gpu| is_on_trial && gpu.declined != Some(text)) {
            gpu.repeat(&state.request);
        }
        self.chosen.set(state.forced);
        self.times.set([&state.cpu, &state.gpu].map(|worker_handle| worker_handle.as_ref()?.time_on(text)));
        let shown = self.answer.read_untracked().as_ref().map(|answer| answer.version);
        self.busy.set(shown != Some(state.request.version) && self.error.read_untracked().is_none());
    }

    fn ask(self, state: &mut State, passage: Arc<Passage>, highlights: Vec<Span>) {
        let mut version = state.request.version;
        version.change += 1;
        if !Arc::ptr_eq(&passage, &state.request.passage) {
            version.text += 1;
            state.trial = Trial::default();
            self.answer.set(None);
            if !state.broken {
                self.error.set(None);
            }
            if state.gpu.is_some() {
                self.notice.set(None);
            }
        }
        state.request = AttentionRequest { passage, highlights, version };
    }

    fn look_for_gpu(self) {
        spawn_local(async move {
            let adapter = backend::adapter().await;
            self.software_adapter.set(adapter == Some(Adapter::Software));
            self.update(|state| match (adapter, state.forced) {
                // Another choice may have been made meanwhile.
                (_, forced) if state.gpu.is_some() || forced == Some(Backend::Cpu) => {}
                (Some(Adapter::Hardware), None) if backend::saves_data() => {}
                (Some(Adapter::Hardware), _) | (Some(_), Some(_)) => self.spawn(state, Backend::WebGpu),
                (None, Some(_)) => self.fail(state, Backend::WebGpu, "this browser offers no adapter"),
                (_, None) => {}
            });
        });
    }

    fn spawn(self, state: &mut State, backend: Backend) {
        match WorkerHandle::spawn(backend, move |reply, weights| {
            self.update(|state| self.receive(state, backend, reply, weights))
        }) {
            Ok(worker_handle) => *state.worker_handle(backend) = Some(worker_handle),
            Err(cause) => self.fail(state, backend, &cause),
        }
    }

    fn receive(self, state: &mut State, backend: Backend, reply: Reply, weights: JsValue) {
        let text = state.request.version.text;
        // The table is fetched only now, or it would slow the downloads that the first weights need.
        let has_tried = matches!(reply, Reply::Attention { .. } | Reply::Waiting);
        if has_tried && std::mem::take(&mut state.table_to_fetch) {
            self.fetch(File::Table, TABLE_URL.into(), START_URL.into());
        }
        let is_in_background = backend != state.leader() && (backend == Backend::WebGpu || state.times_both);
        if !is_in_background {
            self.waiting.set(reply == Reply::Waiting);
        }
        let Some(worker_handle) = state.worker_handle(backend) else { return };
        worker_handle.idle = !matches!(reply, Reply::Started | Reply::Waiting);
        let version = worker_handle.asked;
        match reply {
            Reply::Started => worker_handle.started = true,
            Reply::Ready(model) => self.model.set(Some(model)),
            Reply::Failed(cause) => self.fail(state, backend, &cause),
            Reply::Waiting => {}
            _ if version.text != text => {}
            Reply::Declined(reason) => {
                worker_handle.declined = Some(text);
                match backend {
                    Backend::Cpu => self.error.set(Some(format!("No attention: {reason}."))),
                    Backend::WebGpu if is_in_background && state.forced != Some(backend) => {}
                    Backend::WebGpu => self.notice.set(Some(format!("Running on the CPU: {reason}."))),
                }
            }
            Reply::Attention { milliseconds, unfamiliar } => {
                worker_handle.answered = Some((text, milliseconds));
                if backend == Backend::WebGpu && state.forced.is_none() {
                    state.time_gpu(milliseconds);
                }
                let shown =
                    self.answer.read_untracked().as_ref().map(|answer| (answer.version, answer.backend));
                let leads = backend == state.leader();
                let is_newer = shown.is_none_or(|shown| shown.0 < version);
                let is_chosen =
                    state.forced == Some(backend) && shown.is_some_and(|shown| shown.0 == version);
                // The answer with which WebGPU takes the lead is shown, since the CPU may now never be asked for it.
                if (is_newer || is_chosen) && (!is_in_background || leads) {
                    self.answer.set(Some(AttentionResult {
                        weights: weights.unchecked_into::<Float32Array>().to_vec().into(),
                        backend,
                        milliseconds,
                        unfamiliar,
                        version,
                    }));
                }
            }
        }
    }

    fn fail(self, state: &mut State, backend: Backend, cause: &str) {
        state.gpu = None;
        match backend {
            Backend::WebGpu => {
                if state.forced.replace(Backend::Cpu) == Some(Backend::WebGpu) {
                    self.notice.set(Some(format!("Running on the CPU instead of WebGPU: {cause}.")));
                }
                // The weights on show are computed again, so that they are the CPU's own.
                state.request.version.change += 1;
            }
            Backend::Cpu => {
                state.cpu = None;
                state.broken = true;
                self.notice.set(None);
                self.error.set(Some(format!("The model cannot run: {cause}. Reload the page to try again.")));
            }
        }
    }
}

impl State {
    fn worker_handle(&mut self, backend: Backend) -> &mut Option<WorkerHandle> {
        match backend {
            Backend::Cpu => &mut self.cpu,
            Backend::WebGpu => &mut self.gpu,
        }
    }

    /// The backend whose weights are shown.
    fn leader(&self) -> Backend {
        let text = self.request.version.text;
        let gpu_leads = match (&self.gpu, self.forced) {
            (Some(gpu), _) if gpu.declined == Some(text) => false,
            (Some(_), None) => self.trial.has_passed(),
            // After the switch, the CPU carries on until WebGPU has loaded and answered.
            (gpu, Some(Backend::WebGpu)) => {
                !self.times_both || gpu.as_ref().is_some_and(|gpu| gpu.time_on(text).is_some())
            }
            (_, _) => false,
        };
        if gpu_leads { Backend::WebGpu } else { Backend::Cpu }
    }

    /// How long the CPU's latest answer on the open text took.
    fn cpu_time(&self) -> Option<f64> {
        self.cpu.as_ref()?.time_on(self.request.version.text)
    }

    /// Stops WebGPU for good if it fails its trial where the CPU is in time. Otherwise the text may just be long.
    fn time_gpu(&mut self, milliseconds: f64) {
        self.trial.record(milliseconds);
        if self.trial.has_failed() && self.cpu_time().is_some_and(|time| time <= FRAME_MILLISECONDS) {
            self.gpu = None;
        }
    }
}
