//! Turns a store that hangs into one that has failed.

use std::time::Duration;

use crate::{
    limits::{STORE_BYTES_PER_SECOND, STORE_TIMEOUT},
    store::{StoreError, StoreFuture},
};

/// Waits for a call to a store, but not for ever. A call that writes more `bytes` gets more time.
pub(super) async fn with_timeout<T>(bytes: usize, call: StoreFuture<'_, T>) -> Result<T, StoreError> {
    let limit = STORE_TIMEOUT + Duration::from_secs((bytes / STORE_BYTES_PER_SECOND) as u64);
    let timed_out = |_| Err(StoreError::Unavailable(format!("the store gave no answer in {} s", limit.as_secs())));
    tokio::time::timeout(limit, call).await.unwrap_or_else(timed_out)
}
