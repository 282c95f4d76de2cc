//! Writes one world's journal to its subject, by the rules of [fencing](crate::state::fencing).

use std::{
    collections::BTreeSet,
    sync::{
        self, Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use async_nats::jetstream::message::PublishMessage;
use bytes::Bytes;
use spritecast_engine::{FeatureLevel, spec::Name};
use spritecast_nats::{LeaseBucket, Nats, Purpose, SubjectReader, random_id};
use spritecast_runtime::{
    lock,
    store::{Position, SnapshotInfo, StoreError, StoreFuture, StoreWriter, feature_level_of},
};
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use super::{
    blobs::Blobs,
    format::{BlobId, Content, JournalMessage, StoredJournal, journal_subject, level_of_message},
    subject_state::SubjectState,
};
use crate::{
    limits::{INLINE_BYTES, INLINE_SNAPSHOT_BYTES, JOURNAL_MESSAGE_BYTES},
    state::{
        entry::Assignment,
        fencing::{Action, Fence, Message, Step},
    },
};

pub(super) struct JetStreamWriter {
    nats: Arc<Nats>,
    bucket: Arc<LeaseBucket>,
    pub blobs: Blobs,
    world: Name,
    subject: String,
    epoch: u64,
    /// Cancelled when the assignment is found to be gone.
    unassigned: CancellationToken,
    is_fenced: AtomicBool,
    state: Mutex<State>,
    /// The blobs that are being stored, and that `state` does not know yet.
    uploads: sync::Mutex<BTreeSet<BlobId>>,
}

struct State {
    fence: Fence,
    subject: SubjectState,
}

/// Keeps a blob from the collector until it is dropped.
struct Upload<'a>(&'a JetStreamWriter, BlobId);

impl Drop for Upload<'_> {
    fn drop(&mut self) {
        lock(&self.0.uploads).remove(&self.1);
    }
}

impl JetStreamWriter {
    pub fn new(
        nats: &Arc<Nats>,
        bucket: &Arc<LeaseBucket>,
        world: &Name,
        assignment: Assignment,
        unassigned: CancellationToken,
    ) -> Self {
        Self {
            nats: Arc::clone(nats),
            bucket: Arc::clone(bucket),
            blobs: Blobs::new(nats, world),
            world: world.clone(),
            subject: journal_subject(world),
            epoch: assignment.epoch,
            unassigned,
            is_fenced: AtomicBool::new(false),
            state: Mutex::new(State { fence: Fence::new(assignment), subject: SubjectState::default() }),
            uploads: sync::Mutex::default(),
        }
    }

    /// Makes every later write fail with [`StoreError::Fenced`].
    pub fn fence(&self) {
        self.is_fenced.store(true, Relaxed);
    }

    /// A copy of the journal. This blocks while a write is in flight.
    pub fn blocking_journal(&self) -> StoredJournal {
        self.state.blocking_lock().subject.journal.clone()
    }

    /// Deletes those of the `listed` blobs that the journal does not need. A claim that is stored after the listing
    /// shows that they are not those of a later owner.
    pub async fn collect(&self, listed: BTreeSet<BlobId>) -> Result<(), StoreError> {
        let state = &mut *self.state.lock().await;
        let garbage = &(&listed - &state.subject.needed_blobs()) - &*lock(&self.uploads);
        if !garbage.is_empty() {
            self.commit(state, JournalMessage::Claim, state.subject.level, Purpose::Upkeep).await?;
            state.subject.known_blobs.extend(garbage);
            self.collect_garbage(state);
        }
        Ok(())
    }

    /// Catches up with the subject, adds a claim, and returns where the journal ends.
    async fn claim(&self) -> Result<Position, StoreError> {
        let state = &mut *self.state.lock().await;
        let step = state.fence.begin_claim();
        self.drive(state, step, JournalMessage::Claim, Purpose::Upkeep).await?;
        self.collect_garbage(state);
        Ok(state.subject.journal.end())
    }

    /// Stores a message, after which it takes `level` to read the journal. After a failure the message may have been
    /// stored all the same, and JetStream then refuses all others until the next claim.
    async fn commit(
        &self,
        state: &mut State,
        message: JournalMessage,
        level: FeatureLevel,
        purpose: Purpose,
    ) -> Result<(), StoreError> {
        let step = state.fence.begin_write(level);
        self.drive(state, step, message, purpose).await
    }

