//! A world as the viewers on one node see it, wherever it runs and as it moves.
//!
//! Each view that is watched here has one tap, which gets display lists from the owner in the `sprites` codec. The
//! node's own channels encode those for its viewers. One usher takes all their comings, goings and input the other way.

mod feeder;
mod tap;
mod trail;
mod usher;

use std::sync::{Arc, Weak};

use spritecast_engine::{View, spec::Name};

pub(super) use self::{feeder::send_frames, usher::keep_seats};
use self::{tap::Taps, trail::Trail, usher::Usher};
use super::{Cluster, lock};
use spritecast_runtime::{FrameSource, ServiceError, ViewerSession, WorldLink};

pub(crate) struct Relay {
    trail: Arc<Trail>,
    taps: Arc<Taps>,
    usher: Usher,
}

impl Cluster {
    /// All viewers of a world on this node share one.
    pub(crate) async fn relay(self: &Arc<Self>, world: Name) -> Result<Arc<Relay>, ServiceError> {
        let is_watched = lock(&self.relays).contains_key(&world);
        let deed = if is_watched { self.registry.deed(&world).await? } else { self.registry.read_deed(&world).await? };
        let birth = deed.ok_or_else(|| ServiceError::NoWorld(world.clone()))?.birth;
        // It is declared before the lock, because dropping the last one takes that too.
        let known;
        let mut relays = lock(&self.relays);
        known = relays.get(&world).and_then(Weak::upgrade);
        if let Some(relay) = known.as_ref().filter(|relay| relay.trail.leads_to(birth)) {
            return Ok(Arc::clone(relay));
        }
        let trail = Trail::new(self, world.clone(), birth);
        let relay = Arc::new(Relay { taps: Taps::new(&trail), usher: Usher::new(&trail), trail });
        relays.insert(world, Arc::downgrade(&relay));
        Ok(relay)
    }
}

impl Relay {
    fn world(&self) -> &Name {
        &self.trail.world
    }
}

impl WorldLink for Relay {
    fn watch(self: Arc<Self>, view: View) -> Result<Box<dyn FrameSource>, ServiceError> {
        Ok(Box::new(self.taps.watch(view)))
    }

    fn join(self: Arc<Self>, name: Option<Name>) -> Result<Box<dyn ViewerSession>, ServiceError> {
        Ok(Box::new(self.usher.join(name)?))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let mut relays = lock(&self.trail.cluster.relays);
        if relays.get(self.world()).is_some_and(|relay| relay.strong_count() == 0) {
            relays.remove(self.world());
        }
    }
}
