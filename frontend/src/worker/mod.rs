//! The Web Workers that run models, and how each talks to its page.

#[cfg(feature = "cpu")]
pub mod classroom;
pub mod live;

use futures_channel::mpsc::UnboundedReceiver;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::messages::pack;

/// Runs `serve`, and tells `fail` why if it stops or panics.
fn run(fail: fn(String), serve: impl Future<Output = Result<(), String>> + 'static) {
    std::panic::set_hook(Box::new(move |panic| fail(panic.to_string())));
    wasm_bindgen_futures::spawn_local(async move { serve.await.unwrap_or_else(fail) });
}

/// What the page posts from now on.
fn inbox() -> UnboundedReceiver<JsValue> {
    let (sender, inbox) = futures_channel::mpsc::unbounded();
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        // The inbox closes only once the Web Worker has failed, and has said so.
        let _ = sender.unbounded_send(event.data());
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    inbox
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn send(message: &impl Serialize) {
    send_with(message, &JsValue::UNDEFINED);
}

fn send_with(message: &impl Serialize, attachment: &JsValue) {
    scope().post_message(&pack(message, attachment)).expect("plain data can be posted");
}

fn bytes(buffer: &JsValue) -> Vec<u8> {
    js_sys::Uint8Array::new(buffer).to_vec()
}

fn describe(error: impl ToString) -> String {
    error.to_string()
}
