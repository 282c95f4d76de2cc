//! The runtime's [`Store`] on JetStream. A world's journal is one subject of a stream, and its large segments and
//! snapshots are in the object store.

mod blobs;
mod catalog;
mod collector;
mod format;
mod reader;
mod subject_state;
mod writer;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use spritecast_engine::spec::Name;
use spritecast_nats::{LeaseBucket, Nats};
use spritecast_runtime::{
    lock,
    store::{LeaseDeadline, Position, Store, StoreError, StoreFuture, StoreReader, StoreWriter},
};
use tokio::{runtime::Handle, sync::Notify};
use tokio_util::sync::CancellationToken;

pub(crate) use self::{catalog::Catalog, collector::BlobCollector};
use self::{reader::JetStreamReader, writer::JetStreamWriter};
use crate::state::entry::Assignment;

/// A store that reaches only the attached worlds, which are those that this node owns. Cheap to clone.
#[derive(Clone)]
pub(crate) struct JetStreamStore {
    nats: Arc<Nats>,
    bucket: Arc<LeaseBucket>,
    runtime: Handle,
    /// Notified when a stored world is claimed, whose last owner may have left blobs behind.
    took_over: Arc<Notify>,
    attached: Arc<Mutex<HashMap<Name, AttachedWorld>>>,
}

struct AttachedWorld {
    assignment: Assignment,
    unassigned: CancellationToken,
    lease_deadline: Arc<LeaseDeadline>,
    /// The writer of the latest claim.
    writer: Option<Arc<JetStreamWriter>>,
    is_sealed: bool,
}

impl JetStreamStore {
    pub fn new(nats: Arc<Nats>, bucket: Arc<LeaseBucket>) -> Self {
        Self { nats, bucket, runtime: Handle::current(), took_over: Arc::default(), attached: Arc::default() }
    }

    /// Lets a world be claimed and read. `unassigned` is cancelled before a write fails because the assignment is gone.
    pub fn attach(
        &self,
        world: &Name,
        assignment: Assignment,
        unassigned: CancellationToken,
        lease_deadline: Arc<LeaseDeadline>,
    ) {
        let attached = AttachedWorld { assignment, unassigned, lease_deadline, writer: None, is_sealed: false };
        lock(&self.attached).insert(world.clone(), attached);
    }

    /// Lets the world's writer finish, but refuses new claims. During a handover, a late `PUT` would otherwise create
    /// the world anew.
    pub fn seal(&self, world: &Name) {
        if let Some(attached) = lock(&self.attached).get_mut(world) {
            attached.is_sealed = true;
        }
    }

    /// Fences off the world's writer, and forgets the world.
    pub fn detach(&self, world: &Name) {
        if let Some(AttachedWorld { writer: Some(writer), .. }) = lock(&self.attached).remove(world) {
            writer.fence();
        }
    }

    fn writer(&self, world: &Name) -> Option<Arc<JetStreamWriter>> {
        lock(&self.attached).get(world).and_then(|attached| attached.writer.clone())
    }

    /// Fences off the world's writer, and puts a new one in its place.
    fn replace_writer(&self, world: &Name) -> Result<Arc<JetStreamWriter>, StoreError> {
        let mut worlds = lock(&self.attached);
        let attached = worlds.get_mut(world).filter(|attached| !attached.is_sealed).ok_or(StoreError::Fenced)?;
        let writer = Arc::new(JetStreamWriter::new(
            &self.nats,
            &self.bucket,
            world,
            attached.assignment,
            attached.unassigned.clone(),
        ));
        if let Some(previous) = attached.writer.replace(Arc::clone(&writer)) {
            previous.fence();
        }
        Ok(writer)
    }
}

impl Store for JetStreamStore {
    fn location(&self) -> String {
        self.nats.servers.clone()
    }

    fn worlds(&self) -> Result<Vec<Name>, StoreError> {
        Ok(lock(&self.attached).keys().cloned().collect())
    }

    fn reader(&self, world: &Name) -> Result<Box<dyn StoreReader>, StoreError> {
        let writer = self.writer(world).ok_or(StoreError::Fenced)?;
        let (journal, blobs) = (writer.blocking_journal(), writer.blobs.clone());
        Ok(Box::new(JetStreamReader { journal, blobs, runtime: self.runtime.clone() }))
    }

    fn claim<'a>(&'a self, world: &'a Name) -> StoreFuture<'a, (Arc<dyn StoreWriter>, Position)> {
        let writer = self.replace_writer(world);
        Box::pin(async move {
            let writer: Arc<dyn StoreWriter> = writer?;
            let end = writer.probe().await?;
            if end > 0 {
                self.took_over.notify_one();
            }
            Ok((writer, end))
        })
    }

    /// A world that is not attached gets a deadline that never holds.
    fn lease_deadline(&self, world: &Name) -> Option<Arc<LeaseDeadline>> {
        let worlds = lock(&self.attached);
        Some(worlds.get(world).map_or_else(Arc::default, |attached| Arc::clone(&attached.lease_deadline)))
    }

    fn close(&self) {}
}
