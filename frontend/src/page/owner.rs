//! The token of the owner or of a team's member, and their calls to the API.

use gloo_net::http::{Method, Request, RequestBuilder, Response};
use gloo_timers::callback::Timeout;
use gloo_timers::future::TimeoutFuture;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{self, LEFT_OUT_HEADER};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Url};

use crate::page::browser::save_as;
use crate::page::client::{Failure, call, connection_failure, get, read, request, send};
use crate::page::location::encoded;
use crate::page::storage;
use crate::page::user_action::{ActionResult, Alert};

const TOKEN_KEY: &str = "r2a/1/owner";
/// Apart from the owner's, so that an owner who tries a member's link stays signed in.
const MEMBER_KEY: &str = "r2a/1/member";
/// How long a download's address lasts. Safari reads it after the click, and may first ask for permission.
const DOWNLOAD_MILLISECONDS: u32 = 10 * 60_000;

/// The owner's token, if they have signed in.
#[derive(Clone, Copy)]
pub struct Owner {
    pub token: RwSignal<Option<String>>,
    /// Why the last token was dropped.
    pub refusal: RwSignal<Option<String>>,
}

impl Owner {
    /// Takes the token that this browser has saved, if any.
    pub fn load() -> Self {
        Self { token: RwSignal::new(storage::load(TOKEN_KEY)), refusal: RwSignal::default() }
    }

    /// The same, or else a member's token.
    pub fn load_any() -> Self {
        let token = storage::load(TOKEN_KEY).or_else(|| storage::load(MEMBER_KEY));
        Self { token: RwSignal::new(token), refusal: RwSignal::default() }
    }

    /// Whether the token in use came from a member's link.
    pub fn is_member(self) -> bool {
        storage::load::<String>(MEMBER_KEY).is_some_and(|saved| Some(saved) == self.token.get_untracked())
    }

    /// Takes the link, or its token alone. A new server's link holds a code, which is traded for the token.
    pub fn sign_in(self, link: &str) {
        let secret: String =
            link.rsplit('=').next().unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).collect();
        if link.contains("#member=") {
            storage::save(MEMBER_KEY, &secret);
            self.refusal.set(None);
            return self.token.set(Some(secret));
        }
        let is_code = link.contains("#code=");
        if !is_code && self.token.read_untracked().as_ref().is_none_or(|own| *own == secret) {
            return self.use_token(secret);
        }
        wasm_bindgen_futures::spawn_local(async move {
            let token = match is_code {
                true => call::<api::SignIn>(Method::POST, "sign-ins", Some(&secret), &())
                    .await
                    .map(|new| new.token),
                // An outdated link must not take the place of a token that works.
                false => get::<Vec<String>>("addresses", &secret).await.map(|_| secret),
            };
            match token {
                Ok(token) => self.use_token(token),
                // Only the sign-in form shows it, so a browser that has used the link before carries on.
                Err(failure) => self.refusal.set(Some(failure.cause())),
            }
        });
    }

    fn use_token(self, token: String) {
        storage::save(TOKEN_KEY, &token);
        self.refusal.set(None);
        self.token.set(Some(token));
    }

    /// Removes the token from this browser.
    pub fn sign_out(self) {
        storage::remove(if self.is_member() { MEMBER_KEY } else { TOKEN_KEY });
        self.refusal.set(None);
        self.token.set(None);
    }

    /// Another tab may have signed in with a newer link, which then serves this one too.
    fn drop_refused_token(self) {
        match storage::load(TOKEN_KEY).filter(|saved| Some(saved) != self.token.read_untracked().as_ref()) {
            Some(newer) => self.use_token(newer),
            None => {
                let cause = match self.is_member() {
                    true => "That link is incomplete, or the owner has revoked it. Ask them for a new one.",
                    false => "That link is not this server's, or a newer one has replaced it.",
                };
                self.sign_out();
                self.refusal.set(Some(cause.into()));
            }
        }
    }

    fn request(self, method: Method, route: &str) -> RequestBuilder {
        request(method, route, self.token.get_untracked().as_deref())
    }

    async fn send(self, request: Result<Request, gloo_net::Error>) -> ActionResult<Response> {
        let token = self.token.get_untracked();
        send(request.map_err(|error| error.to_string())?).await.map_err(|failure| {
            if matches!(failure, Failure::Unauthorized(_)) && token == self.token.get_untracked() {
                self.drop_refused_token();
            }
            failure.cause()
        })
    }

    async fn answer<T: DeserializeOwned>(self, request: Result<Request, gloo_net::Error>) -> ActionResult<T> {
        read(self.send(request).await?).await.map_err(Failure::cause)
    }

    /// Fetches and parses a route.
    pub async fn get<T: DeserializeOwned>(self, route: &str) -> ActionResult<T> {
        self.answer(self.request(Method::GET, route).build()).await
    }

    /// Sends a JSON body, and parses the response.
    pub async fn call<T: DeserializeOwned>(
        self,
        method: Method,
        route: &str,
        body: &impl Serialize,
    ) -> ActionResult<T> {
        self.answer(self.request(method, route).json(body)).await
    }

    /// Posts a file as the body, and parses the response.
    pub async fn upload<T: DeserializeOwned>(self, route: &str, file: JsValue) -> ActionResult<T> {
        self.answer(self.request(Method::POST, route).body(file)).await
    }

    /// Saves a file, and returns how many rows its format left out. A link cannot carry the token, so the
    /// file is fetched first.
    pub async fn download(self, route: &str, name: &str) -> ActionResult<u64> {
        let response = self.send(self.request(Method::GET, route).build()).await?;
        let left_out = response.headers().get(LEFT_OUT_HEADER).and_then(|count| count.parse().ok());
        let response = web_sys::Response::from(response);
        let save = async {
            let blob: Blob = JsFuture::from(response.blob()?).await?.unchecked_into();
            let address = Url::create_object_url_with_blob(&blob)?;
            let saved = save_as(&address, name);
            Timeout::new(DOWNLOAD_MILLISECONDS, move || drop(Url::revoke_object_url(&address))).forget();
            saved
        };
        save.await.map(|()| left_out.unwrap_or(0)).map_err(|error| connection_failure(error).cause())
    }
}

