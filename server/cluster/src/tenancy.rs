//! A world's time on this node: taking it up, letting requests in, and passing it on.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use spritecast_engine::{World, spec::Name};
use tokio::{
    select,
    sync::watch,
    time::{sleep, timeout},
};

use super::{
    Cluster,
    lease::Term,
    lock,
    nats::Away,
    roster::{Deed, Key},
};
use crate::limits::HANDOVER_DRAIN;
use spritecast_runtime::{
    Ending,
    limits::{OWNER_WAIT, STORE_RETRY},
    store::StoreError,
};

/// How often a world that cannot be read is tried again.
const FAULT_RETRY: Duration = Duration::from_secs(30);

pub(super) struct Tenancy {
    pub world: Name,
    pub deed: Deed,
    term: Arc<Term>,
    door: watch::Sender<Door>,
    /// Why the stored world cannot be read.
    fault: Mutex<Option<StoreError>>,
}

#[derive(Default)]
struct Door {
    phase: Phase,
    /// Writes that are under way.
    writes: usize,
    /// A write has ended, and there was no world after it.
    found_vacant: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// Requests wait.
    #[default]
    Opening,
    Open,
    /// Requests have to look for the next owner.
    Closed,
    /// The world no longer runs here.
    Ended,
}

/// A write that is under way. The world is not given up meanwhile.
pub(super) struct Visit<'a> {
    cluster: &'a Cluster,
    tenancy: &'a Tenancy,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let is_vacant = self.cluster.worlds.get(&self.tenancy.world).is_err();
        self.tenancy.door.send_if_modified(|door| {
            (door.writes, door.found_vacant) = (door.writes - 1, is_vacant);
            is_vacant || door.phase == Phase::Closed
        });
    }
}

impl Tenancy {
    /// Whether this node may answer for the world at this moment.
    pub fn holds(&self) -> bool {
        self.door.borrow().phase < Phase::Closed && self.term.holds()
    }

    /// The same, after waiting for the world to be read.
    pub async fn is_open(&self) -> bool {
        timeout(OWNER_WAIT, self.until(|door| door.phase != Phase::Opening)).await.is_ok() && self.holds()
    }

    pub fn begin_write<'a>(&'a self, cluster: &'a Cluster) -> Option<Visit<'a>> {
        let mut is_open = false;
        self.door.send_if_modified(|door| {
            is_open = door.phase == Phase::Open;
            door.writes += usize::from(is_open);
            false
        });
        is_open.then(|| Visit { cluster, tenancy: self })
    }

    pub fn fault(&self) -> Option<StoreError> {
        lock(&self.fault).clone()
    }

    pub async fn ended(&self) {
        self.until(|door| door.phase == Phase::Ended).await;
    }

    async fn until(&self, holds: impl FnMut(&Door) -> bool) {
        self.door.subscribe().wait_for(holds).await.ok();
    }

    fn turn(&self, phase: Phase) {
        self.door.send_modify(|door| (door.phase, door.found_vacant) = (phase, false));
    }
}

impl Cluster {
    /// The tenancy that a deed gives this node, if any. `first` becomes the world if none is stored.
    pub(super) fn take_up(
        self: &Arc<Self>,
        world: &Name,
        deed: Deed,
        first: Option<Box<World>>,
    ) -> Option<Arc<Tenancy>> {
        let (term, mut tenancies) = (self.term(), lock(&self.tenancies));
        if let Some(tenancy) = tenancies.get(world) {
            return Some(Arc::clone(tenancy));
        } else if deed.node != term.node || *self.leaving.borrow() {
            return None;
        }
        let (door, fault) = Default::default();
        let tenancy = Arc::new(Tenancy { world: world.clone(), deed, term, door, fault });
        tenancies.insert(world.clone(), Arc::clone(&tenancy));
        self.runtime.spawn(Tenant { cluster: Arc::clone(self), tenancy: Arc::clone(&tenancy) }.run(first));
        Some(tenancy)
    }

    /// The tenancy of a world that this node may answer for.
    pub(super) async fn open_tenancy(self: &Arc<Self>, world: &Name) -> Option<Arc<Tenancy>> {
        let known = lock(&self.tenancies).get(world).cloned();
        let tenancy = match known {
            Some(tenancy) => tenancy,
            None => self.take_up(world, self.registry.read_deed(world).await.ok()??, None)?,
        };
        tenancy.is_open().await.then_some(tenancy)
    }
}

