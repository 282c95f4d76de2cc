//! Writes one world's journal to its subject, and fences off the world's earlier owners.
//!
//! Each message names the one that it follows, and JetStream refuses it if that is not the last. So once a new writer
//! has added a claim, no earlier writer can add anything. Each message also bears its writer's epoch, and a writer does
//! not claim a journal that ends with a higher epoch than its own.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use async_nats::jetstream::message::PublishMessage;
use bytes::Bytes;
use spritecast_engine::spec::Name;
use spritecast_runtime::store::{Position, SnapshotInfo, StoreError, StoreFuture, StoreWriter};
use tokio::sync::Mutex;

use super::{
    blobs::Blobs,
    format::{BlobId, Content, JournalMessage, StoredJournal, VERSION},
    subject::SubjectReader,
};
use crate::{
    limits::{INLINE_BYTES, JOURNAL_MESSAGE_BYTES},
    nats::{JOURNAL_PREFIX, Nats, NatsError},
    subject_name,
};

/// A subject is compacted into a new base once it has at least this many claims and progress records.
const COMPACT_AFTER_MESSAGES: usize = 64;
/// Compaction waits for one more such message for each so many bytes that the base would have to repeat.
const BYTES_PER_EXTRA_MESSAGE: usize = 4096;

pub(super) struct JetStreamWriter {
    nats: Arc<Nats>,
    pub blobs: Blobs,
    world: Name,
    subject: String,
    epoch: u64,
    is_fenced: AtomicBool,
    state: Mutex<State>,
}

/// The subject, as far as JetStream has confirmed it.
#[derive(Default)]
struct State {
    journal: StoredJournal,
    /// The sequence number of the subject's last message, or 0.
    last_sequence: u64,
    /// The claims and progress records since the last base.
    overhead_messages: usize,
    /// The blob that holds the last base, if that was too long for a message.
    base_blob: Option<BlobId>,
    /// The blobs that may exist, needed or not.
    known_blobs: BTreeSet<BlobId>,
}

impl JetStreamWriter {
    pub fn new(nats: &Arc<Nats>, world: &Name, epoch: u64) -> Self {
        let world_token = subject_name::encode(world);
        Self {
            nats: Arc::clone(nats),
            subject: format!("{JOURNAL_PREFIX}.{world_token}"),
            blobs: Blobs { nats: Arc::clone(nats), world_token },
            world: world.clone(),
            epoch,
            is_fenced: AtomicBool::new(false),
            state: Mutex::default(),
        }
    }

    /// Makes every later write fail with [`StoreError::Fenced`].
    pub fn fence(&self) {
        self.is_fenced.store(true, Relaxed);
    }

    /// A copy of the journal. This blocks while a write is in flight.
    pub fn blocking_journal(&self) -> StoredJournal {
        self.state.blocking_lock().journal.clone()
    }

    /// Catches up with the subject, adds a claim, and returns where the journal ends.
    async fn claim(&self) -> Result<Position, StoreError> {
        let state = &mut *self.state.lock().await;
        let last = self.reader().last().await?;
        if last.as_ref().map_or(0, |last| last.sequence) != state.last_sequence {
            let mut loaded = State { known_blobs: state.known_blobs.clone(), ..State::default() };
            if let Some(last) = last {
                match self.decode(last.payload)? {
                    (epoch, _) if epoch > self.epoch => return Err(StoreError::Fenced),
                    (_, base @ (JournalMessage::Base(..) | JournalMessage::Spilled(_))) => {
                        self.load_message(&mut loaded, last.sequence, base).await?
                    }
                    _ => self.load_up_to(&mut loaded, last.sequence).await?,
                }
            }
            *state = loaded;
        }
        self.commit(state, JournalMessage::Claim).await?;
        self.collect_garbage(state);
        Ok(state.journal.end())
    }

    async fn load_up_to(&self, state: &mut State, last_sequence: u64) -> Result<(), StoreError> {
        let messages = self.reader().up_to(last_sequence).await?;
        if messages.last().map(|message| message.sequence) != Some(last_sequence) {
            return Err(out_of_sync());
        }
        for message in messages {
            self.load_message(state, message.sequence, self.decode(message.payload)?.1).await?;
        }
        Ok(())
    }

    /// Applies a message that was read from the subject, after fetching it from its blob if it was spilled.
    async fn load_message(&self, state: &mut State, sequence: u64, message: JournalMessage) -> Result<(), StoreError> {
        let JournalMessage::Spilled(id) = message else { return self.apply(state, sequence, message, None) };
        let base = self.blobs.get(id).await?.ok_or_else(|| self.damaged("its base is missing"))?;
        self.apply(state, sequence, self.decode(base)?.1, Some(id))
    }

    /// Brings the state past a message that JetStream has stored, perhaps in the blob `spilled_to`.
    fn apply(
        &self,
        state: &mut State,
        sequence: u64,
        message: JournalMessage,
        spilled_to: Option<BlobId>,
    ) -> Result<(), StoreError> {
        match message {
            JournalMessage::Claim => state.overhead_messages += 1,
            JournalMessage::Progress(progress) => {
                state.journal.progress = Some(progress);
                state.overhead_messages += 1;
            }
            JournalMessage::Segment(position, content) if position == state.journal.end() => {
                state.known_blobs.extend(content.blob());
                state.journal.segments.push(content);
                state.journal.progress = None;
            }
            JournalMessage::Base(journal, garbage) => {
                state.known_blobs.extend(journal.blobs().into_iter().chain(garbage).chain(spilled_to));
                state.journal = journal;
                state.overhead_messages = 0;
                state.base_blob = spilled_to;
            }
            JournalMessage::Segment(..) | JournalMessage::Spilled(_) => {
                return Err(self.damaged("a segment is missing"));
            }
        }
        state.last_sequence = sequence;
        Ok(())
    }

