//! The browser's local storage, with values as JSON. Save no type of the API here: its form may change.

use js_sys::Object;
use leptos::prelude::window;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::Storage;

/// `None` where the user has blocked storage.
// gloo-storage throws in that case, and the pages must still work.
fn local_storage() -> Option<Storage> {
    window().local_storage().ok()?
}

/// The text under a key.
pub fn load_text(key: &str) -> Option<String> {
    local_storage()?.get_item(key).ok()?
}

/// The value under a key, or `None` if it is missing or does not parse.
pub fn load<T: DeserializeOwned>(key: &str) -> Option<T> {
    serde_json::from_str(&load_text(key)?).ok()
}

/// Saves a value, and returns whether the browser accepted it.
pub fn save(key: &str, value: &impl Serialize) -> bool {
    let text = serde_json::to_string(value).unwrap_throw();
    local_storage().is_some_and(|storage| storage.set_item(key, &text).is_ok())
}

/// Removes a key and its value.
pub fn remove(key: &str) {
    // Where this fails, nothing was saved.
    let _ = local_storage().map(|storage| storage.remove_item(key));
}

/// The keys that start with `prefix`.
pub fn keys(prefix: &str) -> Vec<String> {
    let keys = local_storage().map(|storage| Object::keys(storage.unchecked_ref::<Object>()));
    let keys = keys.unwrap_or_default();
    keys.iter().filter_map(|key| key.as_string()).filter(|key| key.starts_with(prefix)).collect()
}
