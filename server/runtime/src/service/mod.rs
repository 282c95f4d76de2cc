//! The one way for a request to reach a world, whatever its transport.
//!
//! The service checks the caller's role, reserves memory for the work, and runs it on the world's actor. A write is
//! journalled together with its encoded outcome if it has an idempotency key, and is answered once it is stored.

mod blocking;
mod events;
mod idempotency;
mod lock_step;
mod pixel_format;
mod reads;
mod request;
mod streams;
#[cfg(test)]
mod tests;
mod writes;

use std::sync::Arc;

use futures_util::FutureExt;
use spritecast_engine::{Clearance, Tuning, spec::Name};
use spritecast_protocol::RasterCache;
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

use self::{blocking::BlockingPool, idempotency::IdempotencyKeys};
pub use self::{
    events::{EventReader, ReservedPage},
    idempotency::{IdempotencyKey, Reply},
    lock_step::{LockStep, RawFrame, StepReads, Stepped},
    pixel_format::PixelFormat,
    request::{Request, RequestMemory},
    streams::JoinedViewer,
    writes::{AssetSource, BatchOutcome, EncodedWrite, Put, Write},
};
use crate::{
    actor::WorldHandle,
    caller::Role,
    error::ServiceError,
    limits::CACHE_DROP_PERIOD,
    memory::{Category, MemoryBudget},
    receipts::Receipts,
    registry::WorldRegistry,
    remote::RemoteWorlds,
    status::{Status, UnhashedStatus},
};

pub struct ServiceConfig {
    /// The worlds of this server. The service reserves memory from their budget.
    pub registry: Arc<WorldRegistry>,
    /// The table that the registry's storage fills when it recovers a world.
    pub receipts: Arc<Receipts>,
    /// For the worlds that the service builds.
    pub tuning: Tuning,
    /// For the pictures that the service draws.
    pub rasters: RasterCache,
    /// The name of this server, if it is a node of a cluster.
    pub node: Option<Name>,
    /// Cancelled when the server begins to stop, which ends the waits of event readers.
    pub shutdown: CancellationToken,
}

/// Reads, writes and streams the worlds of a server. Cheap to clone.
#[derive(Clone)]
pub struct WorldService {
    inner: Arc<Inner>,
    remote: Option<Arc<dyn RemoteWorlds>>,
}

struct Inner {
    registry: Arc<WorldRegistry>,
    tuning: Tuning,
    rasters: RasterCache,
    node: Option<Name>,
    shutdown: CancellationToken,
    keys: IdempotencyKeys,
    blocking: BlockingPool,
    next_cache_drop: Mutex<Instant>,
}

impl WorldService {
    pub fn new(ServiceConfig { registry, receipts, tuning, rasters, node, shutdown }: ServiceConfig) -> Self {
        let keys = IdempotencyKeys::new(receipts, registry.budget());
        let (blocking, next_cache_drop) = (BlockingPool::new(), Mutex::new(Instant::now()));
        let inner = Inner { registry, tuning, rasters, node, shutdown, keys, blocking, next_cache_drop };
        Self { inner: Arc::new(inner), remote: None }
    }

    /// The same service, except that its streams and its lists of worlds and nodes cover a whole cluster. Other requests
    /// still reach only this server's worlds, so the transport has to take them to the owner first.
    #[must_use]
    pub fn with_remote_worlds(&self, remote: Arc<dyn RemoteWorlds>) -> Self {
        Self { inner: Arc::clone(&self.inner), remote: Some(remote) }
    }

    pub fn budget(&self) -> &MemoryBudget {
        self.inner.registry.budget()
    }

    /// An empty reservation for one write.
    pub fn request_memory(&self) -> RequestMemory {
        RequestMemory::new(Arc::clone(&self.inner), Category::Requests)
    }

    /// An empty reservation for one read, within the share of viewers and readers.
    pub fn read_memory(&self) -> RequestMemory {
        RequestMemory::new(Arc::clone(&self.inner), Category::Reads)
    }

    /// Applies a write, and returns its encoded outcome once the write is stored.
    ///
    /// With a `key`, the reply is stored in the same journal segment as the write. A request that repeats the key then
    /// gets that reply and changes nothing, also after a restart or on another node.
    pub async fn write(
        &self,
        request: Request,
        write: EncodedWrite,
        key: Option<IdempotencyKey>,
    ) -> Result<Reply, ServiceError> {
        request.caller.require(write.role())?;
        let service = Arc::clone(&self.inner);
        let Some(key) = key else { return write.apply(service, request, None).await?.stored().await };
        let key = key.scoped_to(&request, write.is_deletion());
        self.inner
            .keys
            .write_once(key, Box::new(|receipt| write.apply(service, request, Some(receipt)).boxed()))
            .boxed()
            .await
    }

    /// Applies a write whose outcome nobody needs, and waits until it is stored.
    pub async fn apply<T: Send + 'static>(&self, request: Request, write: Write<T>) -> Result<(), ServiceError> {
        self.write(request, write.encoded(|_| Reply::default()), None).await.map(drop)
    }

    /// Frees what is only cached. Work that was refused memory can be tried once more after this.
    pub async fn drop_caches(&self) {
        self.inner.drop_caches().await;
    }

    /// The world that a request is about, if the caller has the `needed` role.
    fn open(&self, request: &Request, needed: Role) -> Result<WorldHandle, ServiceError> {
        request.caller.require(needed)?;
        self.inner.registry.get(&request.world)
    }
}

impl Inner {
    async fn drop_caches(&self) {
        let mut next = self.next_cache_drop.lock().await;
        if Instant::now() >= *next {
            self.keys.update_reservation();
            timeout(CACHE_DROP_PERIOD, self.registry.drop_caches()).await.ok();
            *next = Instant::now() + CACHE_DROP_PERIOD;
        }
    }

    /// Adds the hash, if one is wanted, and the name of this node.
    async fn complete_status(&self, request: &Request, unhashed: UnhashedStatus) -> Result<Status, ServiceError> {
        let UnhashedStatus { mut status, mut snapshot } = unhashed;
        if status.private_count.is_some() && request.caller.clearance() == Clearance::Public {
            status.hide_private();
            snapshot = None;
        }
        if let Some(snapshot) = snapshot {
            status.hash = Some(request.memory.run_blocking(move |_| Ok::<_, ServiceError>(snapshot.hash())).await?);
        }
        status.node = self.node.clone();
        Ok(status)
    }
}
