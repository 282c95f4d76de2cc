//! What a write is, and how it is applied. The submodules have every write that the service takes, with the role and the
//! memory that it needs and the outcome that it gives.

mod assets;
mod objects;
mod viewers;
mod worlds;

use std::{marker::PhantomData, sync::Arc};

use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use spritecast_engine::{Command, Outcome};
use tokio::task::spawn_blocking;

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
    limits::SHORT_LIST,
    memory::Priority,
    precondition::Precondition,
    receipts::PendingReceipt,
};

type Applying<T> = BoxFuture<'static, Result<Uncommitted<T>, ServiceError>>;
type Inspector = Box<dyn FnOnce(&HostedWorld, Outcome) -> Result<Erased, ServiceError> + Send>;

/// One change to one world, whose outcome is a `T`. [`super::WorldService::write`] applies it once it is [`Self::encoded`].
pub struct Write<T> {
    role: Role,
    is_deletion: bool,
    /// The length of the list in the outcome, if it has one.
    outcome_items: usize,
    action: Action,
    outcome: PhantomData<fn() -> T>,
}

/// What a write does. Either kind gives the write's outcome, erased.
enum Action {
    /// Applies one command, which is all that most writes do.
    Command(Box<Command>, Inspector),
    Other(Box<dyn FnOnce(WriteContext) -> Applying<Erased> + Send>),
}

/// A write, with the transport's way to encode its outcome.
pub struct EncodedWrite {
    write: Write<Erased>,
    precondition: Option<Precondition>,
    encode: Box<dyn FnOnce(Erased) -> Reply + Send>,
}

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
    async fn check_precondition(&self, precondition: &Precondition) -> Result<(), ServiceError> {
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
        self.apply_erased(world, Box::new(command), inspector(inspect)).map_ok(|applied| applied.map(restore))
    }

    async fn apply_erased(
        self,
        world: WorldHandle,
        mut command: Box<Command>,
        inspect: Inspector,
    ) -> Result<Uncommitted<Erased>, ServiceError> {
        if command.has_packed_cells() {
            let unpack = move |memory: &RequestMemory| {
                let unpacked = memory.blocking_reserve_for(Priority::Growth, |reserve| command.unpack_cells(reserve));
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
        let applying = world.apply(Change::Command(*command), self.precondition, self.receipt, inspect);
        let Uncommitted { outcome, commit } = applying.await?;
        Ok(Uncommitted { outcome: outcome?, commit })
    }
}

fn inspector<T: Send + 'static>(
    inspect: impl FnOnce(&HostedWorld, Outcome) -> Result<T, ServiceError> + Send + 'static,
) -> Inspector {
    Box::new(|hosted, outcome| inspect(hosted, outcome).map(erase))
}

impl EncodedWrite {
    /// The same write, but refused unless the precondition holds.
    #[must_use]
    pub fn only_if(self, precondition: Option<Precondition>) -> Self {
        Self { precondition, ..self }
    }

    pub(super) fn role(&self) -> Role {
        self.write.role
    }

    pub(super) fn is_deletion(&self) -> bool {
        self.write.is_deletion
    }

    /// Applies the write, and encodes its outcome. The `receipt` is stored with it.
    pub(super) async fn apply(
        self,
        service: Arc<Inner>,
        request: Request,
        receipt: Option<PendingReceipt>,
    ) -> Result<Uncommitted<Reply>, ServiceError> {
        let Self { write: Write { outcome_items, action, .. }, precondition, encode } = self;
        let context = WriteContext { service, request, precondition, receipt };
        if let Some(precondition) = &context.precondition {
            context.check_precondition(precondition).await?;
        }
        let Uncommitted { outcome, commit } = match action {
            Action::Command(command, inspect) => {
                let world = context.world()?;
                context.apply_erased(world, command, inspect).await?
            }
            Action::Other(apply) => apply(context).await?,
        };
        // The world's journal may wait for this reply, so it joins no queue. Applying the write took longer.
        let outcome = match outcome_items {
            ..=SHORT_LIST => encode(outcome),
            _ => spawn_blocking(|| encode(outcome)).await.map_err(|_| ServiceError::Internal)?,
        };
        Ok(Uncommitted { outcome, commit })
    }
}

impl<T: Send + 'static> Write<T> {
    pub(super) fn new<F>(apply: impl FnOnce(WriteContext) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Uncommitted<T>, ServiceError>> + Send + 'static,
    {
        Self::of(Action::Other(Box::new(|context| apply(context).map_ok(|applied| applied.map(erase)).boxed())))
    }

    /// A write that is one command.
    fn command(
        command: Command,
        inspect: impl FnOnce(&HostedWorld, Outcome) -> Result<T, ServiceError> + Send + 'static,
    ) -> Self {
        Self::of(Action::Command(Box::new(command), inspector(inspect)))
    }

    fn of(action: Action) -> Self {
        Self { role: Role::Control, is_deletion: false, outcome_items: 0, action, outcome: PhantomData }
    }

    /// The same write, whose outcome `encode` turns into a reply.
    pub fn encoded(self, encode: impl FnOnce(T) -> Reply + Send + 'static) -> EncodedWrite {
        let Self { role, is_deletion, outcome_items, action, outcome: _ } = self;
        let write = Write { role, is_deletion, outcome_items, action, outcome: PhantomData };
        EncodedWrite { write, precondition: None, encode: Box::new(|outcome| encode(restore(outcome))) }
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
