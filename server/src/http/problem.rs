//! Refusals, as RFC 9457 words them.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;
use spritecast_engine::ErrorKind;

use crate::{json::JsonError, memory::Full, runtime::Refusal};

pub(super) const PROBLEM_JSON: &str = "application/problem+json";

/// Why a request was refused. It changed nothing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(extend("examples" = [{
    "type": "about:blank",
    "title": "Unprocessable Entity",
    "status": 422,
    "detail": "objects[3].sprit: unknown field; did you mean \"sprite\"?",
}]))]
pub(crate) struct Problem {
    /// Always `about:blank`: the status says what kind of problem it is.
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// The place, the cause and the cure.
    detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self { r#type: "about:blank", title, status: status.as_u16(), detail: detail.into() }
    }

    /// For what does not parse.
    pub fn malformed(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    /// For what parses but is wrong.
    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    /// For a fault of the server's own.
    pub fn internal() -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the server has a fault, which its log describes; please report it",
        )
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }
}

impl From<spritecast_engine::Error> for Problem {
    fn from(error: spritecast_engine::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Invalid | ErrorKind::Limit => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Memory => StatusCode::SERVICE_UNAVAILABLE,
        };
        // Every body that is a list is one of objects.
        let error = if error.place().starts_with('[') { error.at("objects") } else { error };
        Self::new(status, error.to_string())
    }
}

impl From<Full> for Problem {
    fn from(full: Full) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, full.to_string())
    }
}

impl From<JsonError> for Problem {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::Wrong(error) => error.into(),
            JsonError::Syntax { line, column, message } => {
                Self::malformed(format!("line {line}, column {column}: {message}"))
            }
        }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::World(error) => return error.into(),
            Refusal::Memory(full) => return full.into(),
            Refusal::NoWorld(_) | Refusal::Deleted => StatusCode::NOT_FOUND,
            Refusal::Running | Refusal::StepCut => StatusCode::CONFLICT,
            Refusal::Busy
            | Refusal::TooMuchInput
            | Refusal::TooManyWorlds(_)
            | Refusal::TooManyViewers(_)
            | Refusal::TooManyPixelViews(_) => StatusCode::TOO_MANY_REQUESTS,
            Refusal::CutOff(_)
            | Refusal::NoNode
            | Refusal::NoOwner
            | Refusal::OwnerLost
            | Refusal::Failed
            | Refusal::ShuttingDown
            | Refusal::StepStopped
            | Refusal::Store(_)
            | Refusal::Backlog => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, refusal.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, axum::Json(self)).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(PROBLEM_JSON));
        match status {
            StatusCode::UNAUTHORIZED => headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                headers.insert(header::RETRY_AFTER, 1.into())
            }
            _ => None,
        };
        response
    }
}
