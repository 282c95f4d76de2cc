//! Turns a panic in a third-party parser into an ordinary failure, so that a malformed file cannot stop a world.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `parse`, and returns `None` if it panics.
pub(crate) fn catch_panic<T>(parse: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(parse)).ok()
}
