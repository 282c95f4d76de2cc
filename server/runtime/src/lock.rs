//! Locks a mutex that a panic may have poisoned.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex, ignoring poison, so that a panic in one world or stream does not spread to others.
///
/// Therefore hold no lock while a world runs, and guard only data that a panic leaves consistent, or that is discarded
/// after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
