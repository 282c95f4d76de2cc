//! Idempotency keys: a write that is sent again under the same key is applied once, and gets its first reply.

use std::{
    borrow::Cow,
    collections::{HashMap, hash_map::Entry},
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex},
};

use futures_util::{FutureExt, future::BoxFuture};
use spritecast_engine::spec::Name;
use tokio::sync::watch;
use xxhash_rust::xxh3::xxh3_128;

use super::request::Request;
use crate::{
    actor::Uncommitted,
    caller::Role,
    error::ServiceError,
    limits::{FEW_RECEIPTS_SHARE, RECEIPT_BYTES, RECEIPTS_SHARE},
    lock::lock,
    memory::{Category, MemoryBudget, Priority, Reservation},
    receipts::{PendingReceipt, Receipt, Receipts},
};

/// The status in the receipt of a write that took effect, but whose reply could not be made.
const ANSWER_LOST: u16 = 500;

/// A key that a caller has chosen for one write.
#[derive(Clone)]
pub struct IdempotencyKey {
    pub key: Vec<u8>,
    /// A hash of the whole request. The same key with another hash is refused.
    pub request_hash: u64,
}

/// The outcome of a write as a transport has encoded it. The service stores and repeats it without reading it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(Cow<'static, str>, Cow<'static, str>)>,
    /// UTF-8 text.
    pub body: Vec<u8>,
    /// The write was not applied now: this is the stored reply to an earlier request with the same key.
    pub is_replayed: bool,
}

/// Applies a write, which is given the receipt to store with it, and encodes the outcome.
type KeyedWrite =
    Box<dyn FnOnce(PendingReceipt) -> BoxFuture<'static, Result<Uncommitted<Reply>, ServiceError>> + Send>;

/// The world, and a hash of the key and its caller. So two callers, or two worlds, never share a key.
type KeyId = (Name, u128);

pub(super) struct ScopedKey {
    id: KeyId,
    request_hash: u64,
    /// A deletion frees memory, so its receipt is kept however little is left.
    is_deletion: bool,
    role: Role,
}

impl IdempotencyKey {
    pub(super) fn scoped_to(self, Request { caller, world, .. }: &Request, is_deletion: bool) -> ScopedKey {
        let prefix = format!("{}/{}/", caller.role.name(), caller.name.as_deref().unwrap_or_default());
        let id = (world.clone(), xxh3_128(&[prefix.as_bytes(), &self.key].concat()));
        ScopedKey { id, request_hash: self.request_hash, is_deletion, role: caller.role }
    }
}

/// For each key whose write is in progress, a channel that closes when the write ends.
type InProgress = Arc<Mutex<HashMap<KeyId, watch::Sender<()>>>>;

/// The keys of one server.
pub(super) struct IdempotencyKeys {
    receipts: Arc<Receipts>,
    reservation: Reservation,
    in_progress: InProgress,
}

/// Makes other requests with the same key wait, until it is dropped.
struct KeyGuard {
    in_progress: InProgress,
    key: ScopedKey,
}

impl Drop for KeyGuard {
    fn drop(&mut self) {
        lock(&self.in_progress).remove(&self.key.id);
    }
}

impl IdempotencyKeys {
    pub fn new(receipts: Arc<Receipts>, budget: &MemoryBudget) -> Self {
        Self { receipts, reservation: budget.reservation(Category::Receipts), in_progress: Arc::default() }
    }

    /// Brings the reservation up to date with the receipts that have come and expired.
    pub fn update_reservation(&self) {
        self.reservation.force_resize(self.receipts.memory());
    }

    /// Returns the stored reply for the key, or else applies the write and stores its reply.
    pub async fn write_once(&self, key: ScopedKey, write: KeyedWrite) -> Result<Reply, ServiceError> {
        let guard = self.lock_key(key).await;
        let ScopedKey { id: (world, key), request_hash, is_deletion, role } = &guard.key;
        if let Some(receipt) = self.receipts.find(world, *key) {
            return match receipt.status {
                _ if receipt.request != *request_hash => Err(ServiceError::KeyReused),
                ANSWER_LOST => Err(ServiceError::AnswerLost),
                _ => Ok(replay(&receipt)),
            };
        }
        self.update_reservation();
        // No receipt is evicted early, because its write could then be applied twice.
        let limit = self.limit_for(*role, world);
        if self.reservation.bytes() >= limit {
            return Err(ServiceError::TooManyKeys(limit));
        }
        if !is_deletion {
            self.reservation.budget().check(Priority::Essential, 0)?;
        }
        // A caller who hangs up is the one most likely to send the request again, so the write goes on without them.
        let task = tokio::spawn(write_with_receipt(guard, Arc::clone(&self.receipts), write));
        task.await.unwrap_or(Err(ServiceError::Internal))
    }

    /// The bytes of receipts from which a new key is refused. Lower roles leave half to `control`, and a world that has
    /// many receipts leaves a quarter to the others.
    fn limit_for(&self, role: Role, world: &Name) -> usize {
        let all = RECEIPT_BYTES.min(self.reservation.budget().limit() / RECEIPTS_SHARE);
        let limit = if self.receipts.memory_of(world) < all / FEW_RECEIPTS_SHARE { all } else { all / 4 * 3 };
        if role == Role::Control { limit } else { limit / 2 }
    }

    async fn lock_key(&self, key: ScopedKey) -> KeyGuard {
        loop {
            let mut other_write = match lock(&self.in_progress).entry(key.id.clone()) {
                Entry::Occupied(other) => other.get().subscribe(),
                Entry::Vacant(vacant) => {
                    vacant.insert(watch::Sender::new(()));
                    return KeyGuard { in_progress: Arc::clone(&self.in_progress), key };
                }
            };
            other_write.changed().await.ok();
        }
    }
}

/// A write that is refused leaves no receipt, so it may be sent again under the same key. One that takes effect leaves a
/// receipt even if a fault follows.
async fn write_with_receipt(
    guard: KeyGuard,
    receipts: Arc<Receipts>,
    write: KeyedWrite,
) -> Result<Reply, ServiceError> {
    let ScopedKey { id: (world, key), request_hash, .. } = &guard.key;
    let receipt_of = |reply: &Reply| {
        Arc::new(Receipt {
            key: *key,
            request: *request_hash,
            time: Receipt::now(),
            status: reply.status,
            headers: reply.headers.clone(),
            body: String::from_utf8_lossy(&reply.body).into_owned(),
        })
    };
    let (sender, pending) = PendingReceipt::channel();
    let written = AssertUnwindSafe(write(pending)).catch_unwind().await;
    match written.unwrap_or(Err(ServiceError::Internal)) {
        Ok(Uncommitted { outcome: reply, commit }) => {
            let receipt = receipt_of(&reply);
            sender.send(Arc::clone(&receipt));
            commit.wait().await?;
            receipts.insert(world, receipt);
            Ok(reply)
        }
        Err(_) if sender.is_applied() => {
            let receipt = receipt_of(&Reply { status: ANSWER_LOST, ..Reply::default() });
            sender.send(Arc::clone(&receipt));
            receipts.insert(world, receipt);
            Err(ServiceError::AnswerLost)
        }
        Err(refusal) => Err(refusal),
    }
}

fn replay(Receipt { status, headers, body, .. }: &Receipt) -> Reply {
    Reply { status: *status, headers: headers.clone(), body: body.clone().into_bytes(), is_replayed: true }
}
