//! The records that segments and snapshots consist of. Their JSON names are part of the stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spritecast_engine::{Checkpoint, Command, Rules, Shortage, World, spec::Input};

use crate::receipts::Receipt;

/// One line of a segment or a snapshot.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    /// The whole world, which replaces any earlier state.
    State {
        tick: u64,
        release: String,
        max_objects: usize,
        #[serde(default = "first_rules")]
        rules: Rules,
        world: Box<Checkpoint>,
    },
    /// A command that was applied after this tick.
    Command {
        tick: u64,
        command: Command,
        /// The whole of an input that `command` has in the form of an earlier release, which skips this field.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<Box<Input>>,
    },
    #[serde(rename = "note")]
    Progress(Progress),
    /// A server resumed the world, after a restart or an outage. Event numbers continue from `seq`.
    Resume {
        tick: u64,
        seq: u64,
        max_objects: usize,
        #[serde(default = "first_rules")]
        rules: Rules,
    },
    /// The answer to a write with an idempotency key.
    Receipt(Arc<Receipt>),
    /// The world was deleted.
    Delete,
    /// Ends the snapshot of a clean exit: everything that happened to the world is stored.
    Closed,
}

fn first_rules() -> Rules {
    Rules::FIRST
}

impl Record {
    /// The tick of the record, or `None` if it shares the tick of the record before.
    pub fn tick(&self) -> Option<u64> {
        match *self {
            Self::State { tick, .. } | Self::Command { tick, .. } | Self::Resume { tick, .. } => Some(tick),
            Self::Progress(Progress { tick, .. }) => Some(tick),
            Self::Receipt(_) | Self::Delete | Self::Closed => None,
        }
    }
}

/// How far a world has run, with a summary of its state that a replay has to reproduce.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(super) tick: u64,
    /// The number of the last event.
    pub(super) seq: u64,
    pub(super) objects: usize,
    pub(super) contacts: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) hash: Option<String>,
    /// What the next tick or command was refused for lack of memory. As a field, it is skipped by older releases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) shortage: Option<Shortage>,
}

impl Progress {
    /// The progress of a world, without a hash.
    pub fn of(world: &World) -> Self {
        let (objects, contacts) = (world.object_count(), world.contact_count());
        Self { tick: world.current_tick(), seq: world.seq(), objects, contacts, hash: None, shortage: None }
    }
}
