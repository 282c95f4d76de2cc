//! Describes, for OpenAPI, the bodies and answers that are a route's own.

use schemars::SchemaGenerator;
use serde_json::{Value, json};
use spritecast_documents::backup::MEDIA_TYPE;
use spritecast_engine::{EventPage, Script, Sound, spec::ScriptSpec};

use super::{
    backup,
    events::{self, EVENT_STREAM},
    page, service,
    step::{
        self,
        answer::{StepAnswer, StepResults},
        entry::Entry,
    },
    stream, viewers,
};
use crate::http::{
    answer::Json,
    openapi::{DescribeAnswer, DescribeBody, describe_json},
};

impl DescribeAnswer for backup::BackupText {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "The backup.", "content": { MEDIA_TYPE: {} } } })
    }
}

impl DescribeBody for backup::SavedWorld {
    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        Some(
            json!({ "required": true, "content": { MEDIA_TYPE: { "schema": { "type": "string", "format": "binary" } } } }),
        )
    }
}

impl DescribeAnswer for events::Events {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        let mut answers = Json::<EventPage>::describe(generator);
        let example = "id: 7\ndata: {\"seq\":7,\"tick\":120,\"type\":\"spawned\",\"id\":\"ball\"}\n\n";
        answers["200"]["content"][EVENT_STREAM] = json!({ "example": example });
        answers
    }
}

impl DescribeAnswer for page::File {
    fn describe(_: &mut SchemaGenerator) -> Value {
        let content = json!({
            "text/html": {}, "text/css": {}, "text/javascript": {}, "image/svg+xml": {}, "application/wasm": {},
        });
        json!({ "200": { "description": "The file.", "content": content } })
    }
}

impl DescribeBody for Script {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        let mut body = describe_json(generator.subschema_for::<ScriptSpec>())?;
        body["content"]["text/plain"] = json!({ "schema": { "type": "string" }, "example": "return {}" });
        Some(body)
    }
}

impl DescribeAnswer for Script {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "The source.", "content": { "text/plain": { "schema": { "type": "string" } } } } })
    }
}

impl DescribeAnswer for service::MetricsPage {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "The metrics.", "content": { "text/plain": {}, "application/openmetrics-text": {} } } })
    }
}

impl DescribeAnswer for Sound {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "The file.", "content": { "audio/wav": {}, "audio/ogg": {}, "audio/mpeg": {} } } })
    }
}

impl DescribeAnswer for StepAnswer {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        let content = json!({
            "application/json": { "schema": generator.subschema_for::<StepResults>() },
            "application/octet-stream": {},
        });
        json!({
            "200": { "description": "Done. With frames, the JSON is the first line, and their bytes follow.", "content": content },
            "207": { "description": "Some worlds have an `error`. The others are done.", "content": content },
        })
    }
}

impl DescribeBody for step::Entries {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        describe_json(generator.subschema_for::<Vec<Entry>>())
    }
}

impl DescribeAnswer for stream::Switched {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "101": { "description": "The connection is now a WebSocket." } })
    }
}

impl DescribeBody for viewers::BotInput {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        describe_json(generator.subschema_for::<Self>())
    }
}
