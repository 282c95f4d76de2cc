//! Keeps the answers to recent writes that had an idempotency key, so that a retry gets the same answer.

use std::{
    borrow::Cow,
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{
            AtomicBool,
            Ordering::{Acquire, Release},
        },
    },
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;
use tokio::sync::oneshot;

use crate::{limits::KEY_TTL, lock::lock};

/// The bytes that a receipt takes in memory besides its headers and body.
const OVERHEAD_BYTES: usize = 400;
/// The table gives back its spare room only from about this many receipts on.
const MIN_CAPACITY: usize = 256;

/// The answer to one write. The field names are part of the stored format.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// A hash of the idempotency key and of the caller who sent it.
    pub key: u128,
    /// A hash of the request.
    pub request: u64,
    /// When the write was answered, in seconds since 1970.
    pub time: u64,
    pub status: u16,
    pub headers: Vec<(Cow<'static, str>, Cow<'static, str>)>,
    pub body: String,
}

impl Receipt {
    /// The wall-clock time in seconds since 1970. A monotonic clock would not carry over a restart.
    pub fn now() -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
    }

    fn is_valid_at(&self, now: u64) -> bool {
        now <= self.time.saturating_add(KEY_TTL.as_secs())
    }

    fn memory(&self) -> usize {
        OVERHEAD_BYTES
            + self.body.len()
            + self.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()
    }
}

/// The receipt of a write that has been applied, but whose outcome is still being encoded.
///
/// A write and its receipt have to reach the store together. So the journal holds back the write's segment until the
/// receipt is there, or its sender is dropped.
pub(crate) struct PendingReceipt {
    receipt: oneshot::Receiver<Arc<Receipt>>,
    is_applied: Arc<AtomicBool>,
}

/// The end of a [`PendingReceipt`] that the write's caller keeps.
pub(crate) struct ReceiptSender {
    receipt: oneshot::Sender<Arc<Receipt>>,
    is_applied: Arc<AtomicBool>,
}

impl ReceiptSender {
    /// Whether the write has taken effect, and so needs a receipt even if its outcome is lost.
    pub fn is_applied(&self) -> bool {
        self.is_applied.load(Acquire)
    }

    pub fn send(self, receipt: Arc<Receipt>) {
        self.receipt.send(receipt).ok();
    }
}

impl PendingReceipt {
    pub fn channel() -> (ReceiptSender, Self) {
        let ((sender, receipt), is_applied) = (oneshot::channel(), Arc::<AtomicBool>::default());
        (ReceiptSender { receipt: sender, is_applied: Arc::clone(&is_applied) }, Self { receipt, is_applied })
    }

    pub fn mark_applied(&self) {
        self.is_applied.store(true, Release);
    }

    pub async fn wait(self) -> Option<Arc<Receipt>> {
        self.receipt.await.ok()
    }
}

/// The receipts of all worlds. They outlive a world's deletion, which has a receipt too.
#[derive(Default)]
pub struct Receipts(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_key: HashMap<(Name, u128), Arc<Receipt>>,
    /// Oldest first.
    by_age: VecDeque<(Name, Arc<Receipt>)>,
    memory: usize,
    memory_by_world: HashMap<Name, usize>,
}

impl Receipts {
    pub(crate) fn find(&self, world: &Name, key: u128) -> Option<Arc<Receipt>> {
        let now = Receipt::now();
        self.purge_and_lock(now).by_key.get(&(world.clone(), key)).filter(|receipt| receipt.is_valid_at(now)).cloned()
    }

    /// The bytes that all receipts take.
    pub(crate) fn memory(&self) -> usize {
        self.purge_and_lock(Receipt::now()).memory
    }

    /// The bytes that the receipts of one world take.
    pub(crate) fn memory_of(&self, world: &Name) -> usize {
        self.purge_and_lock(Receipt::now()).memory_by_world.get(world).copied().unwrap_or(0)
    }

    /// Adds a receipt, unless it has expired or is known already.
    pub(crate) fn insert(&self, world: &Name, receipt: Arc<Receipt>) {
        let (now, key) = (Receipt::now(), (world.clone(), receipt.key));
        let mut table = self.purge_and_lock(now);
        if receipt.is_valid_at(now) && table.by_key.get(&key).is_none_or(|known| known.time < receipt.time) {
            table.memory += receipt.memory();
            *table.memory_by_world.entry(world.clone()).or_default() += receipt.memory();
            table.by_key.insert(key, Arc::clone(&receipt));
            table.by_age.push_back((world.clone(), receipt));
        }
    }

    /// The unexpired receipts of one world, oldest first.
    pub(crate) fn of_world(&self, world: &Name) -> Vec<Arc<Receipt>> {
        let now = Receipt::now();
        let table = self.purge_and_lock(now);
        let own = table.by_age.iter().filter(|(name, receipt)| name == world && receipt.is_valid_at(now));
        own.map(|(_, receipt)| Arc::clone(receipt)).collect()
    }

    /// Drops the receipts that have expired by `now`, and returns the locked table.
    fn purge_and_lock(&self, now: u64) -> MutexGuard<'_, Table> {
        let mut table = lock(&self.0);
        while let Some((world, receipt)) = table.by_age.pop_front_if(|(_, receipt)| !receipt.is_valid_at(now)) {
            table.memory -= receipt.memory();
            if let Some(own) = table.memory_by_world.remove(&world).filter(|&own| own > receipt.memory()) {
                table.memory_by_world.insert(world.clone(), own - receipt.memory());
            }
            let key = (world, receipt.key);
            if table.by_key.get(&key).is_some_and(|known| Arc::ptr_eq(known, &receipt)) {
                table.by_key.remove(&key);
            }
        }
        if table.by_age.capacity() > 4 * table.by_age.len().max(MIN_CAPACITY) {
            table.by_age.shrink_to_fit();
            table.by_key.shrink_to_fit();
            table.memory_by_world.shrink_to_fit();
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_is_valid_for_ten_minutes_and_then_frees_its_memory() {
        let (receipts, world, now) = (Receipts::default(), "main".parse().unwrap(), Receipt::now());
        for (key, age) in [(1, 500), (1, 500), (2, 601)] {
            let (time, headers, body) = (now - age, Vec::new(), "{}".into());
            receipts.insert(&world, Arc::new(Receipt { key, request: 0, time, status: 200, headers, body }));
        }
        assert!(receipts.find(&world, 1).is_some());
        assert!(receipts.find(&world, 2).is_none());
        assert!(receipts.find(&"other".parse().unwrap(), 1).is_none());
        assert_eq!(receipts.purge_and_lock(now + 100).memory, OVERHEAD_BYTES + 2);
        let later = receipts.purge_and_lock(now + 101);
        assert_eq!((later.memory, later.by_key.len(), later.memory_by_world.len()), (0, 0, 0));
    }
}
