//! Who is asking, and whether they are asking too often. A handler says whom it serves by taking one of these.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use governor::{DefaultKeyedRateLimiter, Quota};
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt};
use r2a_shared::api::Role;
use r2a_store::{self as store, Access, Annotator, Project, ProjectId};

use super::App;
use super::error::{ApiError, ApiResult};
use super::extract::Path;
use crate::http::served::Served;

/// A request counts against its address only if it has no valid token. So a class behind one
/// address shares nothing once it is in, and one runaway client cannot shut the others out.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Client {
    Address(Option<IpAddr>),
    Annotator(ProjectId, String),
    Team(Option<ProjectId>, String),
}

pub struct Limiter {
    clients: DefaultKeyedRateLimiter<Client>,
    requests: AtomicUsize,
}

impl Limiter {
    const REQUESTS_BETWEEN_SWEEPS: usize = 10_000;

    pub fn new(requests_a_minute: NonZeroU32) -> Self {
        Self {
            clients: governor::RateLimiter::keyed(Quota::per_minute(requests_a_minute)),
            requests: 0.into(),
        }
    }

    fn admit(&self, client: Client) -> ApiResult<()> {
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(Self::REQUESTS_BETWEEN_SWEEPS) {
            self.clients.retain_recent();
        }
        let refusal =
            |_| ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; try again in a moment");
        self.clients.check_key(&client).map_err(refusal)
    }

    /// Counts the request against whoever was `found`, or else against its address.
    fn admit_found<T>(
        &self,
        parts: &Parts,
        found: store::Result<T>,
        client: fn(&T) -> Client,
    ) -> ApiResult<T> {
        self.admit(found.as_ref().map_or_else(|_| address(parts), client))?;
        Ok(found?)
    }
}

fn address(parts: &Parts) -> Client {
    Client::Address(parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip()))
}

pub fn bearer(headers: &HeaderMap) -> store::Result<String> {
    let token = headers.typed_get::<Authorization<Bearer>>().map(|header| header.token().to_owned());
    token.ok_or(store::Error::Unauthorized("this needs a token, sent as \"Authorization: Bearer TOKEN\""))
}

/// Anyone.
pub struct Visitor;

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        app.limiter.admit(address(parts)).map(|()| Self)
    }
}

/// The annotator whose token the request has.
pub struct AnnotatorToken(pub Annotator);

impl FromRequestParts<Arc<App>> for AnnotatorToken {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        let found = async { app.store.annotator(&bearer(&parts.headers)?).await }.await;
        app.limiter
            .admit_found(parts, found, |annotator| {
                Client::Annotator(annotator.project, annotator.annotator.clone())
            })
            .map(Self)
    }
}

/// Someone who may have the bundle that the path names. It holds the id, unless that is the server's own bundle.
pub struct BundleReader(pub Option<String>);

impl FromRequestParts<Arc<App>> for BundleReader {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        let Path::<String>(id) = Path::from_request_parts(parts, app).await?;
        if id == app.models.own().id {
            return Ok(Self(None));
        }
        if let Err(refusal) = app.store.check_bundle_reader(&id, bearer(&parts.headers).ok().as_deref()).await
        {
            app.limiter.admit(address(parts))?;
            return Err(refusal.into());
        }
        Ok(Self(Some(id)))
    }
}

/// A program with the token of `serve --classifier`. The queue's bound stands in for a limit on its rate.
pub struct ClassifierToken(pub Served);

impl FromRequestParts<Arc<App>> for ClassifierToken {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        let found = bearer(&parts.headers).and_then(|token| {
            let served = app.served.clone().filter(|served| served.accepts(&token));
            served.ok_or(store::Error::Unauthorized("this needs the served classifier's own token"))
        });
        if found.is_err() {
            app.limiter.admit(address(parts))?;
        }
        Ok(Self(found?))
    }
}

async fn access(parts: &Parts, app: &App, least: Role) -> ApiResult<Access> {
    let found = async { app.store.access(&bearer(&parts.headers)?, least).await }.await;
    app.limiter.admit_found(parts, found, |access| Client::Team(access.project, access.member.name.clone()))
}

pub struct Owner;

impl FromRequestParts<Arc<App>> for Owner {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        access(parts, app, Role::Owner).await.map(|_| Self)
    }
}

/// The owner, or any project's viewer or reviewer.
pub struct Viewer(pub Access);

impl FromRequestParts<Arc<App>> for Viewer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        access(parts, app, Role::Viewer).await.map(Self)
    }
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ProjectPath {
    /// The project's name.
    project: String,
}

/// A member is not told whether another project exists.
async fn project(parts: &mut Parts, app: &Arc<App>, least: Role) -> ApiResult<(Project, Access)> {
    let access = access(parts, app, least).await?;
    let Path(ProjectPath { project }) = Path::from_request_parts(parts, app).await?;
    match (app.store.project(&project).await, access.project) {
        (Ok(project), own) if own.is_none_or(|own| own == project.id) => Ok((project, access)),
        (Ok(_) | Err(store::Error::NotFound(_)), Some(_)) => {
            Err(store::Error::Forbidden("this token is for another project").into())
        }
        (found, _) => Ok((found?, access)),
    }
}

/// The owner, and the project that the path names.
pub struct Owned(pub Project);

impl FromRequestParts<Arc<App>> for Owned {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        project(parts, app, Role::Owner).await.map(|(project, _)| Self(project))
    }
}

macro_rules! for_role {
    ($($name:ident: $least:ident),*) => {$(
        /// The project that the path names, for someone who has that role in it or a higher one.
        pub struct $name(pub Project, pub Access);

        impl FromRequestParts<Arc<App>> for $name {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
                project(parts, app, Role::$least).await.map(|(project, access)| Self(project, access))
            }
        }
    )*};
}

for_role!(Reviewed: Reviewer, Viewed: Viewer);

/// The project that the path names, for anyone on its team.
pub struct Predicted(pub Project);

impl FromRequestParts<Arc<App>> for Predicted {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        project(parts, app, Role::Predictor).await.map(|(project, _)| Self(project))
    }
}