    /// Stores a message, and applies it. After a failure the message may have been stored all the same, and JetStream
    /// then refuses all others until the next claim.
    async fn commit(&self, state: &mut State, message: JournalMessage) -> Result<(), StoreError> {
        if self.is_fenced.load(Relaxed) {
            return Err(StoreError::Fenced);
        }
        let mut payload = message.encode(self.epoch);
        let mut spilled_to = None;
        if payload.len() > JOURNAL_MESSAGE_BYTES {
            let id = self.blobs.put(&payload).await?;
            state.known_blobs.insert(id);
            payload = JournalMessage::Spilled(id).encode(self.epoch);
            spilled_to = Some(id);
        }
        let mut publish = PublishMessage::build().payload(payload).expected_last_subject_sequence(state.last_sequence);
        if matches!(message, JournalMessage::Base(..)) {
            publish = publish.header("Nats-Rollup", "sub");
        }
        let sequence = self.nats.publish(self.subject.clone(), publish).await?.map_err(NatsError::new)?;
        self.apply(state, sequence, message, spilled_to)
    }

    /// Replaces all messages of the subject with one that holds this journal.
    async fn commit_base(&self, state: &mut State, journal: StoredJournal) -> Result<(), StoreError> {
        let garbage = state.known_blobs.difference(&journal.blobs()).copied().collect();
        self.commit(state, JournalMessage::Base(journal, garbage)).await?;
        self.collect_garbage(state);
        Ok(())
    }

    /// Deletes the blobs that are no longer needed, in the background. It is safe only right after a commit: until
    /// then, a message that names one of them may still be on its way.
    fn collect_garbage(&self, state: &mut State) {
        let mut needed = state.journal.blobs();
        needed.extend(state.base_blob);
        for &id in state.known_blobs.difference(&needed) {
            let blobs = self.blobs.clone();
            tokio::spawn(async move {
                if let Err(error) = blobs.delete(id).await {
                    tracing::debug!("a needless blob stays in the object store: {error}");
                }
            });
        }
        state.known_blobs = needed;
    }

    /// Puts the bytes into a blob if they are too many for a message.
    async fn store_content(&self, bytes: Bytes) -> Result<Content, NatsError> {
        if bytes.len() <= INLINE_BYTES {
            return Ok(Content::Inline(bytes));
        }
        self.blobs.put(&bytes).await.map(Content::Blob)
    }

    fn reader(&self) -> SubjectReader<'_> {
        SubjectReader { nats: &self.nats, stream: &self.nats.streams.journal, subject: &self.subject }
    }

    fn decode(&self, bytes: Bytes) -> Result<(u64, JournalMessage), StoreError> {
        match bytes.first() {
            Some(&found) if found > VERSION => {
                Err(StoreError::Newer { location: self.nats.servers.clone(), found: found.into() })
            }
            _ => JournalMessage::decode(bytes).ok_or_else(|| self.damaged("a message cannot be read")),
        }
    }

    fn damaged(&self, cause: &str) -> StoreError {
        let cause = format!("the world {:?}: {cause}", self.world);
        StoreError::Damaged { location: self.nats.servers.clone(), cause }
    }
}

fn out_of_sync() -> StoreError {
    StoreError::Unavailable("the journal is not where it was".into())
}

impl StoreWriter for JetStreamWriter {
    fn append(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let content = self.store_content(segment).await?;
            let state = &mut *self.state.lock().await;
            // The blob has to be collected if the commit fails.
            state.known_blobs.extend(content.blob());
            if position != state.journal.end() {
                return Err(out_of_sync());
            }
            let was_connected = self.nats.is_connected();
            self.commit(state, JournalMessage::Segment(position, content)).await.map_err(|error| match error {
                StoreError::Unavailable(cause) if was_connected => {
                    StoreError::Unavailable(format!("{cause}, though a write that was under way may still arrive"))
                }
                other => other,
            })
        })
    }

    fn put_progress(&self, _: Position, progress: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let extra_messages = state.overhead_messages.checked_sub(COMPACT_AFTER_MESSAGES);
            if extra_messages.is_none_or(|extra| extra < state.journal.inline_bytes() / BYTES_PER_EXTRA_MESSAGE) {
                return self.commit(state, JournalMessage::Progress(progress)).await;
            }
            let journal = StoredJournal { progress: Some(progress), ..state.journal.clone() };
            self.commit_base(state, journal).await
        })
    }

    fn put_snapshot(&self, info: SnapshotInfo, snapshot: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let content = self.store_content(snapshot).await?;
            let state = &mut *self.state.lock().await;
            // The blob has to be collected if the commit fails.
            state.known_blobs.extend(content.blob());
            let rest = state.journal.since(info.position);
            if rest.start != info.position {
                return Err(out_of_sync());
            }
            self.commit_base(state, StoredJournal { snapshot: Some((info, content)), ..rest }).await
        })
    }

    fn drop_before(&self, position: Position) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let rest = state.journal.since(position);
            if rest.is_empty() {
                // An empty base removes all earlier messages at once, and is then deleted itself.
                self.commit_base(state, StoredJournal::default()).await?;
                self.fence();
                self.nats.delete_message(&self.nats.streams.journal, state.last_sequence).await?;
            } else if rest != state.journal {
                self.commit_base(state, rest).await?;
            }
            Ok(())
        })
    }

    fn probe(&self) -> StoreFuture<'_, Position> {
        Box::pin(self.claim())
    }
}
