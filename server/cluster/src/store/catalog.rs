//! Finds the worlds that have a journal but no assignment, as all have after NATS has lost the lease bucket, and gives
//! them one.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::{SystemTime, UNIX_EPOCH},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use spritecast_engine::{FeatureLevel, spec::Name};
use spritecast_nats::{Entry, LeaseBucket, Nats, NatsError, SubjectReader, random_id};
use spritecast_runtime::{ServiceError, limits::KEY_TTL};

use super::format::{BlobId, JournalMessage, journal_subject, level_of_message, world_of_subject};
use crate::{
    limits::CONCURRENT_MOVES,
    state::entry::{Assignment, Key},
};

/// What the journal's stream has under a world's name.
pub(super) enum Stored {
    Nothing,
    /// The answers that outlast a deleted world, and the blobs that hold them.
    Receipts {
        blobs: BTreeSet<BlobId>,
        have_expired: bool,
    },
    /// Anything else, which only an owner can judge.
    World(FeatureLevel),
}

pub(super) async fn find_stored(nats: &Nats, world: &Name) -> Result<Stored, NatsError> {
    let reader = SubjectReader { nats, stream: &nats.streams.journal, subject: &journal_subject(world) };
    let Some(last) = reader.last().await? else { return Ok(Stored::Nothing) };
    let level = level_of_message(&last.payload);
    Ok(match JournalMessage::decode(last.payload) {
        Some(JournalMessage::Base(journal, _)) if !journal.has_world() => {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            let age = now.saturating_sub(last.time.unix_timestamp() as u64);
            Stored::Receipts { blobs: journal.blobs(), have_expired: age > KEY_TTL.as_secs() }
        }
        _ => Stored::World(level),
    })
}

/// The worlds of the cluster, by the lease bucket and the journals together. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Catalog {
    nats: Arc<Nats>,
    bucket: Arc<LeaseBucket>,
    /// The last of [`LeaseBucket::loads`] after which every stored world was found to have an assignment.
    checked_load: Arc<AtomicU64>,
}

impl Catalog {
    pub fn new(nats: Arc<Nats>, bucket: Arc<LeaseBucket>) -> Self {
        Self { nats, bucket, checked_load: Arc::default() }
    }

    /// Makes sure that this node's copy of the bucket lacks no stored world, and returns which load that holds for.
    pub async fn complete_copy(&self) -> Result<u64, NatsError> {
        let load = self.bucket.loads();
        if self.checked_load.load(SeqCst) < load {
            self.adopt_all().await?;
        }
        Ok(load)
    }

    /// Whether any world has ever been stored.
    pub async fn was_used(&self) -> Result<bool, NatsError> {
        Ok(self.nats.last_sequence(&self.nats.streams.journal).await? > 0)
    }

    /// A world's assignment from the bucket itself. `None` only if there is no such world.
    pub async fn assignment(&self, world: &Name) -> Result<Option<Assignment>, NatsError> {
        let entry = self.bucket.read(&Key::World(world.clone())).await?;
        if entry.revision != 0 {
            return Ok(entry.assignment());
        }
        let Stored::World(level) = find_stored(&self.nats, world).await? else { return Ok(None) };
        self.adopt(world, &entry, level).await?;
        self.bucket.read_assignment(world).await
    }

    /// Like [`Self::assignment`], but from this node's copy of the bucket if that has one.
    pub async fn cached_assignment(&self, world: &Name) -> Result<Option<Assignment>, NatsError> {
        let cached = self.bucket.membership().assignment(world);
        if cached.is_some() { Ok(cached) } else { self.assignment(world).await }
    }

    /// Gives an assignment to every stored world that has none.
    pub async fn adopt_all(&self) -> Result<(), NatsError> {
        let load = self.bucket.loads();
        let subjects = self.nats.subjects(&self.nats.streams.journal).await?;
        let mut worlds: Vec<_> = subjects.iter().filter_map(|(subject, _)| world_of_subject(subject)).collect();
        worlds.retain(|world| self.bucket.membership().assignment(world).is_none());
        stream::iter(worlds).map(Ok).try_for_each_concurrent(CONCURRENT_MOVES, |world| self.inspect(world)).await?;
        self.checked_load.fetch_max(load, SeqCst);
        Ok(())
    }

    async fn inspect(&self, world: Name) -> Result<(), NatsError> {
        let entry = self.bucket.read(&Key::World(world.clone())).await?;
        if entry.exists() {
            return Ok(());
        }
        match find_stored(&self.nats, &world).await? {
            Stored::World(level) => self.adopt(&world, &entry, level).await,
            // An owner drops the receipts that have expired, and then releases the world.
            Stored::Receipts { have_expired: true, .. } => match self.bucket.assign_new(&world, entry.revision).await {
                Ok(()) | Err(ServiceError::NoNode) => Ok(()),
                Err(error) => Err(NatsError::new(error)),
            },
            Stored::Receipts { .. } | Stored::Nothing => Ok(()),
        }
    }

    async fn adopt(&self, world: &Name, entry: &Entry, level: FeatureLevel) -> Result<(), NatsError> {
        let assignment = Assignment { epoch: entry.revision, ..Assignment::unowned(random_id(), level) };
        if self.bucket.write_assignment(world, assignment).await?.is_some() {
            tracing::warn!(%world, "the lease bucket has lost a stored world, which will get an owner again");
        }
        Ok(())
    }
}
