//! Errors, as RFC 9457 has them.

use std::fmt::Display;

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::programs::Refusal;
use baton_bot_core::tasks::TaskError;
use baton_bot_core::text;
use baton_bot_runtime::inspect::LoadError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// Why a request failed (RFC 9457).
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{}{detail}", field.iter().map(|field| format!("{field}: ")).collect::<String>())]
pub struct Problem {
    pub title: String,
    pub status: u16,
    pub detail: String,
    /// The field, parameter or header that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default().into();
        Problem { title, status: status.as_u16(), detail: detail.into(), field: None }
    }

    pub(crate) fn at(self, field: &str) -> Self {
        Problem { field: Some(text::line(field, 100)), ..self }
    }

    pub(crate) fn invalid(field: &str, detail: impl Into<String>) -> Self {
        Problem::new(StatusCode::UNPROCESSABLE_ENTITY, detail).at(field)
    }

    pub(crate) fn conflict(detail: impl Into<String>) -> Self {
        Problem::new(StatusCode::CONFLICT, detail)
    }

    pub(crate) fn forbidden(detail: impl Into<String>) -> Self {
        Problem::new(StatusCode::FORBIDDEN, detail)
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        tracing::error!("a program's request failed: {cause}");
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "Baton's log has the cause.")
    }

    /// The same request may succeed later.
    pub fn passes(&self) -> bool {
        matches!(self.status, 429 | 502..=504)
    }
}

impl<E: Display> From<serde_path_to_error::Error<E>> for Problem {
    fn from(error: serde_path_to_error::Error<E>) -> Self {
        let detail = text::line(&error.inner().to_string(), 400);
        let named = ["missing field `", "duplicate field `"].iter().find_map(|lead| detail.strip_prefix(lead));
        let path = error.path().to_string();
        let field = named.and_then(|rest| rest.split('`').next()).unwrap_or(&path);
        Problem::invalid(field, &detail)
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        tracing::debug!("a program's request is refused: {error}");
        let detail = "The store is away. Send the request again, with the same Idempotency-Key.";
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }
}

impl From<LoadError> for Problem {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Store(error) => error.into(),
            LoadError::Record(error) => Problem::internal(error),
        }
    }
}

impl From<TaskError> for Problem {
    fn from(error: TaskError) -> Self {
        match error {
            TaskError::NotFound => Problem::new(StatusCode::NOT_FOUND, "There is no such task in reach.").at("id"),
            other => Problem::forbidden(other.to_string()),
        }
    }
}

impl From<Refusal> for Problem {
    fn from(Refusal { field, why }: Refusal) -> Self {
        match field {
            Some(field) => Problem::invalid(&field, why),
            None => Problem::conflict(why),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(&self)).into_response();
        if self.passes() {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
        } else if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
