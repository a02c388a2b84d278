//! The owner's token, and their calls to the API.

use gloo_net::http::{Method, Request, RequestBuilder, Response};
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
use crate::page::client::{Failure, call, read, request, send, unreachable};
use crate::page::location::encoded;
use crate::page::storage;
use crate::page::user_action::{Alert, Answered};

const TOKEN_KEY: &str = "r2a/1/owner";

#[derive(Clone, Copy)]
pub struct Owner {
    pub token: RwSignal<Option<String>>,
    /// Why the last token was dropped.
    pub refusal: RwSignal<Option<String>>,
}

impl Owner {
    pub fn load() -> Self {
        Self { token: RwSignal::new(storage::load(TOKEN_KEY)), refusal: RwSignal::default() }
    }

    /// Takes the link, or its token alone. A new server's link holds a code, which is traded for the token.
    pub fn sign_in(self, link: &str) {
        let secret: String =
            link.rsplit('=').next().unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).collect();
        if !link.contains("#code=") {
            return self.use_token(secret);
        }
        wasm_bindgen_futures::spawn_local(async move {
            match call::<api::SignIn>(Method::POST, "sign-ins", Some(&secret), &()).await {
                Ok(signed_in) => self.use_token(signed_in.token),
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

    pub fn sign_out(self) {
        storage::remove(TOKEN_KEY);
        self.token.set(None);
    }

    fn request(self, method: Method, route: &str) -> RequestBuilder {
        request(method, route, self.token.get_untracked().as_deref())
    }

    async fn send(self, request: Result<Request, gloo_net::Error>) -> Answered<Response> {
        let token = self.token.get_untracked();
        send(request.map_err(|error| error.to_string())?).await.map_err(|failure| {
            if matches!(failure, Failure::Unauthorized(_)) && token == self.token.get_untracked() {
                self.refusal
                    .set(Some("That link is not this server's, or a newer one has replaced it.".into()));
                self.sign_out();
            }
            failure.cause()
        })
    }

    async fn answer<T: DeserializeOwned>(self, request: Result<Request, gloo_net::Error>) -> Answered<T> {
        read(self.send(request).await?).await.map_err(Failure::cause)
    }

    pub async fn get<T: DeserializeOwned>(self, route: &str) -> Answered<T> {
        self.answer(self.request(Method::GET, route).build()).await
    }

    pub async fn call<T: DeserializeOwned>(
        self,
        method: Method,
        route: &str,
        body: &impl Serialize,
    ) -> Answered<T> {
        self.answer(self.request(method, route).json(body)).await
    }

    pub async fn upload<T: DeserializeOwned>(self, route: &str, file: JsValue) -> Answered<T> {
        self.answer(self.request(Method::POST, route).body(file)).await
    }

    /// A link cannot carry the token, so the file is fetched first. Gives how many rows its format left out.
    pub async fn download(self, route: &str, name: &str) -> Answered<u64> {
        let response = self.send(self.request(Method::GET, route).build()).await?;
        let left_out = response.headers().get(LEFT_OUT_HEADER).and_then(|count| count.parse().ok());
        let response = web_sys::Response::from(response);
        let save = async {
            let blob: Blob = JsFuture::from(response.blob()?).await?.unchecked_into();
            let address = Url::create_object_url_with_blob(&blob)?;
            save_as(&address, name)?;
            Url::revoke_object_url(&address)
        };
        save.await.map(|()| left_out.unwrap_or(0)).map_err(|error| unreachable(error).cause())
    }
}

pub fn project_route(project: &str, end: &str) -> String {
    format!("projects/{}{end}", encoded(project))
}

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
            <Alert cause=owner.refusal />
            <div class="actions"><button class="primary">"Sign in"</button></div>
        </form>
    }
}

/// A route's answer, asked for again and again while the calling component lives.
pub struct Watched<T: Send + Sync + 'static> {
    pub value: Memo<Option<T>>,
    pub trouble: RwSignal<Option<String>>,
    again: Trigger,
}

impl<T: Send + Sync> Clone for Watched<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Watched<T> {}

impl<T: DeserializeOwned + Clone + PartialEq + Send + Sync> Watched<T> {
    /// `pause` gives the milliseconds to wait after an answer.
    pub fn new(route: impl Fn() -> String + 'static, pause: fn(&T) -> u32) -> Self {
        let owner = expect_context::<Owner>();
        let latest = RwSignal::new(None);
        let watched = Self {
            value: Memo::new(move |_| latest.get()),
            trouble: RwSignal::default(),
            again: Trigger::new(),
        };
        Effect::new(move || {
            watched.again.track();
            let route = route();
            spawn_local_scoped_with_cancellation(async move {
                loop {
                    let answer = owner.get::<T>(&route).await;
                    watched.trouble.set(answer.as_ref().err().cloned());
                    let pause = answer.as_ref().map_or(3_000, pause);
                    answer.into_iter().for_each(|value| latest.set(Some(value)));
                    TimeoutFuture::new(pause).await;
                    while document().hidden() {
                        TimeoutFuture::new(500).await;
                    }
                }
            });
        });
        watched
    }

    /// It does nothing once the component has gone.
    pub fn refresh(self) {
        if !self.trouble.is_disposed() {
            self.again.notify();
        }
    }
}
