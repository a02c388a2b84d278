//! How a page and a worker post to each other: JSON text, and an attachment that is too large for it.

use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

pub fn pack(message: &impl Serialize, attachment: &JsValue) -> JsValue {
    Array::of2(&serde_json::to_string(message).expect("a message is plain data").into(), attachment).into()
}

pub fn read<T: DeserializeOwned>(packed: &JsValue) -> Result<T, String> {
    let text = packed.unchecked_ref::<Array>().get(0).as_string().unwrap_or_default();
    serde_json::from_str(&text).map_err(|error| error.to_string())
}

pub fn attachment(packed: &JsValue) -> JsValue {
    packed.unchecked_ref::<Array>().get(1)
}
