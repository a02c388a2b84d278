//! From a link to a token. Ids come from the address and tokens from local storage: Safari
//! withholds cookies on a redirect from another site.

use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use r2a_shared::api::{Invitation, NewSession, Session, Study};
use serde::{Deserialize, Serialize};

use crate::page::browser::{keep, parameter, recall};
use crate::page::client::{Failure, call};

const RETRY_MILLISECONDS: u32 = 3_000;

/// What the address says.
#[derive(Clone)]
pub struct Link {
    invite: String,
    study: String,
    /// `None` if the study needs a platform's id, and the link has none.
    pub worker: Option<String>,
    session: Option<String>,
}

/// A worker's way into one batch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pass {
    /// The start of every key that this batch keeps in the browser.
    pub scope: String,
    pub token: String,
    pub agreed: bool,
    pub practised: bool,
}

impl Link {
    /// The study, with the worker's pass if they have been here before. `trouble` says why it is slow.
    pub async fn open(trouble: RwSignal<Option<String>>) -> Result<(Self, Study, Option<Pass>), String> {
        let invite = parameter("invite").ok_or("its link has no invite")?;
        let key = study_key(&invite);
        let study = loop {
            let study = call(Method::POST, "study", None, &Invitation { invite: invite.clone() }).await;
            // With a withdrawn invite or no connection, a worker who is already in carries on.
            let known = recall(&key).filter(|study| Self::new(&invite, study).pass().is_some());
            match (study, known) {
                (Ok(study), _) | (_, Some(study)) => break study,
                (Err(Failure::Passing(cause)), None) => trouble.set(Some(cause)),
                (Err(refusal), None) => return Err(refusal.cause()),
            }
            TimeoutFuture::new(RETRY_MILLISECONDS).await;
        };
        keep(&key, &study);
        let link = Self::new(&invite, &study);
        let pass = link.pass();
        Ok((link, study, pass))
    }

    fn new(invite: &str, study: &Study) -> Self {
        // In a preview, a platform leaves its placeholder, which would make everyone one worker.
        let filled =
            |name: &str| parameter(name).filter(|id| !id.trim().is_empty() && !id.starts_with(['{', '%']));
        let own_key = worker_key(&study.id);
        let worker = filled(study.id_parameter.as_deref().unwrap_or("worker"))
            .or_else(|| recall(&own_key))
            .or_else(|| {
                let made = study.id_parameter.is_none().then(anonymous)?;
                keep(&own_key, &made);
                Some(made)
            });
        let session = study.session_parameter.as_deref().and_then(filled);
        Self { invite: invite.into(), study: study.id.clone(), worker, session }
    }

    /// The study as it is now, if it can be had.
    pub async fn study(self) -> Option<Study> {
        let study =
            call(Method::POST, "study", None, &Invitation { invite: self.invite.clone() }).await.ok()?;
        keep(&study_key(&self.invite), &study);
        Some(study)
    }

    fn scope(&self, worker: &str) -> String {
        format!("r2a/1/{}/{:?}/{:?}", self.study, worker.trim(), self.session.as_deref().unwrap_or_default())
    }

    fn pass(&self) -> Option<Pass> {
        recall(&self.scope(self.worker.as_ref()?))
    }

    pub async fn enter(self, worker: String, agreed: bool) -> Result<Pass, String> {
        let scope = self.scope(&worker);
        let request =
            NewSession { invite: self.invite, worker, session: self.session, consent: Some(agreed) };
        let session: Session =
            call(Method::POST, "sessions", None, &request).await.map_err(Failure::cause)?;
        if self.worker.is_none() {
            keep(&worker_key(&self.study), &request.worker);
        }
        let pass = Pass { scope, token: session.token, agreed, practised: session.started };
        keep(&pass.scope, &pass);
        Ok(pass)
    }
}

impl Pass {
    pub fn finish_practice(&mut self) {
        self.practised = true;
        keep(&self.scope, self);
    }
}

fn study_key(invite: &str) -> String {
    format!("r2a/1/invite/{invite}")
}

fn worker_key(study: &str) -> String {
    format!("r2a/1/{study}/worker")
}

fn anonymous() -> String {
    format!("anonymous-{:012x}", (js_sys::Math::random() * 2f64.powi(48)) as u64)
}
