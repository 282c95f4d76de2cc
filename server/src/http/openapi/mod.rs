//! The OpenAPI 3.1 description of the route table.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use spritecast_engine::limits::NAME_CHARACTERS;

use super::{
    problem::{IDEMPOTENCY_KEY, PROBLEM_JSON, Problem},
    route::Route,
};
use crate::limits::KEY_BYTES;
use spritecast_runtime::Role;

const INTRODUCTION: &str = "A live 2D picture that many people watch and any program can drive. \
    A body is read as JSON whatever its `Content-Type`. A write is answered once it is applied, and a refused request \
    changes nothing. Unknown fields and query names are refused. `x-role` is the least role that a route needs.";

pub(super) fn document(routes: &[Route]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = json!({});
    for route in routes {
        paths[route.path.replace('*', "")][route.method.as_str().to_lowercase()] = operation(route, &mut generator);
    }
    let problem = json!({
        "description": "Refused. `detail` names the place, the cause and the cure.",
        "content": { PROBLEM_JSON: { "schema": generator.subschema_for::<Problem>() } },
    });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "spritecast",
            "version": env!("CARGO_PKG_VERSION"),
            "description": INTRODUCTION,
            "license": { "name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE") },
        },
        // It is relative, so that it holds under a proxy's path prefix.
        "servers": [{ "url": "." }],
        "security": [{}, { "bearer": [] }, { "query": [] }],
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "responses": { "Problem": problem },
            "parameters": {
                "IfMatch": condition("If-Match", "The answer is 412 unless the target has one of these `ETag`s, or with `*` exists."),
                "IfNoneMatch": condition(
                    "If-None-Match",
                    "If the target has one of these `ETag`s, or with `*` exists, a read answers 304 and a write 412.",
                ),
            },
            "securitySchemes": {
                "bearer": { "type": "http", "scheme": "bearer" },
                "query": { "type": "apiKey", "in": "query", "name": "token", "description": "Grants at most `play`." },
            },
        },
    })
}

fn operation(route: &Route, generator: &mut SchemaGenerator) -> Value {
    let mut names = route.handler_name.rsplit("::");
    let (function, group) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let mut responses = (route.answers)(generator);
    for refusals in ["412", "4XX", "503"] {
        responses[refusals] = json!({ "$ref": "#/components/responses/Problem" });
    }
    let mut parameters: Vec<_> = route.path.split('/').filter_map(path_parameter).collect();
    parameters.extend(query_parameters(&(route.query)(generator).to_value()));
    parameters
        .extend(["IfMatch", "IfNoneMatch"].map(|name| json!({ "$ref": format!("#/components/parameters/{name}") })));
    if route.method.is_safe() {
        responses["304"] = json!({ "description": "It is still what `If-None-Match` names." });
    } else {
        parameters.push(json!({
            "name": IDEMPOTENCY_KEY,
            "in": "header",
            "required": false,
            "description": "A write that is sent again with the same key within ten minutes is applied once.",
            "schema": { "type": "string", "minLength": 1, "maxLength": KEY_BYTES },
        }));
    }
    let mut operation = json!({
        "operationId": format!("{group}_{function}"),
        "tags": [group],
        "summary": route.about.split(". ").next().unwrap_or_default().trim_end_matches('.'),
        "description": route.about,
        "x-role": route.role,
        "parameters": parameters,
        "responses": responses,
    });
    if let Some(body) = (route.body)(generator) {
        operation["requestBody"] = body;
    }
    if route.role == Role::None {
        operation["security"] = json!([]);
    }
    operation
}

fn condition(name: &str, description: &str) -> Value {
    json!({ "name": name, "in": "header", "required": false, "description": description, "schema": { "type": "string" } })
}

fn path_parameter(part: &str) -> Option<Value> {
    let name = part.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('*');
    let (description, example) = match name {
        "world" => ("The world's name. A server starts with `main`.", "main"),
        "id" => ("The object's id.", "player"),
        _ => ("Its name.", "ball"),
    };
    let schema = json!({ "type": "string", "minLength": 1, "maxLength": NAME_CHARACTERS });
    Some(
        json!({ "name": name, "in": "path", "required": true, "description": description, "schema": schema, "example": example }),
    )
}

fn query_parameters(query: &Value) -> impl Iterator<Item = Value> {
    let required =
        |name: &str| query["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
    query["properties"].as_object().into_iter().flatten().map(move |(name, schema)| {
        let description = schema["description"].as_str().unwrap_or(name);
        json!({
            "name": name,
            "in": "query",
            "required": required(name),
            "description": description,
            "explode": false,
            "schema": without_null(schema.clone()),
        })
    })
}

/// A query has no way to write `null`: the name is left out.
fn without_null(mut schema: Value) -> Value {
    if let Some([given, null]) = schema["anyOf"].as_array().map(Vec::as_slice)
        && null["type"] == "null"
    {
        return given.clone();
    }
    if let Some([given, null]) = schema["type"].as_array().map(Vec::as_slice)
        && null == "null"
    {
        schema["type"] = given.clone();
    }
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, value| keyword != "description" && !value.is_null());
    }
    schema
}
