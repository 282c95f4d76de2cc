//! Keeps a stream short of its `max_bytes`, so that a store which is full for new data still takes what keeps the worlds
//! going.
//!
//! The limit itself must never be reached. Older NATS servers leave a message's overhead out when they check whether it
//! fits, and then drop the stream's oldest message to make up for it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use async_nats::jetstream::stream::Stream;
use futures_util::future::BoxFuture;

use super::error::{NatsError, WriteError};

/// More than JetStream stores beside a payload: the subject, the headers and the frame of the record.
const MESSAGE_OVERHEAD: u64 = 384;
/// A node asks how full a stream is whenever it has written one part in so many of it.
const CHECKS_PER_STREAM: u64 = 1_024;
/// It also asks after so many bytes, since the stream's limit may have changed.
const MAX_ALLOWANCE: u64 = 4 << 20;

/// What could be stored elsewhere may fill a stream up to one part in so many of its limit.
const OPTIONAL_SHARE: u64 = 8;

/// Why something is stored, which decides how full the stream may get with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It adds a world, or adds to one.
    Growth,
    /// It keeps a world going, or frees room.
    Upkeep,
}

impl Purpose {
    fn ceiling(self, max_bytes: u64) -> u64 {
        match self {
            Self::Growth => max_bytes / 4 * 3,
            Self::Upkeep => max_bytes / 16 * 15,
        }
    }
}

/// This node's view of the room in one stream.
pub struct Quota {
    stream: Stream,
    /// The bytes that may be written before the stream is asked again.
    allowance: AtomicU64,
    /// The bytes that are admitted, and that the stream may not have counted yet.
    in_flight: AtomicU64,
    /// The bytes that are left of the [`OPTIONAL_SHARE`]. Zero until the stream has been asked.
    optional_room: AtomicU64,
}

/// Counts a message as in flight until it is dropped.
pub(super) struct QuotaPermit<'a> {
    quota: &'a Quota,
    bytes: u64,
}

impl Drop for QuotaPermit<'_> {
    fn drop(&mut self) {
        self.quota.in_flight.fetch_sub(self.bytes, Relaxed);
    }
}

impl Quota {
    pub(super) fn new(stream: Stream) -> Self {
        Self { stream, allowance: AtomicU64::new(0), in_flight: AtomicU64::new(0), optional_room: AtomicU64::new(0) }
    }

    /// Whether the stream is empty enough for so many bytes that could be stored elsewhere. If so, they count as taken.
    pub fn take_optional_room(&self, bytes: usize) -> bool {
        self.optional_room.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes as u64)).is_ok()
    }

    /// Fails unless the stream has room for so many bytes more.
    pub(super) async fn admit(&self, bytes: usize, purpose: Purpose) -> Result<QuotaPermit<'_>, WriteError> {
        let bytes = bytes as u64 + MESSAGE_OVERHEAD;
        let in_flight = self.in_flight.fetch_add(bytes, Relaxed) + bytes;
        let permit = QuotaPermit { quota: self, bytes };
        if self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_err() {
            self.renew_allowance(bytes, in_flight, purpose).await?;
        }
        Ok(permit)
    }

    /// Asks how full the stream is. Fails unless it has room for `in_flight`, which includes the `bytes` of a new message.
    fn renew_allowance(&self, bytes: u64, in_flight: u64, purpose: Purpose) -> BoxFuture<'_, Result<(), WriteError>> {
        Box::pin(async move {
            let info = self.stream.get_info().await.map_err(NatsError::new)?;
            let max_bytes = u64::try_from(info.config.max_bytes).ok().filter(|&max| max > 0).unwrap_or(u64::MAX);
            let (needed, ceiling) = (info.state.bytes + in_flight, purpose.ceiling(max_bytes));
            let spare = Purpose::Growth.ceiling(max_bytes).saturating_sub(needed);
            self.allowance.store(spare.min(max_bytes / CHECKS_PER_STREAM).min(MAX_ALLOWANCE), Relaxed);
            let taken = info.state.bytes + self.in_flight.load(Relaxed);
            self.optional_room.store((max_bytes / OPTIONAL_SHARE).saturating_sub(taken), Relaxed);
            if needed <= ceiling {
                return Ok(());
            }
            let (name, room) = (info.config.name, ceiling.saturating_sub(info.state.bytes));
            Err(WriteError::Full(format!(
                "the stream {name} takes {room} bytes more, and {bytes} are needed; delete worlds, or raise --nats-max-bytes"
            )))
        })
    }
}
