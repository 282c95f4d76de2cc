//! Finds the owner of a world, again each time that the connection to it is lost.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use spritecast_engine::{FeatureLevel, spec::Name};
use spritecast_nats::{Backoff, LeaseBucket};
use spritecast_runtime::WorldHandle;

use crate::{
    messages::RpcCall,
    ownership::{OwnedWorld, OwnedWorlds},
    rpc::{RpcEndpoint, RpcError, RpcStream},
    store::Catalog,
};

/// After a connection that has lasted this long, the next attempt is made at once.
const STABLE_AFTER: Duration = Duration::from_secs(1);

/// What it takes to find and reach the owner of any world.
#[derive(Clone)]
pub(crate) struct OwnerLookup {
    pub bucket: Arc<LeaseBucket>,
    pub catalog: Catalog,
    pub endpoint: Arc<RpcEndpoint>,
    pub owned: Arc<OwnedWorlds>,
}

/// Finds one incarnation of a world, from its creation to its deletion.
pub(super) struct OwnerResolver {
    lookup: OwnerLookup,
    pub world: Name,
    incarnation: u64,
    is_deleted: AtomicBool,
}

/// A connection to a world's owner.
pub(super) enum Owner {
    Local(WorldHandle, Arc<OwnedWorld>),
    Remote(RpcStream),
}

/// Why a world is out of reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unreachable {
    /// It is worth trying again.
    Transient,
    Deleted,
}

impl From<RpcError> for Unreachable {
    fn from(_: RpcError) -> Self {
        Self::Transient
    }
}

/// Spaces one task's attempts to connect.
pub(super) struct ReconnectDelay {
    backoff: Backoff,
    last_attempt: Option<Instant>,
}

impl ReconnectDelay {
    pub fn new() -> Self {
        Self { backoff: Backoff::default(), last_attempt: None }
    }

    /// Waits until the next attempt may be made.
    pub async fn wait(&mut self) {
        if self.last_attempt.is_some_and(|at| at.elapsed() < STABLE_AFTER) {
            self.backoff.wait().await;
        } else {
            self.backoff = Backoff::default();
        }
        self.last_attempt = Some(Instant::now());
    }
}

impl OwnerResolver {
    pub fn new(lookup: OwnerLookup, world: Name, incarnation: u64) -> Self {
        Self { lookup, world, incarnation, is_deleted: AtomicBool::new(false) }
    }

    /// Whether this resolver is for that incarnation, and has not seen it deleted.
    pub fn resolves(&self, incarnation: u64) -> bool {
        self.incarnation == incarnation && !self.is_deleted.load(Relaxed)
    }

    /// The feature level of the world's owner, if that is known.
    pub fn owner_level(&self) -> Option<FeatureLevel> {
        let membership = self.lookup.bucket.membership();
        membership.feature_level(membership.assignment(&self.world)?.node.process)
    }

    pub fn mark_deleted(&self) {
        self.is_deleted.store(true, Relaxed);
    }

    /// Makes one attempt. If the owner is another node, `call` makes the stream's first message from the world's name
    /// and incarnation.
    pub async fn connect(&self, call: fn(Name, u64) -> RpcCall<'static>) -> Result<Owner, Unreachable> {
        let OwnerLookup { bucket, endpoint, owned, .. } = &self.lookup;
        let cached = bucket.membership().assignment(&self.world);
        let assignment = match cached {
            Some(cached) if cached.incarnation == self.incarnation => Some(cached),
            _ => bucket.read_assignment(&self.world).await.map_err(|_| Unreachable::Transient)?,
        };
        let assignment = assignment.filter(|found| self.resolves(found.incarnation)).ok_or(Unreachable::Deleted)?;
        if assignment.node.process == endpoint.process() {
            let (world, owned) = open_local(owned, &self.world, self.incarnation).await?;
            return Ok(Owner::Local(world, owned));
        }
        let stream = endpoint.open(assignment.node.process);
        stream.send(&call(self.world.clone(), self.incarnation), &[]).await?;
        Ok(Owner::Remote(stream))
    }
}

/// An incarnation of a world that this node owns, once it is recovered.
pub(super) async fn open_local(
    worlds: &Arc<OwnedWorlds>,
    name: &Name,
    incarnation: u64,
) -> Result<(WorldHandle, Arc<OwnedWorld>), Unreachable> {
    let owned = worlds.open(name).await.filter(|owned| owned.assignment.incarnation == incarnation);
    let owned = owned.ok_or(Unreachable::Transient)?;
    match owned.world() {
        Some(world) => Ok((world, owned)),
        None if owned.is_authoritative() && owned.read_error().is_none() => Err(Unreachable::Deleted),
        None => Err(Unreachable::Transient),
    }
}
