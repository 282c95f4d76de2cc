//! Runs worlds in real time. A world belongs to one thread at a time, and everything else reaches it by a
//! [`WorldHandle`].

mod audience;
mod feed;
mod handle;
mod live;
mod mailbox;
mod pacer;
mod pool;
mod runner;
mod stored;
mod weight;
mod worlds;

use spritecast_engine::spec::Name;

pub(crate) use self::{
    audience::{Guest, Seat, Ticket},
    feed::{Feed, Frame},
    handle::WorldHandle,
    live::{Change, Report, Status},
    runner::Vitals,
    worlds::Worlds,
};
use crate::{
    limits::{INPUT_RATE, JOURNAL_BACKLOG},
    lock::lock,
    memory::Full,
    storage::StoreError,
};

/// Why a world did not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    World(#[from] spritecast_engine::Error),
    #[error("there is no world {0:?}; create it with PUT /v1/worlds/{0}")]
    NoWorld(Name),
    #[error("the world was deleted")]
    Deleted,
    #[error("the world has failed, and the server's log says why; replace it with PUT, or delete it")]
    Failed,
    #[error("the server is shutting down; try again when it is back")]
    ShuttingDown,
    #[error(
        "the server is shutting down, and the world keeps the ticks that this step has run; read its tick before you step again"
    )]
    StepStopped,
    #[error("the world is past its limit of waiting requests; send fewer at once, or send lists")]
    Busy,
    #[error(r#"the world is running; first pause it with PATCH {{"paused": true}}"#)]
    Running,
    #[error("the world was resumed or replaced before the step ended; read its status to see where it is")]
    StepCut,
    #[error("the server is at its limit of {0} worlds; delete one, or raise --max-worlds")]
    TooManyWorlds(usize),
    #[error("the server is at its limit of {0} viewers; try again later, or raise --max-viewers")]
    TooManyViewers(usize),
    #[error(
        "the server is at its limit of {0} distinct pixels views; use the codec sprites, or raise --max-pixel-views"
    )]
    TooManyPixelViews(usize),
    #[error("this viewer is past its limit of {INPUT_RATE} inputs a second; send fewer")]
    TooMuchInput,
    #[error(transparent)]
    Memory(#[from] Full),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the world is past its limit of {JOURNAL_BACKLOG} bytes that wait to be stored; try again shortly")]
    Backlog,
    #[error("this node cannot reach its cluster (NATS: {0}); try again shortly")]
    CutOff(String),
    #[error("no node of the cluster can own a world; start one without --relay")]
    NoNode,
    #[error("a world is without an owner for the moment; try again shortly")]
    NoOwner,
    #[error(
        "the world's owner was lost, and may have applied the request; with an Idempotency-Key it is safe to send again"
    )]
    OwnerLost,
}
