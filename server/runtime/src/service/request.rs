//! What every request to the service carries: its caller, its world and its memory reservation.

use std::{
    cell::Cell,
    future::ready,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::{FutureExt, future::BoxFuture};
use spritecast_engine::{Error, spec::Name};
use tokio::{
    runtime::Handle,
    time::{Instant, sleep},
};

use super::{Inner, blocking::WorkClass};
use crate::{
    caller::Caller,
    erased::{Erased, erase, restore},
    error::ServiceError,
    fair_queue::Tenant,
    limits::{RECLAIM_TIMEOUT, SHORT_LIST, SMALL_MEMORY},
    memory::{Category, OutOfMemory, Priority, Reservation},
};

/// How often a write looks whether the views that were closed for it have freed their memory.
const RECLAIM_POLL: Duration = Duration::from_millis(5);

/// One caller's request about one world.
#[derive(Clone)]
pub struct Request {
    pub caller: Caller,
    pub world: Name,
    pub memory: RequestMemory,
}

/// The memory reserved for one request: for its body, for the work on it, and for its answer. Cheap to clone.
///
/// It is released with the last clone, and so also covers work that goes on after the caller has hung up.
#[derive(Clone)]
pub struct RequestMemory(Arc<Shared>);

struct Shared {
    service: Arc<Inner>,
    reservation: Arc<Reservation>,
    class: OnceLock<WorkClass>,
}

impl RequestMemory {
    pub(super) fn new(service: Arc<Inner>, category: Category) -> Self {
        let reservation = Arc::new(service.registry.budget().reservation(category));
        Self(Arc::new(Shared { service, reservation, class: OnceLock::new() }))
    }

    /// Says whose request this is, once that is known. Its slow work then waits behind no other caller's or world's.
    pub fn attribute_to(&self, caller: &Caller, world: Option<Name>, is_read: bool) {
        self.0.class.get_or_init(|| WorkClass { tenant: Tenant::caller(caller, world), is_read });
    }

    /// For work that may outlast the request.
    pub(super) fn reservation(&self) -> Arc<Reservation> {
        Arc::clone(&self.0.reservation)
    }

    pub fn bytes(&self) -> usize {
        self.0.reservation.bytes()
    }

    /// Reserves `bytes` in all. If the budget has no room, caches are dropped before the request is refused, and
    /// for a write views are closed.
    #[inline(never)]
    pub fn reserve(&self, priority: Priority, bytes: usize) -> impl Future<Output = Result<(), OutOfMemory>> {
        match self.try_reserve(priority, bytes) {
            Ok(()) => ready(Ok(())).left_future(),
            Err(_) => self.reserve_after_reclaiming(priority, bytes).boxed().right_future(),
        }
    }

    async fn reserve_after_reclaiming(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        let Shared { service, reservation, .. } = &*self.0;
        service.drop_caches().await;
        let deadline = Instant::now() + RECLAIM_TIMEOUT;
        loop {
            let outcome = self.try_reserve(priority, bytes);
            let may_wait = outcome.is_err() && !reservation.is_for_readers() && Instant::now() < deadline;
            if !may_wait || !reservation.budget().reclaim_from_views(bytes.saturating_sub(self.bytes())) {
                return outcome.or_else(|_| self.try_reserve(priority, bytes));
            }
            sleep(RECLAIM_POLL).await;
        }
    }

    /// Reserves `bytes` in all, without dropping caches. Up to [`SMALL_MEMORY`] is never refused.
    pub fn try_reserve(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > SMALL_MEMORY {
            return self.0.reservation.resize(priority, bytes);
        }
        self.0.reservation.force_resize(bytes);
        Ok(())
    }

    /// [`Self::reserve`] for work in [`Self::run_blocking`].
    pub fn blocking_reserve(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        Handle::current().block_on(self.reserve(priority, bytes))
    }

    /// Reserves `bytes` more than so far, for work in [`Self::run_blocking`].
    pub fn blocking_reserve_more(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        self.blocking_reserve(priority, self.bytes().saturating_add(bytes))
    }

    /// Runs work that says, whenever that grows, how many bytes it holds beyond those reserved so far. For
    /// [`Self::run_blocking`].
    pub fn blocking_reserve_for<T>(
        &self,
        priority: Priority,
        work: impl FnOnce(&dyn Fn(usize) -> Result<(), Error>) -> Result<T, Error>,
    ) -> Result<T, ServiceError> {
        let (held, refusal) = (self.bytes(), Cell::new(None));
        let reserve =
            |bytes| Ok(self.blocking_reserve(priority, held + bytes).inspect_err(|cause| refusal.set(Some(*cause)))?);
        work(&reserve).map_err(|error| refusal.take().map_or_else(|| error.into(), ServiceError::Memory))
    }

    /// Runs slow work that takes memory on a thread for blocking work. The reservation lasts until the work has ended.
    pub fn run_blocking<T: Send + 'static, E: From<ServiceError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, E> + Send + 'static,
    ) -> impl Future<Output = Result<T, E>> {
        self.run_erased(Box::new(|memory| erase(work(memory)))).map(|result| restore(result?))
    }

    #[inline(never)]
    fn run_erased(&self, work: Box<dyn FnOnce(&Self) -> Erased + Send>) -> BoxFuture<'_, Result<Erased, ServiceError>> {
        let memory = self.clone();
        let job = Box::new(self.0.reservation.budget().observed(move || work(&memory)));
        Box::pin(self.0.service.blocking.run(self.0.class.get_or_init(WorkClass::default), self.bytes(), job))
    }

    /// Like [`Self::run_blocking`] for work on a list of so many `items`, but a short list is handled in place.
    pub async fn run_blocking_if_long<T: Send + 'static>(
        &self,
        items: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ServiceError> {
        if items <= SHORT_LIST { Ok(work()) } else { self.run_blocking(|_| Ok(work())).await }
    }
}
