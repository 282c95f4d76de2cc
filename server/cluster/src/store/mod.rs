//! The storage interface on JetStream. A world is one subject of a stream, and its large parts are in the object store.

mod blobs;
mod ledger;
mod log;
mod subject;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use spritecast_engine::spec::Name;
use tokio::runtime::Handle;

use self::{
    blobs::Blobs,
    ledger::{Body, Ledger},
    log::JetLog,
};
use super::{lock, nats::Nats};
use spritecast_runtime::store::{
    JournalIndex, LeaseDeadline, Position, Store, StoreError, StoreFuture, StoreReader, StoreWriter,
};

/// It reaches only the worlds that this node has a lease on.
#[derive(Clone)]
pub(super) struct JetStore {
    nats: Arc<Nats>,
    runtime: Handle,
    admitted: Arc<Mutex<HashMap<Name, Admission>>>,
}

struct Admission {
    epoch: u64,
    tenure: Arc<LeaseDeadline>,
    log: Option<Arc<JetLog>>,
    is_sealed: bool,
}

impl JetStore {
    pub fn new(nats: Arc<Nats>) -> Self {
        Self { nats, runtime: Handle::current(), admitted: Arc::default() }
    }

    /// Each lease on a world has to have a higher `epoch` than the one before.
    pub fn admit(&self, world: &Name, epoch: u64, tenure: Arc<LeaseDeadline>) {
        lock(&self.admitted).insert(world.clone(), Admission { epoch, tenure, log: None, is_sealed: false });
    }

    /// The world's writer may finish, but no other may begin: a late `PUT` would take the world for a new one.
    pub fn seal(&self, world: &Name) {
        lock(&self.admitted).entry(world.clone()).and_modify(|admission| admission.is_sealed = true);
    }

    pub fn dismiss(&self, world: &Name) {
        lock(&self.admitted).remove(world).and_then(|admission| admission.log).inspect(|log| log.retire());
    }
}

impl Store for JetStore {
    fn location(&self) -> String {
        self.nats.place.clone()
    }

    fn worlds(&self) -> Result<Vec<Name>, StoreError> {
        Ok(lock(&self.admitted).keys().cloned().collect())
    }

    fn reader(&self, world: &Name) -> Result<Box<dyn StoreReader>, StoreError> {
        let log = lock(&self.admitted).get(world).and_then(|admission| admission.log.clone());
        let log = log.ok_or(StoreError::Fenced)?;
        Ok(Box::new(JetHistory { ledger: log.ledger(), blobs: log.blobs.clone(), runtime: self.runtime.clone() }))
    }

    fn claim<'a>(&'a self, world: &'a Name) -> StoreFuture<'a, (Arc<dyn StoreWriter>, Position)> {
        let log = lock(&self.admitted).get_mut(world).filter(|admission| !admission.is_sealed).map(|admission| {
            let log = Arc::new(JetLog::new(&self.nats, world, admission.epoch));
            admission.log.replace(Arc::clone(&log)).inspect(|earlier| earlier.retire());
            log
        });
        Box::pin(async move {
            let log = log.ok_or(StoreError::Fenced)?;
            let end = log.probe().await?;
            Ok((log as Arc<dyn StoreWriter>, end))
        })
    }

    fn lease_deadline(&self, world: &Name) -> Option<Arc<LeaseDeadline>> {
        let admitted = lock(&self.admitted);
        Some(admitted.get(world).map_or_else(Arc::default, |admission| Arc::clone(&admission.tenure)))
    }

    fn close(&self) {}
}

/// A world as its writer knew it when this was opened.
struct JetHistory {
    ledger: Ledger,
    blobs: Blobs,
    runtime: Handle,
}

impl JetHistory {
    fn read(&self, body: Option<&Body>) -> Result<Option<Bytes>, StoreError> {
        match body {
            Some(Body::Inline(bytes)) => Ok(Some(bytes.clone())),
            Some(Body::Blob(blob)) => Ok(self.runtime.block_on(self.blobs.get(*blob))?),
            None => Ok(None),
        }
    }
}

impl StoreReader for JetHistory {
    fn index(&self) -> Result<JournalIndex, StoreError> {
        Ok(self.ledger.extent())
    }

    fn snapshot(&self, position: Position) -> Result<Option<Bytes>, StoreError> {
        self.read(self.ledger.snapshot.as_ref().filter(|(point, _)| point.position == position).map(|(_, body)| body))
    }

    fn segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError> {
        let body = from.checked_sub(self.ledger.start).and_then(|index| self.ledger.segments.get(index as usize));
        Ok(self.read(body)?.into_iter().collect())
    }
}
