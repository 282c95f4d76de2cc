//! One row of the route table. The types of its handler say what it reads and what it answers.

use std::sync::Arc;

use axum::{http::Method, response::Response};
use futures_util::{FutureExt, future::BoxFuture};
use serde::de::DeserializeOwned;
use spritecast_runtime::Role;

use super::{
    answer::Answer, call::Call, idempotency::KeyHeader, payload::Payload, problem::Problem, query::Query,
    upload::Upload,
};

pub(super) type Answering = BoxFuture<'static, Result<Response, Problem>>;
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
    pub handle: Handler,
}

impl Route {
    pub fn new<Q, B, A, F, H>(
        method_name: &'static str,
        path: &'static str,
        role: Role,
        answered_by: AnsweredBy,
        handler: H,
    ) -> Self
    where
        Q: DeserializeOwned + Send + 'static,
        B: Payload,
        A: Answer,
        F: Future<Output = Result<A, Problem>> + Send + 'static,
        H: Fn(Call, Q, B) -> F + Copy + Send + Sync + 'static,
    {
        let handle: Handler = Box::new(move |call, query, upload| {
            let query = query.parse()?;
            Ok(read_and_answer(call, upload, Box::new(move |call, body| handler(call, query, body).boxed())))
        });
        Self { method: parse_method(method_name), method_name, path, role, answered_by, handle }
    }

    /// Whether this route takes a request. The router does not use this, and is faster.
    pub fn matches(&self, method: &str, path: &str) -> bool {
        let (pattern, parts) = (self.path.split('/'), path.split('/'));
        self.method == method
            && pattern.clone().count() == parts.clone().count()
            && pattern.zip(parts).all(|(wanted, part)| wanted == part || wanted.starts_with('{'))
    }
}

#[inline(never)]
fn parse_method(name: &str) -> Method {
    name.parse().expect("the table names methods")
}

/// A handler that has its query. It is boxed, so that routes with the same types of body and answer share their code.
type Prepared<B, A> = Box<dyn FnOnce(Call, B) -> BoxFuture<'static, Result<A, Problem>> + Send>;

#[inline(never)]
fn read_and_answer<B: Payload, A: Answer>(call: Call, upload: Upload, handler: Prepared<B, A>) -> Answering {
    Box::pin(async move {
        let app = Arc::clone(&call.app);
        let (call, body) = read_body(call, upload).await?;
        Ok(handler(call, body).await?.into_response(&app.outgoing))
    })
}

#[inline(never)]
fn read_body<B: Payload>(mut call: Call, mut upload: Upload) -> BoxFuture<'static, Result<(Call, B), Problem>> {
    Box::pin(async move {
        let key = KeyHeader::parse(&call.head, &mut upload)?;
        let body = B::read(&call.app, upload).await?;
        call.key = key.map(KeyHeader::with_body);
        Ok((call, body))
    })
}
