//! Calls to the server's API.

use gloo_net::http::{Method, RequestBuilder};
use gloo_timers::callback::Timeout;
use r2a_shared::api::Fault;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::UnwrapThrowExt;
use web_sys::AbortController;

/// A request that hangs would hold up those behind it.
const TIMEOUT_MILLISECONDS: u32 = 30_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The same request may succeed later.
    Passing(String),
    Unauthorized(String),
    Refused(String),
}

impl Failure {
    pub fn cause(self) -> String {
        let (Self::Passing(cause) | Self::Unauthorized(cause) | Self::Refused(cause)) = self;
        cause
    }
}

pub async fn call<T: DeserializeOwned>(
    method: Method,
    route: &str,
    token: Option<&str>,
    body: &impl Serialize,
) -> Result<T, Failure> {
    let unreachable = |_| Failure::Passing("the server cannot be reached".into());
    let abort = AbortController::new().unwrap_throw();
    let mut request =
        RequestBuilder::new(&format!("api/v1/{route}")).method(method).abort_signal(Some(&abort.signal()));
    if let Some(token) = token {
        request = request.header("Authorization", &format!("Bearer {token}"));
    }
    let _timeout = Timeout::new(TIMEOUT_MILLISECONDS, move || abort.abort());
    let response = request.json(body).unwrap_throw().send().await.map_err(unreachable)?;
    if response.ok() {
        // A Wi-Fi portal answers 200 too, and has stored nothing.
        return response.json().await.map_err(unreachable);
    }
    Err(match (response.status(), response.json::<Fault>().await) {
        (408 | 429 | 500.., Ok(fault)) => Failure::Passing(fault.error),
        (401, Ok(fault)) => Failure::Unauthorized(fault.error),
        (_, Ok(fault)) => Failure::Refused(fault.error),
        // Whatever answered, it was not the API.
        (status, Err(_)) => Failure::Passing(format!("the server answered {status}")),
    })
}
