//! The answer to a step of many worlds: one line of JSON with a result for each, and then the bytes of their frames.

use axum::{
    body::to_bytes,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;
use spritecast_engine::spec::Name;
use spritecast_engine::spec::json;
use spritecast_runtime::{Stepped, memory::OutgoingBytes};

use crate::http::{
    answer::{Answer, respond},
    problem::Problem,
};

const OPENING: &[u8] = br#"{"results":["#;
const CLOSING: &[u8] = b"]}\n";

/// How the steps went.
#[cfg(test)]
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "it only describes the line that `StepAnswer` puts together")]
pub(in crate::http) struct StepResults {
    /// In the order of the request.
    results: Vec<StepResult>,
}

/// How the step of one world went.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct StepResult {
    /// The world's name.
    world: Name,
    /// Why its step was refused. There is nothing else then.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Problem>,
    #[serde(flatten)]
    stepped: Option<Stepped>,
}

/// One world's part of the answer.
pub(super) struct Part {
    json: Bytes,
    frame: Bytes,
}

impl Part {
    /// The body of an answer about this world alone.
    pub fn encode_alone(world: Name, mut stepped: Stepped) -> Vec<u8> {
        let frame = stepped.frame.as_mut().map(|frame| std::mem::take(&mut frame.bytes)).unwrap_or_default();
        let mut body = Vec::with_capacity(256 + frame.len());
        body.extend(OPENING);
        let result = StepResult { world, error: None, stepped: Some(stepped) };
        json::write(&mut body, &result).expect("a result is plain JSON");
        body.extend(CLOSING);
        body.extend(frame);
        body
    }

    /// Undoes [`Self::encode_alone`].
    pub fn of_body(body: &Bytes) -> Result<Self, Problem> {
        let line = body.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let json =
            line.strip_prefix(OPENING).and_then(|rest| rest.strip_suffix(CLOSING)).ok_or_else(Problem::internal)?;
        Ok(Self { json: body.slice_ref(json), frame: body.slice(line.len()..) })
    }

    /// The part in another node's answer about one world.
    pub async fn of_response(response: Response) -> Result<Self, Problem> {
        let (status, body) = (response.status(), to_bytes(response.into_body(), usize::MAX).await);
        let body = body.map_err(|_| Problem::from(spritecast_runtime::ServiceError::OwnerLost))?;
        if status.is_success() {
            return Self::of_body(&body);
        }
        let problem = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        Err(Problem::new(status, problem["detail"].as_str().unwrap_or_default()))
    }
}

pub(crate) struct StepAnswer {
    status: StatusCode,
    has_frames: bool,
    body: Vec<u8>,
}

impl StepAnswer {
    /// If every step was refused, nothing has changed, and the first refusal is that of the request.
    pub(super) fn new(outcomes: Vec<(Name, Result<Part, Problem>)>) -> Result<Self, Problem> {
        let refused = outcomes.iter().filter(|(_, outcome)| outcome.is_err()).count();
        if let Some((world, Err(problem))) = outcomes.first().filter(|_| refused == outcomes.len()) {
            return Err(if refused == 1 { problem.clone() } else { problem.clone().at(&format!("world {world:?}")) });
        }
        let refusal = |world, problem| {
            let result = StepResult { world, error: Some(problem), stepped: None };
            Part { json: json::to_vec(&result).into(), frame: Bytes::new() }
        };
        let parts: Vec<_> =
            outcomes.into_iter().map(|(world, it)| it.unwrap_or_else(|problem| refusal(world, problem))).collect();
        let mut pieces: Vec<&[u8]> = parts.iter().flat_map(|part| [b",", &part.json[..]]).skip(1).collect();
        pieces.insert(0, OPENING);
        pieces.push(CLOSING);
        pieces.extend(parts.iter().map(|part| &part.frame[..]));
        let status = if refused == 0 { StatusCode::OK } else { StatusCode::MULTI_STATUS };
        Ok(Self { status, has_frames: parts.iter().any(|part| !part.frame.is_empty()), body: pieces.concat() })
    }
}

impl Answer for StepAnswer {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        let media_type = if self.has_frames { "application/octet-stream" } else { "application/json" };
        (self.status, respond(media_type, outgoing.track(self.body.into()))).into_response()
    }
}