/// One of a project's routes in the API.
pub fn project_route(project: &str, end: &str) -> String {
    format!("projects/{}{end}", encoded(project))
}

/// The form that takes the owner's link or token.
#[component]
pub fn SignIn(heading: &'static str) -> impl IntoView {
    let owner = expect_context::<Owner>();
    let link = RwSignal::new(String::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        owner.sign_in(&link.get_untracked());
    };
    view! {
        <form class="card" on:submit=submit>
            <h2>{heading}</h2>
            <p>"That needs the owner's link, which a new server prints, and which works once. " <code>"r2a owner-token"</code> " makes a new one."</p>
            <label class="field">"The owner's link or token" <input type="password" required autocomplete="off" bind:value=link /></label>
            <div class="actions"><button class="primary">"Sign in"</button></div>
            <Alert cause=owner.refusal />
        </form>
    }
}

/// A route's response, polled while the calling component lives.
pub struct Polled<T: Send + Sync + 'static> {
    pub value: Memo<Option<T>>,
    pub error: RwSignal<Option<String>>,
    again: Trigger,
}

impl<T: Send + Sync> Clone for Polled<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Polled<T> {}

impl<T: DeserializeOwned + Clone + PartialEq + Send + Sync> Polled<T> {
    /// Starts to poll. `pause` gives the milliseconds to wait after an answer.
    pub fn new(route: impl Fn() -> String + 'static, pause: fn(&T) -> u32) -> Self {
        let owner = expect_context::<Owner>();
        let latest = RwSignal::new(None);
        let polled = Self {
            value: Memo::new(move |_| latest.get()),
            error: RwSignal::default(),
            again: Trigger::new(),
        };
        Effect::new(move || {
            polled.again.track();
            let route = route();
            spawn_local_scoped_with_cancellation(async move {
                loop {
                    let answer = owner.get::<T>(&route).await;
                    polled.error.set(answer.as_ref().err().cloned());
                    let pause = answer.as_ref().map_or(3_000, pause);
                    answer.into_iter().for_each(|value| latest.set(Some(value)));
                    TimeoutFuture::new(pause).await;
                    while document().hidden() {
                        TimeoutFuture::new(500).await;
                    }
                }
            });
        });
        polled
    }

    /// Makes the calling effect run again at each [`Self::refresh`].
    pub fn track_refreshes(self) {
        self.again.track();
    }

    /// Polls again now. It does nothing once the component has gone.
    pub fn refresh(self) {
        if !self.error.is_disposed() {
            self.again.notify();
        }
    }
}