    /// Carries out the steps of one claim or write.
    async fn drive(
        &self,
        State { fence, subject }: &mut State,
        mut step: Step,
        message: JournalMessage,
        purpose: Purpose,
    ) -> Result<(), StoreError> {
        let mut failure = None;
        loop {
            let answer = match step {
                Step::Done => return Ok(()),
                Step::Fenced => {
                    self.unassigned.cancel();
                    return Err(StoreError::Fenced);
                }
                Step::Failed => return Err(failure.unwrap_or_else(out_of_sync)),
                Step::Perform(_) if self.is_fenced.load(Relaxed) => Err(StoreError::Fenced),
                Step::Perform(action) => self.perform(subject, action, &message, purpose).await,
            };
            step = fence.handle(answer.unwrap_or_else(|error| {
                failure = Some(error);
                Message::Failed
            }));
        }
    }

    async fn perform(
        &self,
        subject: &mut SubjectState,
        action: Action,
        message: &JournalMessage,
        purpose: Purpose,
    ) -> Result<Message, StoreError> {
        Ok(match action {
            Action::ReadJournal => {
                self.catch_up(subject).await?;
                Message::Journal { last_sequence: subject.last_sequence, level: subject.level }
            }
            Action::ReadAssignment => Message::Assignment(self.bucket.read_assignment(&self.world).await?),
            Action::WriteAssignment(assignment) => {
                let written = self.bucket.write_assignment(&self.world, assignment).await?;
                written.map_or(Message::Conflict, |_| Message::AssignmentWritten)
            }
            Action::Publish { after, level } => {
                Message::Published { sequence: self.publish(subject, message, after, level, purpose).await? }
            }
        })
    }

    /// Stores a message if it follows the sequence number `after`, and applies it.
    async fn publish(
        &self,
        subject: &mut SubjectState,
        message: &JournalMessage,
        after: u64,
        level: FeatureLevel,
        purpose: Purpose,
    ) -> Result<u64, StoreError> {
        let mut payload = message.encode(level, self.epoch);
        let spilled_to = (payload.len() > JOURNAL_MESSAGE_BYTES).then(random_id);
        if let Some(id) = spilled_to {
            self.blobs.put(id, &payload, purpose).await?;
            subject.known_blobs.insert(id);
            payload = JournalMessage::Spilled(id).encode(level, self.epoch);
        }
        let mut publish = PublishMessage::build().expected_last_subject_sequence(after);
        if matches!(message, JournalMessage::Base(..)) {
            publish = publish.header("Nats-Rollup", "sub");
        }
        let quota = &self.nats.streams.journal_quota;
        let sequence = self.nats.publish_within(quota, purpose, self.subject.clone(), publish, payload).await?;
        subject.apply(sequence, message.clone(), spilled_to).map_err(|_| out_of_sync())?;
        subject.level = level;
        Ok(sequence)
    }

    /// Reads the subject again, unless its last message is the one that `state` knows.
    async fn catch_up(&self, state: &mut SubjectState) -> Result<(), StoreError> {
        let reader = SubjectReader { nats: &self.nats, stream: &self.nats.streams.journal, subject: &self.subject };
        let last = reader.last().await?;
        if last.as_ref().map_or(0, |last| last.sequence) == state.last_sequence {
            return Ok(());
        }
        let mut loaded = SubjectState::default();
        loaded.known_blobs.clone_from(&state.known_blobs);
        if let Some(last) = last {
            loaded.level = level_of_message(&last.payload);
            if let base @ (JournalMessage::Base(..) | JournalMessage::Spilled(_)) = self.decode(last.payload)? {
                self.load_message(&mut loaded, last.sequence, base).await?;
            } else {
                let messages = reader.up_to(last.sequence).await?;
                if messages.last().map(|message| message.sequence) != Some(last.sequence) {
                    return Err(out_of_sync());
                }
                for message in messages {
                    self.load_message(&mut loaded, message.sequence, self.decode(message.payload)?).await?;
                }
            }
            loaded.newer_segments_end = loaded.journal.end();
        }
        *state = loaded;
        Ok(())
    }

    /// Applies a message that was read from the subject, after fetching it from its blob if it was spilled.
    async fn load_message(
        &self,
        state: &mut SubjectState,
        sequence: u64,
        message: JournalMessage,
    ) -> Result<(), StoreError> {
        let (message, spilled_to) = match message {
            JournalMessage::Spilled(id) => {
                let base = self.blobs.get(id).await?.ok_or_else(|| self.damaged("its base is missing"))?;
                (self.decode(base)?, Some(id))
            }
            message => (message, None),
        };
        state.apply(sequence, message, spilled_to).map_err(|_| self.damaged("a segment is missing"))
    }

