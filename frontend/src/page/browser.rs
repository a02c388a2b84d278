//! What the pages ask of the browser.

use gloo_net::http::Request;
use js_sys::{ArrayBuffer, Function, Object, Reflect};
use leptos::html::ElementType;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    HtmlAnchorElement, HtmlElement, MessageEvent, PerformanceNavigation, Response, Url, Worker, WorkerOptions,
};

use super::client::with_token;
use crate::messages;

/// The names and values in the query of the page's address.
pub fn parameters() -> Vec<(String, String)> {
    let query = window().location().search().unwrap_or_default();
    form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).into_owned().collect()
}

/// A parameter of the page's address, whatever the case of its name.
pub fn parameter(name: &str) -> Option<String> {
    parameters().into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

pub fn is_reload() -> bool {
    window().performance().is_some_and(|page| page.navigation().type_() == PerformanceNavigation::TYPE_RELOAD)
}

/// So many bytes that nobody can guess.
pub fn random_hex(bytes: usize) -> String {
    let mut bytes = vec![0; bytes];
    window().crypto().and_then(|crypto| crypto.get_random_values_with_u8_array(&mut bytes)).unwrap_throw();
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The address of the server's root, which may be a sub-path. It ends in a slash.
pub fn root() -> Option<String> {
    Some(Url::new_with_base(".", &window().location().href().ok()?).ok()?.href())
}

/// As one part of an address.
pub fn encoded(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

/// Whether `r2a site` wrote this page, which then has no server behind it.
pub fn is_static() -> bool {
    document().query_selector("meta[name=r2a-site]").is_ok_and(|mark| mark.is_some())
}

/// Another page: its route on a server, or its file in a static site.
pub fn page_link(route: &'static str, file: &'static str) -> &'static str {
    if is_static() { file } else { route }
}

/// Whether an address means this computer, and so another one to each device that opens it.
pub fn is_local(address: &str) -> bool {
    Url::new(address).is_ok_and(|url| {
        ["127.0.0.1", "localhost", "[::1]", "0.0.0.0", "[::]"].contains(&&url.hostname()[..])
    })
}

pub fn save_as(address: &str, name: &str) -> Result<(), JsValue> {
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(address);
    link.set_download(name);
    link.click();
    Ok(())
}

pub async fn fetch_bytes(url: &str, token: Option<&str>) -> Result<ArrayBuffer, String> {
    let failed = |_| "it did not download".to_owned();
    let request = with_token(Request::get(url), token);
    let response = Response::from(request.send().await.map_err(|_| failed(JsValue::NULL))?);
    if !response.ok() {
        return Err(format!("the server answered {}", response.status()));
    }
    Ok(JsFuture::from(response.array_buffer().map_err(failed)?).await.map_err(failed)?.unchecked_into())
}

/// Starts the wasm module of this name, whose messages come with their attachments.
pub fn spawn_worker<T: DeserializeOwned>(
    module: &str,
    on_message: impl Fn(Result<T, String>, JsValue) + Clone + 'static,
) -> Result<Worker, String> {
    let options = WorkerOptions::new();
    options.set_name(module);
    let worker = Worker::new_with_options("worker.js", &options).map_err(|_| "its worker did not start")?;
    let on_error = on_message.clone();
    let on_error = Closure::<dyn Fn()>::new(move || {
        on_error(Err("its worker did not load, or stopped".into()), JsValue::UNDEFINED)
    });
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let packed = event.data();
        on_message(messages::read(&packed), messages::attachment(&packed));
    });
    worker.set_onerror(Some(on_error.into_js_value().unchecked_ref()));
    worker.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    Ok(worker)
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
