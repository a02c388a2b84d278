//! How a page and a Web Worker post to each other: JSON text, and an attachment for large data.

use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

/// A message and its attachment, as one value to post.
pub fn pack(message: &impl Serialize, attachment: &JsValue) -> JsValue {
    Array::of2(&serde_json::to_string(message).expect("a message is plain data").into(), attachment).into()
}

/// The message in a packed value.
pub fn read<T: DeserializeOwned>(packed: &JsValue) -> Result<T, String> {
    let text = packed.unchecked_ref::<Array>().get(0).as_string().unwrap_or_default();
    serde_json::from_str(&text).map_err(|error| error.to_string())
}

/// The attachment in a packed value, which may be `undefined`.
pub fn attachment(packed: &JsValue) -> JsValue {
    packed.unchecked_ref::<Array>().get(1)
}
