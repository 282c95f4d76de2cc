//! Finding a world again and again.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use spritecast_engine::spec::Name;
use tokio::time::Instant;

use crate::{
    Cluster,
    forward::Backoff,
    limits::LEASE_RENEWAL,
    pipe::{Broken, Pipe},
    reception::Ask,
    tenancy::Tenancy,
};
use spritecast_runtime::WorldHandle;

/// One world, from its creation to its deletion.
pub(super) struct Trail {
    pub cluster: Arc<Cluster>,
    pub world: Name,
    birth: u64,
    deleted: AtomicBool,
}

pub(super) enum Found {
    Here(WorldHandle, Arc<Tenancy>),
    There(Pipe),
}

/// Why a world is out of reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lost {
    ForNow,
    Deleted,
}

impl From<Broken> for Lost {
    fn from(_: Broken) -> Self {
        Self::ForNow
    }
}

/// Spaces the tries at reaching a world, and starts afresh after one that lasted.
pub(super) struct Search {
    backoff: Backoff,
    began: Option<Instant>,
}

impl Search {
    pub fn new() -> Self {
        Self { backoff: Backoff::new(), began: None }
    }
}

impl Trail {
    pub fn new(cluster: &Arc<Cluster>, world: Name, birth: u64) -> Arc<Self> {
        Arc::new(Self { cluster: Arc::clone(cluster), world, birth, deleted: false.into() })
    }

    pub fn leads_to(&self, birth: u64) -> bool {
        self.birth == birth && !self.deleted.load(Relaxed)
    }

    pub fn note_deletion(&self) {
        self.deleted.store(true, Relaxed);
    }

    /// One try. `ask` opens the pipe, if one is needed.
    pub async fn find(&self, search: &mut Search, ask: fn(Name, u64) -> Ask) -> Result<Found, Lost> {
        match search.began {
            Some(began) if began.elapsed() < LEASE_RENEWAL => search.backoff.wait().await,
            _ => search.backoff = Backoff::new(),
        }
        search.began = Some(Instant::now());
        let registry = &self.cluster.registry;
        let known = registry.roster().deed(&self.world).filter(|deed| deed.birth == self.birth);
        let deed =
            if known.is_some() { known } else { registry.read_deed(&self.world).await.map_err(|_| Lost::ForNow)? };
        let deed = deed.filter(|deed| self.leads_to(deed.birth)).ok_or(Lost::Deleted)?;
        if self.cluster.is_here(deed) {
            return find_here(&self.cluster, &self.world, self.birth)
                .await
                .map(|(world, tenancy)| Found::Here(world, tenancy));
        }
        let pipe = self.cluster.pipes.open(deed.node.process);
        pipe.send(&ask(self.world.clone(), self.birth), &[]).await?;
        Ok(Found::There(pipe))
    }
}

/// A world that this node owns.
pub(super) async fn find_here(
    cluster: &Arc<Cluster>,
    world: &Name,
    birth: u64,
) -> Result<(WorldHandle, Arc<Tenancy>), Lost> {
    let tenancy =
        cluster.open_tenancy(world).await.filter(|tenancy| tenancy.deed.birth == birth).ok_or(Lost::ForNow)?;
    match cluster.worlds.get(world) {
        Ok(world) => Ok((world, tenancy)),
        Err(_) if tenancy.holds() && tenancy.fault().is_none() => Err(Lost::Deleted),
        Err(_) => Err(Lost::ForNow),
    }
}
