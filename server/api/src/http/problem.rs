//! Error answers in the format of RFC 9457, and the status of each error of the service.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use spritecast_documents::json::ParseError;
use spritecast_engine::ErrorKind;
use spritecast_runtime::{ServiceError, Unmet, memory::OutOfMemory};

pub(super) const PROBLEM_JSON: &str = "application/problem+json";
pub(super) const IDEMPOTENCY_KEY: &str = "Idempotency-Key";

/// Why a request was refused. It changed nothing.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(extend("examples" = [{
    "type": "about:blank",
    "title": "Unprocessable Entity",
    "status": 422,
    "detail": "objects[3].sprit: unknown field; did you mean \"sprite\"?",
}])))]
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
        ServiceError::Internal.into()
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// The same problem, with the part of the request that it is about in front.
    #[must_use]
    pub fn at(self, place: &str) -> Self {
        Self { detail: format!("{place}: {}", self.detail), ..self }
    }

    /// For a body that is a list of something else than objects.
    #[must_use]
    pub fn with_list_named(self, name: &str) -> Self {
        match self.detail.strip_prefix("objects[") {
            Some(rest) => Self { detail: format!("{name}[{rest}"), ..self },
            None => self,
        }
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
        // A body that is a list is nearly always one of objects.
        let error = if error.place().starts_with('[') { error.at("objects") } else { error };
        Self::new(status, error.to_string())
    }
}

impl From<OutOfMemory> for Problem {
    fn from(refusal: OutOfMemory) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, refusal.to_string())
    }
}

impl From<ParseError> for Problem {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::Invalid(error) => error.into(),
            ParseError::Syntax { line, column, message } => {
                Self::malformed(format!("line {line}, column {column}: {message}"))
            }
        }
    }
}

impl From<ServiceError> for Problem {
    fn from(error: ServiceError) -> Self {
        use ServiceError::*;
        let status = match error {
            World(error) => return error.into(),
            Forbidden(_) => StatusCode::FORBIDDEN,
            NoWorld(_) | Deleted => StatusCode::NOT_FOUND,
            NotPaused | StepInterrupted => StatusCode::CONFLICT,
            KeyReused => StatusCode::UNPROCESSABLE_ENTITY,
            MailboxFull | TooMuchInput | TooManyWorlds(_) | TooManyViewers(_) | TooManyPixelViews(_)
            | TooManyKeys(_) => StatusCode::TOO_MANY_REQUESTS,
            Precondition(_) => StatusCode::PRECONDITION_FAILED,
            Internal | AnswerLost => StatusCode::INTERNAL_SERVER_ERROR,
            Memory(_)
            | Failed
            | ShuttingDown
            | StepStopped
            | Store(_)
            | JournalBacklog
            | ClusterUnreachable(_)
            | NoNode
            | NodesTooOld
            | NoOwner
            | OwnerLost => StatusCode::SERVICE_UNAVAILABLE,
        };
        match error {
            KeyReused | TooManyKeys(_) => Self::new(status, format!("{IDEMPOTENCY_KEY}: {error}")),
            Precondition(Unmet::Excluded) => Self::new(status, format!("If-None-Match: {error}")),
            Precondition(_) => Self::new(status, format!("If-Match: {error}")),
            _ => Self::new(status, error.to_string()),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// No request is known to make a world fail, so this cannot be shown from outside.
    #[test]
    fn a_failed_world_answers_503() {
        assert_eq!(Problem::from(ServiceError::Failed).into_response().status(), 503);
    }
}
