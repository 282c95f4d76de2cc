//! The memory budget of a server, which `--max-memory` sets.
//!
//! Whatever takes much memory holds a [`Reservation`] for it, and asks for that before it allocates. The budget adds up
//! these estimates and does not ask the system, whose figure comes too late to refuse anything and is slow to fall.

pub mod allocator;
mod budget;
mod input;
pub mod json;
mod outgoing;

pub(crate) use self::input::{InputBacklog, QueuedInput};
pub use self::{
    budget::{Category, MemoryBudget, OutOfMemory, Priority, Reservation},
    outgoing::OutgoingBytes,
};

/// Reserves so many bytes in all for one piece of work, or refuses them.
pub type Reserve<'a> = &'a dyn Fn(usize) -> Result<(), OutOfMemory>;
