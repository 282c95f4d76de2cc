//! Runs the worlds that are assigned to this node: recovers them, admits requests to them, and hands them over.
//!
//! Each has a task that drives its [state machine](crate::state::ownership).

mod loader;
mod owned_world;
mod table;

pub(crate) use self::{loader::WorldLoader, owned_world::OwnedWorld, table::OwnedWorlds};
