//! The answers to recent writes that had an idempotency key.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;
use tokio::sync::oneshot;

use crate::{
    limits::{KEY_LIFE, RECEIPT_BYTES},
    lock::lock,
};

/// What a receipt takes in memory besides its text.
const OVERHEAD: usize = 256;

/// The answer to one write.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// A hash of the key and of who sent it.
    pub key: u128,
    /// A hash of the request.
    pub request: u64,
    /// When it was answered, in seconds since 1970.
    pub time: u64,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Receipt {
    /// Seconds since 1970. No other clock goes on across a restart.
    pub fn now() -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
    }

    fn counts_at(&self, now: u64) -> bool {
        now <= self.time.saturating_add(KEY_LIFE.as_secs())
    }

    fn memory(&self) -> usize {
        OVERHEAD + self.body.len() + self.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()
    }
}

/// The receipt of a write that has been applied, but whose outcome is still being encoded.
///
/// A write and its receipt have to reach the store together. So the journal holds back the write's segment until the
/// receipt is there, or its sender is dropped.
pub(crate) struct PendingReceipt(oneshot::Receiver<Arc<Receipt>>);

impl PendingReceipt {
    pub fn channel() -> (oneshot::Sender<Arc<Receipt>>, Self) {
        let (sender, receiver) = oneshot::channel();
        (sender, Self(receiver))
    }

    pub async fn wait(self) -> Option<Arc<Receipt>> {
        self.0.await.ok()
    }
}

/// The receipts of all worlds. They outlast a world's deletion, which has a receipt too.
#[derive(Default)]
pub struct Receipts(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_key: HashMap<(Name, u128), Arc<Receipt>>,
    by_age: VecDeque<(Name, Arc<Receipt>)>,
    memory: usize,
}

impl Receipts {
    pub(crate) fn find(&self, world: &Name, key: u128) -> Option<Arc<Receipt>> {
        let now = Receipt::now();
        self.at(now).by_key.get(&(world.clone(), key)).filter(|receipt| receipt.counts_at(now)).cloned()
    }

    /// Whether another can be kept. None is dropped early, because its write could then be applied twice.
    pub(crate) fn have_room(&self) -> bool {
        self.at(Receipt::now()).memory < RECEIPT_BYTES
    }

    /// The bytes of those that are kept.
    pub(crate) fn memory(&self) -> usize {
        self.at(Receipt::now()).memory
    }

    /// Keeps a receipt, unless it is too old or is kept already.
    pub(crate) fn keep(&self, world: &Name, receipt: Arc<Receipt>) {
        let (now, key) = (Receipt::now(), (world.clone(), receipt.key));
        let mut table = self.at(now);
        if receipt.counts_at(now) && table.by_key.get(&key).is_none_or(|known| known.time < receipt.time) {
            table.memory += receipt.memory();
            table.by_key.insert(key, Arc::clone(&receipt));
            table.by_age.push_back((world.clone(), receipt));
        }
    }

    /// Those of one world, oldest first.
    pub(crate) fn of(&self, world: &Name) -> Vec<Arc<Receipt>> {
        let now = Receipt::now();
        let table = self.at(now);
        let own = table.by_age.iter().filter(|(name, receipt)| name == world && receipt.counts_at(now));
        own.map(|(_, receipt)| Arc::clone(receipt)).collect()
    }

    fn at(&self, now: u64) -> MutexGuard<'_, Table> {
        let mut table = lock(&self.0);
        while let Some((world, receipt)) = table.by_age.pop_front_if(|(_, receipt)| !receipt.counts_at(now)) {
            table.memory -= receipt.memory();
            let key = (world, receipt.key);
            if table.by_key.get(&key).is_some_and(|known| Arc::ptr_eq(known, &receipt)) {
                table.by_key.remove(&key);
            }
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_counts_for_ten_minutes_and_then_frees_its_memory() {
        let (receipts, world, now) = (Receipts::default(), "main".parse().unwrap(), Receipt::now());
        for (key, age) in [(1, 500), (1, 500), (2, 601)] {
            let (time, headers, body) = (now - age, Vec::new(), "{}".into());
            receipts.keep(&world, Arc::new(Receipt { key, request: 0, time, status: 200, headers, body }));
        }
        assert!(receipts.find(&world, 1).is_some());
        assert!(receipts.find(&world, 2).is_none());
        assert!(receipts.find(&"other".parse().unwrap(), 1).is_none());
        assert_eq!(receipts.at(now + 100).memory, OVERHEAD + 2);
        let later = receipts.at(now + 101);
        assert_eq!((later.memory, later.by_key.len()), (0, 0));
    }
}
