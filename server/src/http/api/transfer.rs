//! Files in and out. Each passes through a temporary file, so that a slow client never holds the database.

use std::io::{BufWriter, Seek};
use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::TryStreamExt;
use r2a_formats::{Needs, Preview, ReadOptions, Warnings, WriteOptions};
use r2a_shared::api::{FilePreview, Imported, LEFT_OUT_HEADER, Undone, Upload, WorkerName};
use r2a_store::{Error, Exported, ImportOptions, Time};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Owned, Owner, ProjectPath};
use super::error::{ApiError, ApiResult};
use super::extract::{Body, Path, Query, timely_chunks};
use super::{App, Shared, on_own_thread};
use crate::advice;

const MAX_UPLOAD_BYTES: u64 = 2 << 30;

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(preview_file))
        .routes(routes!(import_rows))
        .routes(routes!(list_uploads))
        .routes(routes!(undo_upload))
        .routes(routes!(attribute_labels))
        .routes(routes!(export_rows))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct UploadName {
    /// The file's name, whose ending says its format and whether it is gzipped.
    pub name: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PreviewFor {
    /// The project whose labels the rows should have.
    project: Option<String>,
}

/// The columns and first rows of the file that is the body, of which the start will do. It stores nothing.
#[utoipa::path(
    post, path = "/previews", tag = "files", security(("owner" = [])), params(UploadName, PreviewFor, ReadOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = FilePreview))
)]
async fn preview_file(
    app: Shared,
    _: Owner,
    Query(upload): Query<UploadName>,
    Query(target): Query<PreviewFor>,
    Query(reading): Query<ReadOptions>,
    request: Request,
) -> ApiResult<Json<FilePreview>> {
    let file = receive(request).await?;
    let name = upload.name.unwrap_or("upload".into());
    let preview = async move || {
        let warnings = Warnings::default();
        let preview = reading.preview(file, name.as_ref(), &warnings).map_err(ApiError::internal)?;
        let unknown_labels = match &target.project {
            Some(project) => preview.unknown_labels(app.store.project(project).await?.codebook()),
            None => Vec::new(),
        };
        let Preview { sheets, sheet, columns, titles, rows, faults } = preview;
        let faults = faults.iter().map(advice::explain).collect();
        let warnings = advice::warnings(&warnings);
        Ok(FilePreview { sheets, sheet, columns, titles, rows, unknown_labels, faults, warnings })
    };
    on_own_thread(preview).await.map(Json)
}

/// Imports the file that is the body: all of it or, if any row is bad, none.
#[utoipa::path(
    post, path = "/projects/{project}/items", tag = "files", security(("owner" = [])),
    params(ProjectPath, UploadName, ReadOptions, ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = Imported))
)]
async fn import_rows(
    app: Shared,
    Owned(project): Owned,
    Query(upload): Query<UploadName>,
    Query(reading): Query<ReadOptions>,
    Query(importing): Query<ImportOptions>,
    request: Request,
) -> ApiResult<Json<Imported>> {
    let file = receive(request).await?;
    let name = upload.name.unwrap_or("upload".into());
    let import = async move || {
        let warnings = Warnings::default();
        let rows = reading.keeping_cells().read(file, name.as_ref(), Needs::Labels, &warnings);
        let rows = rows.map_err(Error::invalid)?;
        let added = app.store.import(&project, rows, &importing, &warnings, Time::now()).await?;
        Ok(advice::imported(added, &warnings))
    };
    on_own_thread(import).await.map(Json)
}

