//! The rules of a cluster as state machines: who holds a lease, where a world goes, and when its owner may serve it.
//!
//! Nothing here reads a clock, does I/O or draws a random number. The caller passes in the time and what has happened,
//! and carries out what is returned, so the rules can be run without NATS and with any clock.

pub mod entry;
pub mod lease;
pub mod membership;
pub mod ownership;
