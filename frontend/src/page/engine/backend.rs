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
    [Backend::Cpu, Backend::WebGpu].into_iter().find(|backend| backend.name().eq_ignore_ascii_case(&name))
}

/// The kind of WebGPU adapter that a browser offers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adapter {
    Hardware,
    Software,
}

/// Asked here, before the large WebGPU module is downloaded for nothing.
pub async fn adapter() -> Option<Adapter> {
    let get = |object: &JsValue, name: &str| Reflect::get(object, &name.into()).ok();
    let gpu = get(&window().navigator(), "gpu")?;
    let request: Function = get(&gpu, "requestAdapter")?.dyn_into().ok()?;
    let adapter = JsFuture::from(Promise::from(request.call0(&gpu).ok()?)).await.ok()?;
    let is_fallback = get(&get(&adapter, "info")?, "isFallbackAdapter");
    Some(if is_fallback.is_some_and(|flag| flag.is_truthy()) { Adapter::Software } else { Adapter::Hardware })
}
