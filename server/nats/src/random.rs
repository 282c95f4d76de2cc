//! Random numbers for identifiers.

use std::hash::{BuildHasher, RandomState};

/// A number that no other call or process is likely to get. The standard library seeds its hashers from the system.
pub fn random_id() -> u64 {
    RandomState::new().hash_one(())
}
