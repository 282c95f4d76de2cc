//! The rules of a cluster as state machines: who holds a lease, where a world goes, when its owner may serve it,
//! and how that owner writes its journal.
//!
//! Nothing here reads a clock, does I/O or draws a random number. The caller passes in the time and what has happened,
//! and carries out what is returned, so the rules can be run without NATS and with any clock, as `tests/simulation`
//! does.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface.

pub mod entry;
pub mod fencing;
pub mod lease;
pub mod limits;
pub mod membership;
pub mod ownership;
pub mod subject_name;
