//! The page's own address, and the addresses that are made from it.

use leptos::prelude::{document, window};
use web_sys::{PerformanceNavigation, Url};

/// The names and values in the query of the page's address.
pub fn parameters() -> Vec<(String, String)> {
    let query = window().location().search().unwrap_or_default();
    form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).into_owned().collect()
}

/// A parameter of the page's address, whatever the case of its name.
pub fn parameter(name: &str) -> Option<String> {
    parameters().into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// Whether the page was opened by a reload.
pub fn is_reload() -> bool {
    window().performance().is_some_and(|page| page.navigation().type_() == PerformanceNavigation::TYPE_RELOAD)
}

/// The address of the server's root, which may be a sub-path. It ends in a slash.
pub fn root() -> Option<String> {
    Some(Url::new_with_base(".", &window().location().href().ok()?).ok()?.href())
}

/// Percent-encodes text as one part of an address.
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
