//! One row of the route table. The types of its handler say what it reads and what it answers.

use std::sync::Arc;

use axum::{http::Method, response::Response};
use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;
use spritecast_runtime::Role;

use super::{
    answer::Answer, call::Call, idempotency::KeyHeader, payload::Payload, problem::Problem, query::Query,
    upload::Upload,
};

type Answering = BoxFuture<'static, Result<Response, Problem>>;
type Handler = Box<dyn Fn(Call, &Query<'_>, Upload) -> Result<Answering, Problem> + Send + Sync>;

/// Which node of a cluster answers a route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AnsweredBy {
    /// The node that received the request.
    Receiver,
    /// The owner of the world in the path.
    Owner,
    /// Likewise, but the route creates the world, so a world without an owner is first given one.
    NewOwner,
}

pub(super) struct Route {
    pub method: Method,
    pub method_name: &'static str,
    pub path: &'static str,
    /// The role that the service asks for. It is checked here first, so that no body is read or forwarded in vain.
    pub role: Role,
    pub answered_by: AnsweredBy,
    /// The handler's path in this crate, which names the operation and its group in the OpenAPI description.
    pub handler_name: &'static str,
    /// The description. Its first sentence is the summary.
    pub about: &'static str,
    pub query: fn(&mut SchemaGenerator) -> Schema,
    pub body: fn(&mut SchemaGenerator) -> Option<Value>,
    pub answers: fn(&mut SchemaGenerator) -> Value,
    pub handle: Handler,
}

impl Route {
    pub fn new<Q, B, A, F, H>(
        method_name: &'static str,
        path: &'static str,
        role: Role,
        answered_by: AnsweredBy,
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
        let handle: Handler = Box::new(move |mut call, query, mut upload| {
            let (query, key) = (query.parse()?, KeyHeader::parse(&call.head, &mut upload)?);
            Ok(Box::pin(async move {
                let app = Arc::clone(&call.app);
                let body = B::read(&app, upload).await?;
                call.key = key.map(KeyHeader::with_body);
                Ok(handler(call, query, body).await?.into_response(&app.outgoing))
            }))
        });
        Self {
            method: method_name.parse().expect("the table names methods"),
            method_name,
            path,
            role,
            answered_by,
            handler_name: std::any::type_name::<H>(),
            about,
            query: Q::json_schema,
            body: B::describe,
            answers: A::describe,
            handle,
        }
    }

    /// Whether this route takes a request. The router does not use this, and is faster.
    pub fn matches(&self, method: &str, path: &str) -> bool {
        let (pattern, parts) = (self.path.split('/'), path.split('/'));
        self.method == method
            && pattern.clone().count() == parts.clone().count()
            && pattern.zip(parts).all(|(wanted, part)| wanted == part || wanted.starts_with('{'))
    }
}