/// The task of a tenancy.
struct Tenant {
    cluster: Arc<Cluster>,
    tenancy: Arc<Tenancy>,
}

impl Tenant {
    async fn run(self, first: Option<Box<World>>) {
        let (cluster, tenancy) = (&*self.cluster, &*self.tenancy);
        let Tenancy { world, deed, term, .. } = tenancy;
        cluster.store.admit(world, deed.epoch, Arc::clone(&term.tenure));
        let mut leaving = cluster.leaving.subscribe();
        let hands_over = select! {
            biased;
            () = term.ended() => false,
            _ = leaving.wait_for(|leaving| *leaving) => true,
            () = self.keep(first) => false,
        };
        tenancy.turn(Phase::Closed);
        if hands_over {
            self.hand_over().await;
        }
        cluster.store.dismiss(world);
        cluster.worlds.evict(world, Ending::StorageLost(StoreError::Fenced)).await;
        lock(&cluster.tenancies).remove(world);
        tenancy.turn(Phase::Ended);
    }

    async fn hand_over(&self) {
        let Tenancy { world, deed, .. } = &*self.tenancy;
        timeout(HANDOVER_DRAIN, self.tenancy.until(|door| door.writes == 0)).await.ok();
        self.cluster.store.seal(world);
        self.cluster.worlds.evict(world, Ending::HandedOver).await;
        match self.cluster.registry.place(world, deed.epoch, deed.birth, |node| node != deed.node).await {
            Ok(()) => tracing::info!(%world, "handed the world over"),
            Err(refusal) => tracing::info!(%world, "the world waits for the next node, since {refusal}"),
        }
    }

    /// Serves the world until it turns out not to exist, or not to be this node's.
    ///
    /// A world that has ended may have been deleted, or may have lost its journal. Only the store knows, so it is
    /// read again before the deed is given back.
    async fn keep(&self, mut first: Option<Box<World>>) {
        let (Tenancy { world, fault, .. }, mut was_open) = (&*self.tenancy, false);
        loop {
            match self.open(&mut first, was_open).await {
                Ok(true) => *lock(fault) = None,
                Ok(false) => return,
                Err(error @ (StoreError::Unavailable(_) | StoreError::Fenced)) => {
                    tracing::warn!(%world, "cannot take the world up yet: {}", error.cause());
                    sleep(STORE_RETRY).await;
                    continue;
                }
                Err(error) => {
                    tracing::error!(%world, "cannot take the world up: {error}");
                    *lock(fault) = Some(error);
                }
            }
            self.tenancy.turn(Phase::Open);
            was_open = true;
            self.until_vacant().await;
        }
    }

    /// Says whether there is anything to serve. A deed is made before its world, so at first an absent one counts.
    async fn open(&self, first: &mut Option<Box<World>>, was_open: bool) -> Result<bool, StoreError> {
        let (Cluster { registry, storage, worlds, moves, .. }, Tenancy { world, deed, .. }) =
            (&*self.cluster, &*self.tenancy);
        let _turn = moves.acquire().await;
        if registry.read_deed(world).await? != Some(*deed) {
            return Ok(false);
        }
        let stored = storage.recover(world.clone()).await?;
        let exists = stored.exists();
        worlds.resume(stored, false).await.map_err(Away::because)?;
        if let Some(first) = first.take().filter(|_| !exists) {
            worlds.put(world.clone(), first).await.map_err(Away::because)?;
        } else if !exists && was_open {
            registry.delete(&Key::World(world.clone()), deed.epoch).await?;
            return Ok(false);
        }
        Ok(true)
    }

    /// Waits until there is neither a world nor a write that could make one, and then has requests wait.
    async fn until_vacant(&self) {
        let (worlds, tenancy) = (&self.cluster.worlds, &*self.tenancy);
        loop {
            let patience = if tenancy.fault().is_some() { FAULT_RETRY } else { OWNER_WAIT };
            timeout(patience, tenancy.until(|door| door.found_vacant && door.writes == 0)).await.ok();
            let shut = |door: &mut Door| {
                let is_vacant = door.writes == 0 && worlds.get(&tenancy.world).is_err();
                (door.phase, door.found_vacant) = (if is_vacant { Phase::Opening } else { Phase::Open }, false);
                is_vacant
            };
            if tenancy.door.send_if_modified(shut) {
                return;
            }
        }
    }
}
