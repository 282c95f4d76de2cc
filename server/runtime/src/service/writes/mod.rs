//! What a write is, and how it is applied. The submodules have every write that the service takes, with the role and the
//! memory that it needs and the outcome that it gives.

mod assets;
mod objects;
mod viewers;
mod worlds;

use std::{future::ready, sync::Arc};

use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use spritecast_engine::{Command, Outcome};

pub use self::{assets::AssetSource, objects::BatchOutcome};
use super::{
    Inner, Reply,
    request::{Request, RequestMemory},
};
use crate::{
    actor::{Change, HostedWorld, Uncommitted, WorldHandle},
    caller::Role,
    erased::{Erased, erase, restore},
    error::ServiceError,
    memory::Priority,
    precondition::Precondition,
    receipts::PendingReceipt,
};

type Applying<T> = BoxFuture<'static, Result<Uncommitted<T>, ServiceError>>;
type Inspector = Box<dyn FnOnce(&HostedWorld, Outcome) -> Result<Erased, ServiceError> + Send>;

/// One change to one world, whose outcome is a `T`. [`super::WorldService::write`] applies it.
pub struct Write<T> {
    pub(super) role: Role,
    pub(super) is_deletion: bool,
    /// The length of the list in the outcome, if it has one.
    pub(super) outcome_items: usize,
    pub(super) precondition: Option<Precondition>,
    pub(super) apply: Box<dyn FnOnce(WriteContext) -> Applying<T> + Send>,
}

/// The outcome of a write, with the transport's way to encode it.
pub type PendingReply = Box<dyn FnOnce() -> Reply + Send>;

/// What a write is applied with.
pub(super) struct WriteContext {
    pub service: Arc<Inner>,
    pub request: Request,
    pub precondition: Option<Precondition>,
    pub receipt: Option<PendingReceipt>,
}

/// The outcome of a write that creates or replaces something.
pub struct Put<T> {
    pub created: bool,
    pub value: T,
}

impl WriteContext {
    pub fn world(&self) -> Result<WorldHandle, ServiceError> {
        self.service.registry.get(&self.request.world)
    }

    /// Refuses a write whose precondition is false already, before any work or side effect.
    pub async fn check_precondition(&self) -> Result<(), ServiceError> {
        let Some(precondition) = &self.precondition else { return Ok(()) };
        let Ok(world) = self.world() else { return Ok(precondition.check(None)?) };
        match world.check_precondition(precondition.clone()).await {
            // The write itself finds out whether it can do without the world.
            Err(ServiceError::Deleted) => Ok(()),
            checked => checked,
        }
    }

    /// Applies a command, and works out the write's outcome on the world's thread, before anything else changes.
    fn apply<T: Send + 'static>(
        self,
        world: WorldHandle,
        command: Command,
        inspect: impl FnOnce(&HostedWorld, Outcome) -> Result<T, ServiceError> + Send + 'static,
    ) -> impl Future<Output = Result<Uncommitted<T>, ServiceError>> {
        let inspect = Box::new(|hosted: &HostedWorld, outcome| inspect(hosted, outcome).map(erase));
        self.apply_erased(world, command, inspect).map_ok(|applied| applied.map(restore))
    }

    #[inline(never)]
    fn apply_erased(self, world: WorldHandle, mut command: Command, inspect: Inspector) -> Applying<Erased> {
        Box::pin(async move {
            if command.has_packed_cells() {
                let unpack = move |memory: &RequestMemory| {
                    let unpacked =
                        memory.blocking_reserve_for(Priority::Growth, |reserve| command.unpack_cells(reserve));
                    unpacked.map(|()| command)
                };
                command = self.request.memory.run_blocking(unpack).await?;
            }
            // A command stays in the mailbox if its caller hangs up, and so has to hold the reservation itself.
            let reservation = self.request.memory.reservation();
            let inspect = move |hosted: &HostedWorld, outcome| {
                // The world counts what it has kept of the command.
                reservation.force_resize(0);
                inspect(hosted, outcome)
            };
            let Uncommitted { outcome, commit } =
                world.apply(Change::Command(command), self.precondition, self.receipt, inspect).await?;
            Ok(Uncommitted { outcome: outcome?, commit })
        })
    }
}

impl<T: Send + 'static> Write<T> {
    pub(super) fn new<F>(apply: impl FnOnce(WriteContext) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Uncommitted<T>, ServiceError>> + Send + 'static,
    {
        let apply = Box::new(|context| apply(context).boxed());
        Self { role: Role::Control, is_deletion: false, outcome_items: 0, precondition: None, apply }
    }

    /// A write that is one command.
    fn command(
        command: Command,
        inspect: impl FnOnce(&HostedWorld, Outcome) -> Result<T, ServiceError> + Send + 'static,
    ) -> Self {
        Self::new(|context| match context.world() {
            Ok(world) => context.apply(world, command, inspect).left_future(),
            Err(error) => ready(Err(error)).right_future(),
        })
    }

    /// The same write, whose outcome `encode` turns into a reply.
    #[inline(never)]
    pub fn encoded(self, encode: Box<dyn FnOnce(T) -> Reply + Send>) -> Write<PendingReply> {
        let Self { role, is_deletion, outcome_items, precondition, apply } = self;
        let pending = |outcome| Box::new(|| encode(outcome)) as PendingReply;
        let apply = Box::new(|context| apply(context).map_ok(|applied| applied.map(pending)).boxed());
        Write { role, is_deletion, outcome_items, precondition, apply }
    }

    /// The same write, but refused unless the precondition holds.
    #[must_use]
    pub fn only_if(self, precondition: Option<Precondition>) -> Self {
        Self { precondition, ..self }
    }

    fn deletion(self) -> Self {
        Self { is_deletion: true, ..self }
    }
}

fn put<T>(outcome: &Outcome, value: T) -> Result<Put<T>, ServiceError> {
    Ok(Put { created: matches!(outcome, Outcome::Stored { created: true }), value })
}

impl Write<()> {
    fn delete(command: Command) -> Self {
        Self::command(command, |_, _| Ok(())).deletion()
    }
}
