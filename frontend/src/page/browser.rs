//! What the pages ask of the browser.

use js_sys::{Function, Object, Reflect};
use leptos::html::ElementType;
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{HtmlElement, Storage, Url, UrlSearchParams};

/// A parameter of the page's address, whatever the case of its name.
pub fn parameter(name: &str) -> Option<String> {
    let parameters = UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?;
    let mut keys = parameters.keys().into_iter().filter_map(|key| key.ok()?.as_string());
    parameters.get(&keys.find(|key| key.eq_ignore_ascii_case(name))?)
}

/// The address of the server's root, which may be a sub-path. It ends in a slash.
pub fn root() -> Option<String> {
    Some(Url::new_with_base(".", &window().location().href().ok()?).ok()?.href())
}

/// `None` where the user has blocked it.
fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

pub fn recall<T: DeserializeOwned>(key: &str) -> Option<T> {
    serde_json::from_str(&storage()?.get_item(key).ok()??).ok()
}

/// Whether the value will outlive the page.
pub fn keep(key: &str, value: &impl Serialize) -> bool {
    let text = serde_json::to_string(value).unwrap_throw();
    storage().is_some_and(|storage| storage.set_item(key, &text).is_ok())
}

pub fn forget(key: &str) {
    // Where this fails, nothing was kept.
    let _ = storage().map(|storage| storage.remove_item(key));
}

pub fn kept_keys(prefix: &str) -> Vec<String> {
    let keys = storage().map(|storage| Object::keys(storage.unchecked_ref::<Object>())).unwrap_or_default();
    keys.iter().filter_map(|key| key.as_string()).filter(|key| key.starts_with(prefix)).collect()
}

/// Browsers offer service workers only on HTTPS or localhost.
pub fn register_service_worker(script: &str, scope: &str) -> Option<()> {
    let container = Reflect::get(&window().navigator(), &"serviceWorker".into()).ok()?;
    let register: Function = Reflect::get(&container, &"register".into()).ok()?.dyn_into().ok()?;
    let options = Object::new();
    Reflect::set(&options, &"scope".into(), &scope.into()).ok()?;
    register.call2(&container, &script.into(), &options).ok().map(drop)
}

/// A reference whose element takes the focus when it appears, so that a screen reader follows the page.
pub fn focused<E: ElementType<Output: JsCast + Clone + 'static>>() -> NodeRef<E> {
    let node = NodeRef::<E>::new();
    Effect::new(move |_| node.get().map(|element| element.unchecked_into::<HtmlElement>().focus().is_ok()));
    node
}

/// Listens to the window for as long as the calling component lives.
pub fn listen<E: leptos::ev::EventDescriptor<EventType: JsCast> + 'static>(
    event: E,
    handle: impl Fn(E::EventType) + 'static,
) {
    let listener = window_event_listener(event, handle);
    on_cleanup(move || listener.remove());
}