    /// Replaces all messages of the subject with one that holds this journal.
    async fn commit_base(
        &self,
        state: &mut State,
        journal: StoredJournal,
        level: FeatureLevel,
    ) -> Result<(), StoreError> {
        let garbage = state.subject.known_blobs.difference(&journal.blobs()).copied().collect();
        self.commit(state, JournalMessage::Base(journal, garbage), level, Purpose::Upkeep).await?;
        self.collect_garbage(state);
        Ok(())
    }

    /// Deletes the blobs that are no longer needed, in the background. It is safe only right after a commit: until
    /// then, a message that names one of them may still be on its way.
    fn collect_garbage(&self, state: &mut State) {
        for id in state.subject.take_garbage() {
            self.blobs.delete_later(id);
        }
    }

    /// Puts the bytes into a blob unless they go into the message itself, and then locks the state.
    async fn prepare(
        &self,
        bytes: Bytes,
        is_inline: bool,
        purpose: Purpose,
    ) -> Result<(Content, MutexGuard<'_, State>), StoreError> {
        if is_inline {
            return Ok((Content::Inline(bytes), self.state.lock().await));
        }
        let id = random_id();
        lock(&self.uploads).insert(id);
        let _upload = Upload(self, id);
        self.blobs.put(id, &bytes, purpose).await?;
        let mut state = self.state.lock().await;
        // The blob has to be collected if the commit fails.
        state.subject.known_blobs.insert(id);
        Ok((Content::Blob(id), state))
    }

    async fn append_segment(&self, position: Position, segment: Bytes, purpose: Purpose) -> Result<(), StoreError> {
        let segment_level = feature_level_of(&segment);
        let is_inline = segment.len() <= INLINE_BYTES;
        let (content, mut state) = self.prepare(segment, is_inline, purpose).await?;
        if position != state.subject.journal.end() {
            return Err(out_of_sync());
        }
        if segment_level > FeatureLevel::V1 {
            state.subject.newer_segments_end = position + 1;
        }
        let (level, was_connected) = (state.subject.level.max(segment_level), self.nats.is_connected());
        match self.commit(&mut state, JournalMessage::Segment(position, content), level, purpose).await {
            Err(StoreError::Unavailable(cause)) if was_connected => {
                Err(StoreError::Unavailable(format!("{cause}, though a write that was under way may still arrive")))
            }
            other => other,
        }
    }

    fn decode(&self, bytes: Bytes) -> Result<JournalMessage, StoreError> {
        match level_of_message(&bytes) {
            found if found > FeatureLevel::LATEST => {
                Err(StoreError::Newer { location: self.nats.servers.clone(), found: found.0.into() })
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
        Box::pin(self.append_segment(position, segment, Purpose::Growth))
    }

    fn append_essential(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(self.append_segment(position, segment, Purpose::Upkeep))
    }

    fn put_progress(&self, _: Position, progress: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let level = state.subject.level.max(feature_level_of(&progress));
            if state.subject.is_compaction_due() {
                let journal = StoredJournal { progress: Some(progress.clone()), ..state.subject.journal.clone() };
                // A store that has no room for the base may have it for the record alone.
                if self.commit_base(state, journal, level).await.is_ok() {
                    return Ok(());
                }
            }
            self.commit(state, JournalMessage::Progress(progress), level, Purpose::Upkeep).await
        })
    }

    fn put_snapshot(&self, info: SnapshotInfo, snapshot: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let snapshot_level = feature_level_of(&snapshot);
            let is_inline = snapshot.len() <= INLINE_BYTES
                || snapshot.len() <= INLINE_SNAPSHOT_BYTES
                    && self.nats.streams.journal_quota.take_optional_room(snapshot.len());
            let (content, mut state) = self.prepare(snapshot, is_inline, Purpose::Upkeep).await?;
            let rest = state.subject.journal.since(info.position);
            if rest.start != info.position {
                return Err(out_of_sync());
            }
            let level = snapshot_level.max(state.subject.level_since(info.position));
            self.commit_base(&mut state, StoredJournal { snapshot: Some((info, content)), ..rest }, level).await
        })
    }

    fn drop_before(&self, position: Position) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let rest = state.subject.journal.since(position);
            if rest.is_empty() {
                // An empty base removes all earlier messages at once, and is then deleted itself.
                self.commit_base(state, StoredJournal::default(), FeatureLevel::V1).await?;
                self.fence();
                self.nats.delete_message(&self.nats.streams.journal, state.subject.last_sequence).await?;
            } else if rest != state.subject.journal {
                self.commit_base(state, rest, state.subject.level).await?;
            }
            Ok(())
        })
    }

    fn probe(&self) -> StoreFuture<'_, Position> {
        Box::pin(self.claim())
    }
}
