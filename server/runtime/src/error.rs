//! The ways in which the service refuses a request.

use spritecast_engine::spec::Name;

use crate::{
    caller::RoleTooLow,
    limits::{INPUT_RATE, JOURNAL_BACKLOG, KEY_TTL},
    memory::OutOfMemory,
    precondition::Unmet,
    store::StoreError,
};

/// Why a request was refused. The text is for the user, and names the cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ServiceError {
    #[error(transparent)]
    World(#[from] spritecast_engine::Error),
    #[error(transparent)]
    Forbidden(#[from] RoleTooLow),
    #[error("there is no world {0:?}; create it with PUT /v1/worlds/{0}")]
    NoWorld(Name),
    #[error("the world was deleted")]
    Deleted,
    #[error("the world has failed, and the server's log says why; replace it with PUT, or delete it")]
    Failed,
    #[error("the server has a fault, which its log describes; please report it")]
    Internal,
    #[error(
        "the write took effect, but a fault of the server lost its answer; read the world to see the outcome, and please report the fault"
    )]
    AnswerLost,
    #[error(transparent)]
    Precondition(#[from] Unmet),
    #[error("the server is shutting down; try again when it is back")]
    ShuttingDown,
    #[error(
        "the server is shutting down, and the world keeps the ticks that this step has run; read its tick before you step again"
    )]
    StepStopped,
    #[error("the world is past its limit of waiting requests; send fewer at once, or send lists")]
    MailboxFull,
    #[error(r#"the world is running; first pause it with PATCH {{"paused": true}}"#)]
    NotPaused,
    #[error("the world was resumed or replaced before the step ended; read its status to see where it is")]
    StepInterrupted,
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
    #[error(
        "this key came with another request in the last {} minutes; give each write its own",
        KEY_TTL.as_secs() / 60
    )]
    KeyReused,
    #[error("the kept answers are at their limit of {0} bytes; send fewer keys, as with lists")]
    TooManyKeys(usize),
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the world is past its limit of {JOURNAL_BACKLOG} bytes that wait to be stored; try again shortly")]
    JournalBacklog,
    #[error("this node cannot reach its cluster ({0}); try again shortly")]
    ClusterUnreachable(String),
    #[error("no node of the cluster can own a world; start one without --relay")]
    NoNode,
    #[error(
        "a world uses features that no running node of the cluster has; start a node of a newer release, without --relay"
    )]
    NodesTooOld,
    #[error("a world is without an owner for the moment; try again shortly")]
    NoOwner,
    #[error(
        "the world's owner was lost, and may have applied the request; with an Idempotency-Key it is safe to send again"
    )]
    OwnerLost,
}
