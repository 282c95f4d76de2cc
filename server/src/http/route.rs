//! One row of the route table. The types of its handler say what it reads and what it answers.

use axum::{http::Method, response::Response};
use futures_util::{FutureExt, future::BoxFuture};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Call, Problem, answer::Answer, idempotency::Keyed, payload::Payload, query::Query, upload::Upload};
use crate::access::Role;

type Pending = BoxFuture<'static, Result<Response, Problem>>;
type Handler = Box<dyn Fn(Call, &Query<'_>, Upload) -> Result<Pending, Problem> + Send + Sync>;

pub(super) struct Route {
    pub method: Method,
    /// The same, as text.
    pub verb: &'static str,
    pub path: &'static str,
    pub role: Role,
    /// The path of the handler in this crate, which names the operation and its group.
    pub handler_name: &'static str,
    /// The first sentence is the summary.
    pub about: &'static str,
    pub query: fn(&mut SchemaGenerator) -> Schema,
    pub body: fn(&mut SchemaGenerator) -> Option<Value>,
    pub answers: fn(&mut SchemaGenerator) -> Value,
    pub handle: Handler,
}

impl Route {
    pub fn new<Q, B, A, F, H>(
        verb: &'static str,
        path: &'static str,
        role: Role,
        handler: H,
        about: &'static str,
    ) -> Self
    where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        B: Payload,
        A: Answer,
        F: Future<Output = Result<A, Problem>> + Send,
        H: Fn(Call, Q, B) -> F + Copy + Send + Sync + 'static,
    {
        let handle: Handler = Box::new(move |call, query, mut upload| {
            let (query, keyed) = (query.parse()?, Keyed::of(&call, &mut upload)?);
            Ok(Box::pin(async move {
                let body = B::read(&call.app, upload).await?;
                let answer = async move { handler(call, query, body).await.map(A::into_response) };
                match keyed {
                    Some(keyed) => keyed.once(answer.boxed()).await,
                    None => answer.await,
                }
            }))
        });
        let handler_name = std::any::type_name::<H>();
        Self {
            method: verb.parse().expect("the table names methods"),
            verb,
            path,
            role,
            handler_name,
            about,
            query: Q::json_schema,
            body: B::describe,
            answers: A::describe,
            handle,
        }
    }
}
