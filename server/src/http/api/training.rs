//! The routes for jobs, and for what they make.

use std::sync::Arc;

use axum::Json;
use axum::extract::{DefaultBodyLimit, FromRequestParts};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use r2a_shared::api::{Job, JobRequest, JobState, PredictRequest, Prediction, Publication};
use r2a_store::{Error, Project, Time};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, Predicted, ProjectPath, Viewed};
use super::error::{ApiError, ApiResult};
use super::extract::{Body, MAX_TEXTS_BYTES, Path};
use super::redaction::shown_jobs;
use super::transfer::attachment;
use super::{App, Shared, on_own_thread};
use crate::http::predictor::{Request, check_count};
use crate::jobs;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(predict_texts))
        .layer(DefaultBodyLimit::max(MAX_TEXTS_BYTES))
        .routes(routes!(list_jobs, start_job))
        .routes(routes!(show_job, delete_job))
        .routes(routes!(cancel_job))
        .routes(routes!(download_file))
        .routes(routes!(publish_bundle))
}

/// The owner, and the job that the path names.
struct OwnedJob {
    project: Project,
    job: Job,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct JobPath {
    /// The job's id.
    job: String,
}

impl FromRequestParts<Arc<App>> for OwnedJob {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> ApiResult<Self> {
        let Owned(project) = Owned::from_request_parts(parts, app).await?;
        let Path(JobPath { job }) = Path::from_request_parts(parts, app).await?;
        let job = app.store.job(&project, &job).await?;
        Ok(Self { project, job })
    }
}

/// The latest 100 jobs, the latest first, each with its loss curves so far. A member gets only the classifiers' results.
#[utoipa::path(
    get, path = "/projects/{project}/jobs", tag = "training", security(("owner" = []), ("reviewer" = []), ("viewer" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<Job>))
)]
async fn list_jobs(app: Shared, Viewed(project, access): Viewed) -> ApiResult<Json<Vec<Job>>> {
    Ok(shown_jobs(app.store.jobs(&project).await?, &access))
}

/// Queues a job, or says what it lacks.
#[utoipa::path(
    post, path = "/projects/{project}/jobs", tag = "training", security(("owner" = [])),
    params(ProjectPath), request_body = JobRequest, responses((status = CREATED, body = Job))
)]
async fn start_job(
    app: Shared,
    Owned(project): Owned,
    Body(request): Body<JobRequest>,
) -> ApiResult<(StatusCode, Json<Job>)> {
    let start = async move || {
        let report = async |project: Project| Ok(app.analyse(&project).await?.report);
        let request = jobs::admit(request, &app.store, &project, report).await?;
        app.store.add_job(&project, &request, Time::now()).await
    };
    Ok((StatusCode::CREATED, Json(on_own_thread(start).await?)))
}

/// One job.
#[utoipa::path(
    get, path = "/projects/{project}/jobs/{job}", tag = "training", security(("owner" = [])),
    params(ProjectPath, JobPath), responses((status = OK, body = Job))
)]
async fn show_job(owned: OwnedJob) -> Json<Job> {
    Json(owned.job)
}

/// Deletes a job and its file, unless that is the published bundle.
#[utoipa::path(
    delete, path = "/projects/{project}/jobs/{job}", tag = "training", security(("owner" = [])),
    params(ProjectPath, JobPath), responses((status = NO_CONTENT))
)]
async fn delete_job(app: Shared, owned: OwnedJob) -> ApiResult<StatusCode> {
    app.store.delete_job(&owned.project, &owned.job).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Stops a job that is queued or running.
#[utoipa::path(
    post, path = "/projects/{project}/jobs/{job}/cancellation", tag = "training", security(("owner" = [])),
    params(ProjectPath, JobPath), responses((status = NO_CONTENT))
)]
async fn cancel_job(app: Shared, owned: OwnedJob) -> ApiResult<StatusCode> {
    app.store.cancel_job(&owned.job).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The classifier, bundle or labels that a job has made.
#[utoipa::path(
    get, path = "/projects/{project}/jobs/{job}/file", tag = "training", security(("owner" = [])),
    params(ProjectPath, JobPath), responses((status = OK, body = String, content_type = "application/octet-stream"))
)]
async fn download_file(app: Shared, owned: OwnedJob) -> ApiResult<Response> {
    let job = owned.job;
    let name = job.request.file_name().filter(|_| job.state == JobState::Done);
    let name = name.ok_or(Error::NotFound("the job has made no file".into()))?;
    let size = app.store.job_file_size(&job.id).await?;
    let parts = futures_util::stream::try_unfold(0, move |part| {
        let store = app.store.clone();
        let job = job.id.clone();
        async move { Ok::<_, Error>(store.job_file_part(&job, part).await?.map(|bytes| (bytes, part + 1))) }
    });
    Ok(attachment(&name, size, axum::body::Body::from_stream(parts)))
}

/// Chooses the bundle that the project's pages run, from their next item. Its classifiers start from it too, unless an `attention` job made it.
#[utoipa::path(
    put, path = "/projects/{project}/model", tag = "training", security(("owner" = [])),
    params(ProjectPath), request_body = Publication, responses((status = NO_CONTENT))
)]
async fn publish_bundle(
    app: Shared,
    Owned(project): Owned,
    Body(publication): Body<Publication>,
) -> ApiResult<StatusCode> {
    app.store.publish(&project, publication.model.as_deref()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// One question's answer for each of up to 1,000 texts, with each word's attention.
#[utoipa::path(
    post, path = "/projects/{project}/predictions", tag = "training", security(("owner" = []), ("reviewer" = []), ("viewer" = []), ("predictor" = [])),
    params(ProjectPath), request_body = PredictRequest, responses((status = OK, body = Vec<Prediction>))
)]
async fn predict_texts(
    app: Shared,
    Predicted(project): Predicted,
    Body(request): Body<PredictRequest>,
) -> ApiResult<Json<Vec<Prediction>>> {
    check_count(&request.texts)?;
    let classifier = app.store.classifier(&project, request.classifier.as_deref()).await?;
    let question = project.question(request.question.as_deref())?;
    let request = Request { classifier, codebook: project.settings.codebook, question, texts: request.texts };
    Ok(Json(app.predictor.predict(&app.store, request).await?))
}
