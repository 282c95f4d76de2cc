//! Describes the types that handlers return.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::http::answer::{Created, JSON, Json, NoContent, Picture, PutAnswer, Tagged, Written};

pub(in crate::http) trait DescribeAnswer {
    /// The OpenAPI responses, by status.
    fn describe(generator: &mut SchemaGenerator) -> Value;
}

fn describe_json<T: JsonSchema>(description: &str, generator: &mut SchemaGenerator) -> Value {
    json_response(description, generator.subschema_for::<T>().into())
}

fn json_response(description: &str, schema: Value) -> Value {
    json!({ "description": description, "content": { JSON: { "schema": schema } } })
}

fn by_status(responses: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    responses.into_iter().collect()
}

fn describe_tagged(mut responses: Value) -> Value {
    let description = "The version of this, for `If-Match` and `If-None-Match`.";
    responses["200"]["headers"]["ETag"] = json!({ "description": description, "schema": { "type": "string" } });
    responses
}

impl<T: JsonSchema> DescribeAnswer for Json<T> {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        by_status([("200", describe_json::<T>("Done.", generator))])
    }
}

impl<T: JsonSchema> DescribeAnswer for Created<T> {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        by_status([("201", describe_json::<T>("Created.", generator))])
    }
}

impl<T: JsonSchema> DescribeAnswer for PutAnswer<T> {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        let replaced = describe_json::<T>("Replaced.", generator);
        by_status([("200", replaced), ("201", describe_json::<T>("Created.", generator))])
    }
}

impl<A: DescribeAnswer> DescribeAnswer for Tagged<A> {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        describe_tagged(A::describe(generator))
    }
}

impl DescribeAnswer for NoContent {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "204": { "description": "Done." } })
    }
}

impl<A: DescribeAnswer> DescribeAnswer for Written<A> {
    fn describe(generator: &mut SchemaGenerator) -> Value {
        A::describe(generator)
    }
}

impl DescribeAnswer for Picture {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "The picture, with straight alpha.", "content": { "image/png": {}, "image/bmp": {} } } })
    }
}
