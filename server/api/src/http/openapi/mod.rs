//! The OpenAPI 3.1 description of the route table.
//!
//! The server serves the file `openapi.json`, which the test here compares with the code. That spares the programs' build
//! every JSON Schema.

mod answers;
mod bodies;

use std::{env, fs, path::Path};

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use spritecast_engine::limits::NAME_CHARACTERS;

pub(super) use self::{
    answers::DescribeAnswer,
    bodies::{DescribeBody, describe_json},
};
use super::{
    call::Call,
    problem::{IDEMPOTENCY_KEY, PROBLEM_JSON, Problem},
    route::Route,
    routes,
};
use crate::limits::KEY_BYTES;
use spritecast_runtime::Role;

const INTRODUCTION: &str = "A live 2D picture that many people watch and any program can drive. \
    A body is read as JSON whatever its `Content-Type`. A write is answered once it is applied, and a refused request \
    changes nothing. Unknown fields and query names are refused. `x-role` is the least role that a route needs.";

/// What a route's row and the types of its handler say about it.
pub(super) struct Description {
    /// The handler's path in this crate, which names the operation and its group.
    handler_name: &'static str,
    /// Its first sentence is the summary.
    about: &'static str,
    query: fn(&mut SchemaGenerator) -> Schema,
    body: fn(&mut SchemaGenerator) -> Option<Value>,
    answers: fn(&mut SchemaGenerator) -> Value,
}

impl Description {
    pub fn new<Q, B, A, F, H>(_handler: H, about: &'static str) -> Self
    where
        Q: JsonSchema,
        B: DescribeBody,
        A: DescribeAnswer,
        F: Future<Output = Result<A, Problem>>,
        H: Fn(Call, Q, B) -> F,
    {
        Self {
            handler_name: std::any::type_name::<H>(),
            about,
            query: Q::json_schema,
            body: B::describe,
            answers: A::describe,
        }
    }
}

#[test]
fn the_file_describes_the_routes() {
    let (path, text) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("openapi.json"), in_lines(&document(), 3) + "\n");
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(&path, &text).unwrap();
    }
    let cure = "run UPDATE_GOLDEN=1 cargo test -p spritecast-api --lib openapi";
    assert!(fs::read_to_string(path).unwrap().lines().eq(text.lines()), "openapi.json is out of date; {cure}");
}

/// JSON with a line for each member down to so many levels, so that the file is small and a change to it can be read.
fn in_lines(value: &Value, levels: usize) -> String {
    let Some(members) = value.as_object().filter(|_| levels > 0) else { return value.to_string() };
    let line = |(name, member): (&String, &Value)| format!("{}:{}", json!(name), in_lines(member, levels - 1));
    format!("{{\n{}\n}}", members.iter().map(line).collect::<Vec<_>>().join(",\n"))
}

fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = json!({});
    for (route, description) in routes::table().iter().zip(&routes::descriptions()) {
        paths[route.path.replace('*', "")][route.method.as_str().to_lowercase()] =
            operation(route, description, &mut generator);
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

fn operation(route: &Route, description: &Description, generator: &mut SchemaGenerator) -> Value {
    let mut names = description.handler_name.rsplit("::");
    let (function, group) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let mut responses = (description.answers)(generator);
    for refusals in ["412", "4XX", "503"] {
        responses[refusals] = json!({ "$ref": "#/components/responses/Problem" });
    }
    let mut parameters: Vec<_> = route.path.split('/').filter_map(path_parameter).collect();
    parameters.extend(query_parameters(&(description.query)(generator).to_value()));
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
        "summary": description.about.split(". ").next().unwrap_or_default().trim_end_matches('.'),
        "description": description.about,
        "x-role": route.role,
        "parameters": parameters,
        "responses": responses,
    });
    if let Some(body) = (description.body)(generator) {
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
