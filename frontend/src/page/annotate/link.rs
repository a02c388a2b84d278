//! From a link to a token. Ids come from the address and tokens from local storage: Safari
//! withholds cookies on a redirect from another site.

use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use r2a_shared::api::{Invitation, NAME_PARAMETER, NewSession, Session, Study, personal_link};

use super::card_store::CardStore;
use super::login::Login;
use super::stored;
use crate::page::browser::random_hex;
use crate::page::client::{Failure, call};
use crate::page::location::{parameter, parameters, root};
use crate::page::storage;

const RETRY_MILLISECONDS: u32 = 3_000;

/// What the address says, and what this browser remembers in its place.
#[derive(Clone)]
pub struct Link {
    pub invite: String,
    study: String,
    id_parameter: Option<String>,
    /// `None` if the study needs an id, and the link has none.
    pub worker: Option<String>,
    /// If not, the next person to open the link in this browser would be taken for the same worker.
    pub names_worker: bool,
    session: Option<String>,
    /// That of a personal link.
    given_key: Option<String>,
    /// For a worker who has no key yet.
    new_key: String,
}

impl Link {
    /// The study, with the worker's pass if they have been here before. `trouble` says why it is slow.
    pub async fn open(trouble: RwSignal<Option<String>>) -> Result<(Self, Study, Option<Login>), String> {
        let invite = parameter("invite").ok_or("its link has no invite")?;
        loop {
            match Self::try_open(&invite).await {
                Ok(opened) => return Ok(opened),
                Err(Failure::Passing(cause)) => trouble.set(Some(cause)),
                Err(refusal) => return Err(refusal.cause()),
            }
            TimeoutFuture::new(RETRY_MILLISECONDS).await;
        }
    }

    async fn try_open(invite: &str) -> Result<(Self, Study, Option<Login>), Failure> {
        // With a withdrawn invite or no connection, a worker who is already in carries on.
        let known =
            || stored::load(&study_key(invite)).filter(|study| Self::new(invite, study).login().is_some());
        let study = fetch_study(invite).await.or_else(|failure| known().ok_or(failure))?;
        let link = Self::new(invite, &study);
        let login = link.login();
        match (&login, &link.worker) {
            // A pass from before there were keys has only its token to show.
            (Some(login), Some(worker)) if link.kept_key(worker).is_none() => {
                link.keep_key(worker, &login.token)
            }
            // A signature runs out sooner than the terms can be read, so it is traded for a key at once.
            (None, Some(worker)) if study.signed_links => drop(link.start_session(worker, None).await?),
            _ => {}
        }
        Ok((link, study, login))
    }

    fn new(invite: &str, study: &Study) -> Self {
        // In a preview, a platform leaves its placeholder, which would make everyone one worker.
        let filled =
            |name: &str| parameter(name).filter(|id| !id.trim().is_empty() && !id.starts_with(['{', '%']));
        let named = filled(study.id_parameter.as_deref().unwrap_or(NAME_PARAMETER));
        let fragment = window().location().hash().unwrap_or_default();
        let mut link = Self {
            invite: invite.into(),
            study: study.id.clone(),
            id_parameter: study.id_parameter.clone(),
            names_worker: named.is_some(),
            worker: named.or_else(|| storage::load(&worker_key(&study.id))),
            session: study.session_parameter.as_deref().and_then(filled),
            given_key: fragment.strip_prefix("#key=").map(Into::into),
            new_key: random_hex(24),
        };
        if link.worker.is_none() {
            link.change_worker();
            link.worker.iter().for_each(|made| link.remember_worker(made));
        }
        link
    }

    /// Makes way for another person. A name is asked for again, and an anonymous id is made anew.
    /// Until that person enters, a reload undoes it.
    pub fn change_worker(&mut self) {
        self.worker = self.is_anonymous().then(|| format!("anonymous-{}", random_hex(6)));
        self.given_key = None;
        self.new_key = random_hex(24);
    }

    /// The browser forgets the person before, or their name alone would open their work here.
    fn remember_worker(&self, worker: &str) {
        let earlier = storage::load::<String>(&worker_key(&self.study));
        storage::save(&worker_key(&self.study), &worker);
        let is_another = |earlier: &String| self.place_of_key(earlier) != self.place_of_key(worker);
        // Only they can send what is still here.
        if let Some(earlier) =
            earlier.filter(|earlier| is_another(earlier) && !CardStore::has_unsent(&self.scope(earlier)))
        {
            storage::remove(&self.place_of_key(&earlier));
            storage::keys(&self.scope(&earlier)).iter().for_each(|key| storage::remove(key));
        }
    }

