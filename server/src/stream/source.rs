//! All that streams know of a world.

use std::hash::{Hash, Hasher};

use spritecast_engine::{View, spec::Name};

use crate::runtime::{Feed, Refusal, Seat, WorldHandle};

/// Where display lists come from, and where input goes. Equal sources give the same lists.
#[derive(Clone)]
pub(crate) struct Source(WorldHandle);

impl Source {
    /// A world of this server, unless it has failed.
    pub async fn local(world: WorldHandle) -> Result<Self, Refusal> {
        world.read(|_| ()).await?;
        Ok(Self(world))
    }

    /// The first frame comes at once, and shows every write that was answered before the call.
    pub(super) fn watch(&self, view: View) -> Result<Feed, Refusal> {
        self.0.watch(view)
    }

    pub(super) fn join(&self, name: Option<Name>) -> Result<Seat, Refusal> {
        self.0.join(name)
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }
}

impl Eq for Source {}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name().hash(state);
    }
}
