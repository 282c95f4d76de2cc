//! What a handler is given beside its query and its body, and how it passes that on to the service.

use std::sync::Arc;

use axum::{extract::RawPathParams, http::request::Parts};
use futures_util::{TryFutureExt, future::BoxFuture};
use spritecast_engine::spec::Name;
use spritecast_runtime::{
    EncodedWrite, IdempotencyKey, Reply, Request, RequestMemory, ServiceError, WorldService, Write,
};

use super::{
    access::Grant,
    answer::{WriteAnswer, Written},
    app::App,
    preconditions,
    problem::Problem,
};

/// A request that has passed the origin check, and has the role that its route needs.
///
/// It is boxed, since each step that moved or dropped all its parts would be compiled again for every route.
pub(super) type Call = Box<CallParts>;

pub(super) struct CallParts {
    pub app: Arc<App>,
    pub grant: Grant,
    pub head: Parts,
    pub parameters: RawPathParams,
    pub memory: RequestMemory,
    /// It came through the cluster, from this node or another.
    pub is_forwarded: bool,
    /// Set once the body has been read, if the request is a write with a key.
    pub key: Option<IdempotencyKey>,
}

impl CallParts {
    pub fn service(&self) -> &WorldService {
        &self.app.service
    }

    /// The part of the path that the route writes as `{key}`.
    pub fn parameter(&self, key: &str) -> &str {
        self.parameters.iter().find(|(known, _)| *known == key).map_or("", |(_, value)| value)
    }

    /// A part of the path that has to be a name.
    pub fn name(&self, key: &str) -> Result<Name, Problem> {
        self.parameter(key).parse().map_err(|error| Problem::invalid(format!("{{{key}}} in the path: {error}")))
    }

    /// The `{name}` of something in the world. If both are wrong, the missing world is reported and not the name.
    pub fn name_in_world(&self) -> Result<Name, Problem> {
        let world = self.name("world")?;
        let missing_world = || (!self.service().has_world(&world)).then(|| ServiceError::NoWorld(world.clone()).into());
        self.name("name").map_err(|invalid| missing_world().unwrap_or(invalid))
    }

    /// The request to the service about the world in the path.
    pub fn request(&self) -> Result<Request, Problem> {
        Ok(Request { caller: self.grant.caller.clone(), world: self.name("world")?, memory: self.memory.clone() })
    }

    /// Applies a write to the world in the path, and answers with what `answer` makes of its outcome.
    pub fn write<T: Send + 'static, A: WriteAnswer>(
        self: Box<Self>,
        write: Write<T>,
        answer: impl FnOnce(T) -> A + Send + 'static,
    ) -> impl Future<Output = Result<Written<A>, Problem>> {
        self.write_encoded(write.encoded(|outcome| answer(outcome).into_reply())).map_ok(Written::new)
    }

    #[inline(never)]
    fn write_encoded(self: Box<Self>, write: EncodedWrite) -> BoxFuture<'static, Result<Reply, Problem>> {
        Box::pin(async move {
            let member = || self.name("id").or_else(|_| self.name("name")).ok();
            let write = write.only_if(preconditions::of_write(&self.head, member));
            Ok(self.app.service.write(self.request()?, write, self.key).await?)
        })
    }
}