    /// Whether the link is one worker's own.
    pub fn is_personal(&self) -> bool {
        self.given_key.is_some()
    }

    pub fn is_anonymous(&self) -> bool {
        self.id_parameter.is_none() && !self.names_worker
    }

    /// The study as it is now, if it can be had.
    pub async fn study(&self, login: Option<&Login>) -> Option<Study> {
        let study = match login {
            Some(login) => login.study().await,
            None => fetch_study(&self.invite).await,
        };
        stored::save(&study_key(&self.invite), study.as_ref().ok()?);
        study.ok()
    }

    /// The address at which this worker can carry on elsewhere. A platform's own link does that already.
    pub fn for_another_device(&self) -> Option<String> {
        let is_ours = self.id_parameter.as_deref().is_none_or(|name| name == NAME_PARAMETER);
        let worker = self.worker.as_ref().filter(|_| is_ours)?;
        Some(root()? + &personal_link(&self.invite, None, worker.trim(), &self.key(worker)))
    }

    fn scope(&self, worker: &str) -> String {
        format!("r2a/1/{}/{:?}/{:?}", self.study, worker.trim(), self.session.as_deref().unwrap_or_default())
    }

    /// A personal link shows more than a pass that was had without it.
    fn login(&self) -> Option<Login> {
        let worker = self.worker.as_ref()?;
        stored::load(&self.scope(worker))
            .filter(|_| self.given_key.is_none() || self.given_key == self.kept_key(worker))
    }

    fn place_of_key(&self, worker: &str) -> String {
        format!("r2a/1/{}/key/{}", self.study, worker.trim().to_lowercase())
    }

    fn kept_key(&self, worker: &str) -> Option<String> {
        storage::load(&self.place_of_key(worker))
    }

    fn keep_key(&self, worker: &str, key: &str) {
        storage::save(&self.place_of_key(worker), &key);
    }

    fn key(&self, worker: &str) -> String {
        self.given_key.clone().or_else(|| self.kept_key(worker)).unwrap_or_else(|| self.new_key.clone())
    }

    /// `consent` is the worker's answer, and the version of the text that they read.
    async fn start_session(&self, worker: &str, consent: Option<(bool, u32)>) -> Result<Session, Failure> {
        let key = self.key(worker);
        let (consent, consent_version) = consent.unzip();
        // Kept first, for the server may take it and its answer be lost.
        if self.given_key.is_none() {
            self.keep_key(worker, &key);
        }
        let request = NewSession {
            invite: self.invite.clone(),
            worker: worker.into(),
            session: self.session.clone(),
            consent,
            consent_version,
            key: Some(key.clone()),
            typed: !self.names_worker && !self.is_anonymous(),
            signature: parameters()
                .into_iter()
                .map(|(_, value)| value)
                .find(|value| is_json_web_token(value)),
        };
        let session = call(Method::POST, "sessions", None, &request).await?;
        self.keep_key(worker, &key);
        Ok(session)
    }

    pub async fn enter(&self, worker: &str, agreed: bool, consent_version: u32) -> Result<Login, Failure> {
        let Session { token, started } = self.start_session(worker, Some((agreed, consent_version))).await?;
        if !self.names_worker {
            self.remember_worker(worker);
        }
        Ok(Login { scope: self.scope(worker), token, agreed, consent_version, practised: started }.saved())
    }
}

async fn fetch_study(invite: &str) -> Result<Study, Failure> {
    let study = call(Method::POST, "study", None, &Invitation { invite: invite.into() }).await?;
    stored::save(&study_key(invite), &study);
    Ok(study)
}

/// Prolific's docs do not name the parameter that holds it, so it is known by its form.
fn is_json_web_token(value: &str) -> bool {
    value.starts_with("eyJ") && value.split('.').count() == 3
}

fn study_key(invite: &str) -> String {
    format!("r2a/1/invite/{invite}")
}

fn worker_key(study: &str) -> String {
    format!("r2a/1/{study}/worker")
}
