//! Axum's extractors, made to refuse in JSON as the handlers do.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::MAX_BODY_BYTES;
use super::error::{ApiError, ApiResult};

/// A JSON body, under any content type: access is by token, so a form on another site gains nothing.
/// An empty body is an empty object.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> ApiResult<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(|refusal| match refusal.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                ApiError::new(status, format!("the body is over the limit of {} KiB", MAX_BODY_BYTES >> 10))
            }
            status => ApiError::new(status, refusal.body_text()),
        })?;
        let parsed = axum::Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes });
        parsed
            .map(|json| Self(json.0))
            .map_err(|refusal| ApiError::new(refusal.status(), refusal.body_text()))
    }
}

/// Wraps one of axum's extractors under the same name, which is how utoipa knows it.
macro_rules! refusing_in_json {
    ($name:ident) => {
        pub struct $name<T>(pub T);

        impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for $name<T> {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
                match axum::extract::$name::from_request_parts(parts, state).await {
                    Ok(found) => Ok(Self(found.0)),
                    Err(refusal) => Err(ApiError::new(refusal.status(), refusal.body_text())),
                }
            }
        }
    };
}

refusing_in_json!(Path);
refusing_in_json!(Query);