/// The files of texts that have been imported, the earliest first.
#[utoipa::path(
    get, path = "/projects/{project}/uploads", tag = "files", security(("owner" = [])),
    params(ProjectPath), responses((status = OK, body = Vec<Upload>))
)]
async fn list_uploads(app: Shared, Owned(project): Owned) -> ApiResult<Json<Vec<Upload>>> {
    Ok(Json(app.store.uploads(&project).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct UploadPath {
    /// The upload's id.
    upload: i64,
}

/// Removes an upload's rows, and the answers and items that no other upload has. An item that is in use stays, outside the sheet.
#[utoipa::path(
    delete, path = "/projects/{project}/uploads/{upload}", tag = "files", security(("owner" = [])),
    params(ProjectPath, UploadPath), responses((status = OK, body = Undone))
)]
async fn undo_upload(
    app: Shared,
    Owned(project): Owned,
    Path(path): Path<UploadPath>,
) -> ApiResult<Json<Undone>> {
    Ok(Json(app.store.undo_upload(&project, path.upload).await?))
}

/// Makes the imported labels that have no annotator this annotator's annotations: all of them or none.
#[utoipa::path(
    post, path = "/projects/{project}/attributions", tag = "files", security(("owner" = [])),
    params(ProjectPath), request_body = WorkerName, responses((status = OK, body = Imported))
)]
async fn attribute_labels(
    app: Shared,
    Owned(project): Owned,
    Body(name): Body<WorkerName>,
) -> ApiResult<Json<Imported>> {
    let attribute = async move || {
        let warnings = Warnings::default();
        let added = app.store.attribute_labels(&project, &name.worker, &warnings, Time::now()).await?;
        Ok(advice::imported(added, &warnings))
    };
    on_own_thread(attribute).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Selection {
    /// By default, annotations.
    #[param(inline)]
    rows: Option<Exported>,
}

/// A project's annotations as one file. Another tool's format leaves out excluded and overruled answers, and the header `R2A-Left-Out` counts them.
#[utoipa::path(
    get, path = "/projects/{project}/export", tag = "files", security(("owner" = [])),
    params(ProjectPath, Selection, WriteOptions),
    responses((status = OK, body = String, content_type = "application/octet-stream"))
)]
async fn export_rows(
    app: Shared,
    Owned(project): Owned,
    Query(selection): Query<Selection>,
    Query(writing): Query<WriteOptions>,
) -> ApiResult<Response> {
    let export = async move || {
        let mut file = r2a_files::TemporaryFile::new().map_err(ApiError::internal)?;
        let mut writer = writing.to_stream(BufWriter::new(&file)).map_err(Error::invalid)?;
        let write = |row| writer.write(row).map_err(Error::unwritable);
        app.store.export_with_columns(&project, selection.rows.unwrap_or_default(), write).await?;
        let written = writer.finish().map_err(Error::unwritable)?;
        file.rewind().map_err(ApiError::internal)?;
        ApiResult::Ok((file.into_file(), written.left_out))
    };
    let (file, left_out) = on_own_thread(export).await?;
    let file = tokio::fs::File::from_std(file);
    let name = format!("export.{}", writing.format().extension());
    let size = file.metadata().await.map_err(ApiError::internal)?.len();
    let file = attachment(&name, size, axum::body::Body::from_stream(ReaderStream::new(file)));
    Ok(([(LEFT_OUT_HEADER, left_out.to_string())], file).into_response())
}

/// `name` is one of ours, and never a user's text.
pub fn attachment(name: &str, size: u64, body: axum::body::Body) -> Response {
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".into()),
        (CONTENT_LENGTH, size.to_string()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    (headers, body).into_response()
}

pub(super) async fn receive(request: Request) -> ApiResult<std::fs::File> {
    let within_limit = |size: u64| match size <= MAX_UPLOAD_BYTES {
        true => Ok(size),
        false => Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the file is over the limit of 2 GiB")),
    };
    if request
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"multipart/"))
    {
        let cause = "send the file itself as the body, and not a form: with curl, --data-binary @FILE";
        return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause));
    }
    let stated = request.headers().get(CONTENT_LENGTH).and_then(|size| size.to_str().ok()?.parse().ok());
    within_limit(stated.unwrap_or(0))?;
    let unwritable =
        |cause| ApiError::internal(r2a_files::temporary_file_error(&std::env::temp_dir(), cause));
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(unwritable)?);
    let mut chunks = std::pin::pin!(timely_chunks(request.into_body()));
    let mut size = 0;
    while let Some(chunk) = chunks.try_next().await? {
        size = within_limit(size + chunk.len() as u64)?;
        file.write_all(&chunk).await.map_err(unwritable)?;
    }
    file.flush().await.map_err(unwritable)?;
    let mut file = file.into_std().await;
    file.rewind().map_err(ApiError::internal)?;
    Ok(file)
}
