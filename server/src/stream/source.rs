//! All that streams know of a world.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use spritecast_engine::{
    View, Viewer,
    spec::{Input, Name},
};

use crate::{
    cluster::{Relay, RelayFeed, RelaySeat},
    runtime::{self, Frame, Refusal, WorldHandle},
};

/// Where display lists come from, and where input goes. Equal sources give the same lists.
#[derive(Clone)]
pub(crate) enum Source {
    Local(WorldHandle),
    /// A world of a cluster, which may be on any node.
    Relayed(Arc<Relay>),
}

pub(super) enum Feed {
    Local(runtime::Feed),
    Relayed(RelayFeed),
}

pub(super) enum Seat {
    Local(runtime::Seat),
    Relayed(RelaySeat),
}

impl Source {
    /// A world of this server, unless it has failed.
    pub async fn local(world: WorldHandle) -> Result<Self, Refusal> {
        world.read(|_| ()).await?;
        Ok(Self::Local(world))
    }

    /// The first frame comes at once, and shows every write that was answered before the call.
    pub(super) fn watch(&self, view: View) -> Result<Feed, Refusal> {
        match self {
            Self::Local(world) => world.watch(view).map(Feed::Local),
            Self::Relayed(relay) => Ok(Feed::Relayed(relay.watch(view))),
        }
    }

    pub(super) fn join(&self, name: Option<Name>) -> Result<Seat, Refusal> {
        match self {
            Self::Local(world) => world.join(name).map(Seat::Local),
            Self::Relayed(relay) => relay.join(name).map(Seat::Relayed),
        }
    }
}

impl Feed {
    pub async fn next(&mut self) -> Result<Frame, Refusal> {
        match self {
            Self::Local(feed) => feed.next().await,
            Self::Relayed(feed) => feed.next().await,
        }
    }
}

impl Seat {
    pub fn viewer(&self) -> &Viewer {
        match self {
            Self::Local(seat) => seat.viewer(),
            Self::Relayed(seat) => seat.viewer(),
        }
    }

    pub fn act(&self, input: Input) -> Result<(), Refusal> {
        match self {
            Self::Local(seat) => seat.act(input),
            Self::Relayed(seat) => seat.act(input),
        }
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(one), Self::Local(other)) => one.is(other),
            (Self::Relayed(one), Self::Relayed(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}

impl Eq for Source {}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Local(world) => world.name().hash(state),
            Self::Relayed(relay) => relay.world().hash(state),
        }
    }
}
