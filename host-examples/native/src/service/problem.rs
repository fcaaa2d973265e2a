//! How an error goes over HTTP.

use crate::driver::Failure;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use lakepress_core::{ErrorCode, json};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Problem {
    status: StatusCode,
    document: Value,
}

impl Problem {
    /// An error of the request as a whole.
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        Self { status, document: json!({"message": message.into(), "code": code, "path": ""}) }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let message = format!("{error:#}");
        if let Some(lakepress_core::Error { code, path, .. }) = error.downcast_ref() {
            let unknown = *code == ErrorCode::UnknownId;
            let status = if unknown { StatusCode::NOT_FOUND } else { StatusCode::BAD_REQUEST };
            Self { status, document: json!({"message": message, "code": code, "path": path}) }
        } else if error.is::<lakepress_starrocks::Error>() {
            Self::new(StatusCode::BAD_REQUEST, "invalid_statement", message)
        } else if error.is::<Failure>() {
            Self::new(StatusCode::BAD_REQUEST, "refused", message)
        } else {
            Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, json_response(&self.document)).into_response()
    }
}

pub fn json_response(document: &impl Serialize) -> Response {
    ([(CONTENT_TYPE, "application/json")], json::to_string(document) + "\n").into_response()
}
