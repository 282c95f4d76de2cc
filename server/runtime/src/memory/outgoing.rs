//! Counts answers and frames against the budget until they have been written to their sockets.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{Arc, Mutex, Weak},
};

use bytes::Bytes;

use super::budget::{Category, MemoryBudget, OutOfMemory, Priority, Reservation};
use crate::{limits::UNTRACKED_BYTES, lock::lock};

/// The address and the length of a buffer.
type BufferId = (usize, usize);

/// The large buffers that wait to be sent. Cheap to clone.
#[derive(Clone)]
pub struct OutgoingBytes(Arc<Tracker>);

struct Tracker {
    budget: MemoryBudget,
    buffers: Mutex<BTreeMap<BufferId, Weak<Buffer>>>,
}

/// Bytes that wait for one socket or many.
struct Buffer {
    bytes: Bytes,
    tracker: Arc<Tracker>,
    _reservation: Reservation,
}

/// One socket's reference to a buffer.
struct BufferRef(Arc<Buffer>);

impl OutgoingBytes {
    pub fn new(budget: MemoryBudget) -> Self {
        Self(Arc::new(Tracker { budget, buffers: Mutex::default() }))
    }

    /// Returns the same bytes, which now count against the budget until they are dropped. A buffer that is tracked for
    /// many sockets counts once.
    pub fn track(&self, bytes: Bytes) -> Bytes {
        let Ok(tracked) = self.track_with(bytes, |reservation, length| {
            reservation.force_grow(length);
            Ok::<_, Infallible>(())
        });
        tracked
    }

    /// Like [`Self::track`], for bytes that nothing has reserved room for, and that can be refused.
    pub fn try_track(&self, bytes: Bytes) -> Result<Bytes, OutOfMemory> {
        self.track_with(bytes, |reservation, length| reservation.grow(Priority::Essential, length))
    }

    fn track_with<E>(&self, bytes: Bytes, reserve: fn(&Reservation, usize) -> Result<(), E>) -> Result<Bytes, E> {
        if bytes.len() <= UNTRACKED_BYTES {
            return Ok(bytes);
        }
        let mut buffers = lock(&self.0.buffers);
        if let Some(known) = buffers.get(&id_of(&bytes)).and_then(Weak::upgrade) {
            return Ok(Bytes::from_owner(BufferRef(known)));
        }
        let reservation = self.0.budget.reservation(Category::Outgoing);
        reserve(&reservation, bytes.len())?;
        let buffer = Arc::new(Buffer { bytes, tracker: Arc::clone(&self.0), _reservation: reservation });
        buffers.insert(id_of(&buffer.bytes), Arc::downgrade(&buffer));
        Ok(Bytes::from_owner(BufferRef(buffer)))
    }
}

impl AsRef<[u8]> for BufferRef {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        lock(&self.tracker.buffers).remove(&id_of(&self.bytes));
    }
}

fn id_of(bytes: &Bytes) -> BufferId {
    (bytes.as_ptr().addr(), bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_buffer_counts_once_until_its_last_receiver_drops_it() {
        let budget = MemoryBudget::new(usize::MAX);
        let (outgoing, frame) = (OutgoingBytes::new(budget.clone()), Bytes::from(vec![7; 2 * UNTRACKED_BYTES]));
        let (first, second) = (outgoing.track(frame.clone()), outgoing.track(frame.clone()));
        assert_eq!((&first, budget.reserved(Category::Outgoing)), (&frame, frame.len()));
        drop(first);
        assert_eq!(budget.reserved(Category::Outgoing), frame.len());
        drop(second);
        assert_eq!(budget.reserved(Category::Outgoing), 0);
    }
}
