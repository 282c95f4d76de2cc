//! Describes the types that handlers take as a request body.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use spritecast_engine::spec::Scene;
use spritecast_runtime::AssetSource;

use crate::http::payload::{Fields, OneOrMany, OrDefault};

pub(in crate::http) trait DescribeBody {
    /// An OpenAPI request body.
    fn describe(generator: &mut SchemaGenerator) -> Option<Value>;
}

pub(in crate::http) fn describe_json(schema: impl Into<Value>) -> Option<Value> {
    Some(json!({ "required": true, "content": { "application/json": { "schema": schema.into() } } }))
}

impl DescribeBody for () {
    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        None
    }
}

impl<T: JsonSchema> DescribeBody for Fields<T> {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        describe_json(generator.subschema_for::<T>())
    }
}

impl<T: JsonSchema> DescribeBody for OrDefault<T> {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        let mut body = describe_json(generator.subschema_for::<T>())?;
        body["required"] = false.into();
        Some(body)
    }
}

impl<T: JsonSchema> DescribeBody for Vec<T> {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        describe_json(generator.subschema_for::<Self>())
    }
}

impl<T: JsonSchema> DescribeBody for OneOrMany<T> {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        describe_json(json!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()] }))
    }
}

impl DescribeBody for Scene {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        describe_json(generator.subschema_for::<Self>())
    }
}

impl<T: JsonSchema> DescribeBody for AssetSource<T> {
    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        let mut body = describe_json(generator.subschema_for::<T>())?;
        body["content"]["application/octet-stream"] = json!({ "schema": { "type": "string", "format": "binary" } });
        Some(body)
    }
}
