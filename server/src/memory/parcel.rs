//! Answers and frames on their way out.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use bytes::Bytes;

use super::{Lease, Use};
use crate::limits::SMALL_MEMORY;

/// Bytes that wait for one socket or many.
struct Parcel {
    bytes: Bytes,
    _lease: Lease,
}

/// One receiver's hold on a parcel.
struct Share(Arc<Parcel>);

impl AsRef<[u8]> for Share {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        parcels().remove(&place_of(&self.bytes));
    }
}

fn place_of(bytes: &Bytes) -> (usize, usize) {
    (bytes.as_ptr().addr(), bytes.len())
}

fn parcels() -> MutexGuard<'static, BTreeMap<(usize, usize), Weak<Parcel>>> {
    static PARCELS: Mutex<BTreeMap<(usize, usize), Weak<Parcel>>> = Mutex::new(BTreeMap::new());
    PARCELS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The same bytes, counted until they are sent. Those that many receivers share count once.
pub(crate) fn until_sent(bytes: impl Into<Bytes>) -> Bytes {
    let bytes = bytes.into();
    if bytes.len() <= SMALL_MEMORY {
        return bytes;
    }
    let mut parcels = parcels();
    let known = parcels.entry(place_of(&bytes)).or_default();
    let parcel = known.upgrade().unwrap_or_else(|| {
        let lease = Lease::new(Use::Sending);
        lease.set(bytes.len());
        Arc::new(Parcel { bytes, _lease: lease })
    });
    *known = Arc::downgrade(&parcel);
    Bytes::from_owner(Share(parcel))
}
