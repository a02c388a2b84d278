//! Calls to the server's API.

use gloo_net::http::{Method, Request, RequestBuilder, Response};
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
    exchange(request(method, route, token), |request| request.json(body)).await
}

pub async fn get<T: DeserializeOwned>(route: &str, token: &str) -> Result<T, Failure> {
    exchange(request(Method::GET, route, Some(token)), RequestBuilder::build).await
}

async fn exchange<T: DeserializeOwned>(
    request: RequestBuilder,
    finish: impl FnOnce(RequestBuilder) -> Result<Request, gloo_net::Error>,
) -> Result<T, Failure> {
    let abort = AbortController::new().unwrap_throw();
    let request = finish(request.abort_signal(Some(&abort.signal()))).unwrap_throw();
    let _timeout = Timeout::new(TIMEOUT_MILLISECONDS, move || abort.abort());
    read(send(request).await?).await
}

pub fn request(method: Method, route: &str, token: Option<&str>) -> RequestBuilder {
    with_token(RequestBuilder::new(&format!("api/v1/{route}")).method(method), token)
}

pub fn with_token(request: RequestBuilder, token: Option<&str>) -> RequestBuilder {
    match token {
        Some(token) => request.header("Authorization", &format!("Bearer {token}")),
        None => request,
    }
}

/// The response, if it is a success. A refusal's cause has a line for each bad row.
pub async fn send(request: Request) -> Result<Response, Failure> {
    let response = request.send().await.map_err(unreachable)?;
    if response.ok() {
        return Ok(response);
    }
    let cause =
        response.json::<Fault>().await.map(|fault| [vec![fault.error], fault.rows].concat().join("\n"));
    Err(match (response.status(), cause) {
        (408 | 429 | 500.., Ok(cause)) => Failure::Passing(cause),
        (401, Ok(cause)) => Failure::Unauthorized(cause),
        (_, Ok(cause)) => Failure::Refused(cause),
        // Whatever answered, it was not the API.
        (status, Err(_)) => Failure::Passing(format!("the server answered {status}")),
    })
}

/// A Wi-Fi portal answers 200 too, and has stored nothing: only the body shows that it was the API.
pub async fn read<T: DeserializeOwned>(response: Response) -> Result<T, Failure> {
    let text =
        if response.status() == 204 { "null".into() } else { response.text().await.map_err(unreachable)? };
    serde_json::from_str(&text).map_err(unreachable)
}

pub fn unreachable(_: impl Sized) -> Failure {
    Failure::Passing("the server cannot be reached".into())
}
