//! The devices that can run the model, and which of them this browser offers.

use js_sys::{Function, Promise, Reflect};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::page::location::parameter;

/// The device that a Web Worker computes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Cpu,
    WebGpu,
}

impl Backend {
    pub const ALL: [Self; 2] = [Self::Cpu, Self::WebGpu];

    /// Its name in `?backend=`, and the start of its module's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::WebGpu => "webgpu",
        }
    }
}

/// The backend that `?backend=` asks for.
pub fn forced_backend() -> Option<Backend> {
    let name = parameter("backend")?;
    Backend::ALL.into_iter().find(|backend| backend.name().eq_ignore_ascii_case(&name))
}

/// The kind of WebGPU adapter that a browser offers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adapter {
    Hardware,
    Software,
}

/// Asked here, before the large WebGPU module is downloaded for nothing.
pub async fn adapter() -> Option<Adapter> {
    let gpu = get(&window().navigator(), "gpu")?;
    let request: Function = get(&gpu, "requestAdapter")?.dyn_into().ok()?;
    let adapter = JsFuture::from(Promise::from(request.call0(&gpu).ok()?)).await.ok()?;
    // Chrome had the flag on the adapter itself before it moved to `info`.
    let holders = [get(&adapter, "info")?, adapter];
    let is_fallback = holders.iter().any(|holder| is_set(holder, "isFallbackAdapter"));
    Some(if is_fallback { Adapter::Software } else { Adapter::Hardware })
}

/// Whether the browser asks pages to download less.
pub fn saves_data() -> bool {
    get(&window().navigator(), "connection").is_some_and(|connection| is_set(&connection, "saveData"))
}

/// `None` if `object` is not one.
fn get(object: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(object, &name.into()).ok()
}

fn is_set(object: &JsValue, name: &str) -> bool {
    get(object, name).is_some_and(|flag| flag.is_truthy())
}
