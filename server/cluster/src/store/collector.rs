//! Deletes the blobs that nothing refers to, which a node leaves behind if it dies or loses NATS while it stores one.
//!
//! A blob may be deleted only once no writer can still add a message that names it. The object store is therefore
//! listed first, and the world's journal is asked afterwards.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use spritecast_engine::spec::Name;
use spritecast_nats::{Nats, NatsError};
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    JetStreamStore,
    blobs::{BlobSubject, Blobs, delete_chunks},
    catalog::{Stored, find_stored},
    format::BlobId,
};
use crate::limits::{ABANDONED_UPLOAD_WAIT, COLLECTION_DELAY, MAINTENANCE_INTERVAL};

pub(crate) struct BlobCollector {
    nats: Arc<Nats>,
    store: JetStreamStore,
    /// The subjects of unnamed chunks that are known to have metadata.
    complete: HashSet<String>,
    /// The subjects of unnamed chunks that had no metadata at the last look, and their numbers of chunks.
    incomplete: HashMap<String, usize>,
}

impl BlobCollector {
    pub fn new(store: &JetStreamStore) -> Self {
        let nats = Arc::clone(&store.nats);
        Self { nats, store: store.clone(), complete: HashSet::new(), incomplete: HashMap::new() }
    }

    /// Collects at intervals, and soon after this node has taken a world over. Never returns.
    pub async fn run(mut self) {
        let log = |error| tracing::debug!("needless blobs stay in the object store for now: {error}");
        loop {
            self.collect_abandoned_uploads().await.unwrap_or_else(log);
            let next_round = Instant::now() + MAINTENANCE_INTERVAL;
            while Instant::now() < next_round {
                timeout_at(next_round, self.store.took_over.notified()).await.ok();
                sleep(COLLECTION_DELAY).await;
                self.collect_named_blobs().await.unwrap_or_else(log);
            }
        }
    }

    /// Frees the room that failed uploads of the first release take, before the node joins. They can fill JetStream so
    /// that no lease can be written.
    pub async fn make_room(&mut self) -> Result<(), NatsError> {
        self.collect_abandoned_uploads().await?;
        if !self.incomplete.is_empty() {
            tracing::info!("the object store is nearly full; deleting its unfinished uploads unless they go on");
            sleep(ABANDONED_UPLOAD_WAIT).await;
            self.collect_abandoned_uploads().await?;
        }
        Ok(())
    }

    async fn collect_named_blobs(&self) -> Result<(), NatsError> {
        let mut by_world = BTreeMap::<Name, BTreeSet<BlobId>>::new();
        for (subject, _) in self.nats.subjects(&self.nats.streams.blobs).await? {
            if let Some(BlobSubject::Metadata(world, id) | BlobSubject::Chunks(world, id)) =
                BlobSubject::parse(&subject)
            {
                by_world.entry(world).or_default().insert(id);
            }
        }
        for (world, ids) in by_world {
            if let Some(writer) = self.store.writer(&world) {
                // A world that cannot be written now is tried again in the next round.
                writer.collect(ids).await.ok();
            } else if self.store.bucket.membership().assignment(&world).is_none() {
                self.collect_deleted_world(&world, ids).await?;
            }
        }
        Ok(())
    }

    async fn collect_deleted_world(&self, world: &Name, listed: BTreeSet<BlobId>) -> Result<(), NatsError> {
        let needed = match find_stored(&self.nats, world).await? {
            Stored::Nothing => BTreeSet::new(),
            Stored::Receipts { blobs, .. } => blobs,
            Stored::World(_) => return Ok(()),
        };
        for &id in listed.difference(&needed) {
            Blobs::new(&self.nats, world).delete(id).await?;
        }
        Ok(())
    }

    /// Deletes the unnamed chunks that have no metadata, and that have not grown since the last call. Their writer has
    /// given up by then, or has been silent for so long that its worlds have other owners.
    async fn collect_abandoned_uploads(&mut self) -> Result<(), NatsError> {
        let (mut unnamed, mut blobs) = (HashMap::new(), Vec::new());
        for (subject, count) in self.nats.subjects(&self.nats.streams.blobs).await? {
            match BlobSubject::parse(&subject) {
                Some(BlobSubject::UnnamedChunks) => drop(unnamed.insert(subject, count)),
                Some(BlobSubject::Metadata(world, id)) => blobs.push((world, id)),
                _ => {}
            }
        }
        if unnamed.keys().any(|subject| !self.complete.contains(subject)) {
            for (world, id) in blobs {
                let metadata = Blobs::new(&self.nats, &world).metadata(id).await?;
                self.complete.extend(metadata.map(|metadata| metadata.chunk_subject));
            }
        }
        self.complete.retain(|subject| unnamed.remove(subject).is_some());
        for (subject, count) in std::mem::replace(&mut self.incomplete, unnamed) {
            if self.incomplete.get(&subject) == Some(&count) {
                delete_chunks(&self.nats, &subject).await?;
            }
        }
        Ok(())
    }
}
