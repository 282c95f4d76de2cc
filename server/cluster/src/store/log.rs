//! One writer of one world's subject.
//!
//! Each message names the one that it follows, and JetStream refuses it if that is not the last. So a claim fences off
//! whoever wrote before. Each also bears the epoch of its writer's lease, and nobody claims after a later epoch.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use async_nats::jetstream::message::PublishMessage;
use bytes::Bytes;
use futures_util::FutureExt;
use spritecast_engine::spec::Name;
use tokio::sync::Mutex;

use super::{
    blobs::Blobs,
    ledger::{Body, Entry, FORMAT, Ledger},
    subject::Subject,
};
use crate::{
    limits::{INLINE_BYTES, NATS_PAYLOAD},
    nats::{Away, JOURNAL_SUBJECT, Nats, token_of},
};
use spritecast_runtime::store::{Position, SnapshotInfo, StoreError, StoreFuture, StoreWriter};

/// A base is written after this many notes, and one more for each so many bytes that it would have to repeat.
const SPENT_NOTES: usize = 64;
const BYTES_A_NOTE: usize = 4096;

pub(super) struct JetLog {
    nats: Arc<Nats>,
    pub blobs: Blobs,
    world: Name,
    subject: String,
    epoch: u64,
    retired: AtomicBool,
    state: Mutex<State>,
}

/// The subject, as far as JetStream has confirmed it.
#[derive(Default)]
struct State {
    ledger: Ledger,
    /// The number of its last message in the stream, or 0.
    last: u64,
    /// Messages since the base that hold no segment.
    spent: usize,
    /// The blob that holds the base.
    spilled: Option<u64>,
    /// Blobs that may exist, needed or not.
    blobs: BTreeSet<u64>,
}

impl JetLog {
    pub fn new(nats: &Arc<Nats>, world: &Name, epoch: u64) -> Self {
        let token = token_of(world);
        let (subject, blobs) = (format!("{JOURNAL_SUBJECT}.{token}"), Blobs { nats: Arc::clone(nats), token });
        let (retired, state) = Default::default();
        Self { nats: Arc::clone(nats), blobs, world: world.clone(), subject, epoch, retired, state }
    }

    /// From now on it writes nothing.
    pub fn retire(&self) {
        self.retired.store(true, Relaxed);
    }

    /// It may block.
    pub fn ledger(&self) -> Ledger {
        self.state.blocking_lock().ledger.clone()
    }

    async fn claim(&self) -> Result<Position, StoreError> {
        let state = &mut *self.state.lock().await;
        let last = self.subject().last().await?;
        if last.as_ref().map_or(0, |last| last.sequence) != state.last {
            let mut read = State { blobs: state.blobs.clone(), ..State::default() };
            if let Some(last) = last {
                match self.decode(last.payload)? {
                    (epoch, _) if epoch > self.epoch => return Err(StoreError::Fenced),
                    (_, base @ (Entry::Base(..) | Entry::Spilled(_))) => {
                        self.take_in(&mut read, last.sequence, base).await?
                    }
                    _ => self.read_up_to(&mut read, last.sequence).await?,
                }
            }
            *state = read;
        }
        self.commit(state, Entry::Claim).await?;
        self.tidy(state);
        Ok(state.ledger.end())
    }

    async fn read_up_to(&self, state: &mut State, last: u64) -> Result<(), StoreError> {
        let messages = self.subject().up_to(last).await?;
        if messages.last().map(|message| message.sequence) != Some(last) {
            return Err(moved_on());
        }
        for message in messages {
            self.take_in(state, message.sequence, self.decode(message.payload)?.1).await?;
        }
        Ok(())
    }

    fn subject(&self) -> Subject<'_> {
        Subject { nats: &self.nats, stream: &self.nats.journal, name: &self.subject }
    }

    fn damage(&self, cause: &str) -> StoreError {
        StoreError::Damaged { location: self.nats.place.clone(), cause: format!("the world {:?}: {cause}", self.world) }
    }

    fn decode(&self, bytes: Bytes) -> Result<(u64, Entry), StoreError> {
        match bytes.first() {
            Some(&found) if found > FORMAT => {
                Err(StoreError::Newer { location: self.nats.place.clone(), found: found.into() })
            }
            _ => Entry::decode(bytes).ok_or_else(|| self.damage("a message cannot be read")),
        }
    }

    async fn take_in(&self, state: &mut State, sequence: u64, entry: Entry) -> Result<(), StoreError> {
        let Entry::Spilled(blob) = entry else { return self.apply(state, sequence, entry, None) };
        let base = self.blobs.get(blob).await?.ok_or_else(|| self.damage("its base is missing"))?;
        self.apply(state, sequence, self.decode(base)?.1, Some(blob))
    }

    fn apply(&self, state: &mut State, sequence: u64, entry: Entry, spilled: Option<u64>) -> Result<(), StoreError> {
        match entry {
            Entry::Claim => state.spent += 1,
            Entry::Note(note) => (state.ledger.note, state.spent) = (Some(note), state.spent + 1),
            Entry::Segment(position, body) if position == state.ledger.end() => {
                if let Body::Blob(blob) = body {
                    state.blobs.insert(blob);
                }
                state.ledger.segments.push(body);
                state.ledger.note = None;
            }
            Entry::Base(ledger, litter) => {
                state.blobs.extend(ledger.blobs().into_iter().chain(litter).chain(spilled));
                (state.ledger, state.spent, state.spilled) = (ledger, 0, spilled);
            }
            Entry::Segment(..) | Entry::Spilled(_) => return Err(self.damage("a segment is missing")),
        }
        state.last = sequence;
        Ok(())
    }

    /// If this fails, the message may have been stored all the same. Then none follows it before the next claim.
    async fn commit(&self, state: &mut State, entry: Entry) -> Result<(), StoreError> {
        if self.retired.load(Relaxed) {
            return Err(StoreError::Fenced);
        }
        let (mut payload, mut spilled) = (entry.encode(self.epoch), None);
        if payload.len() > NATS_PAYLOAD {
            let blob = self.blobs.put(&payload).await?;
            state.blobs.insert(blob);
            (payload, spilled) = (Entry::Spilled(blob).encode(self.epoch), Some(blob));
        }
        let mut message = PublishMessage::build().payload(payload).expected_last_subject_sequence(state.last);
        if matches!(entry, Entry::Base(..)) {
            message = message.header("Nats-Rollup", "sub");
        }
        let sent = async { self.nats.jetstream.send_publish(self.subject.clone(), message).await?.await };
        let sequence = self.nats.ask(sent).await?.sequence;
        self.apply(state, sequence, entry, spilled)
    }

    async fn rebase(&self, state: &mut State, ledger: Ledger) -> Result<(), StoreError> {
        let litter = state.blobs.difference(&ledger.blobs()).copied().collect();
        self.commit(state, Entry::Base(ledger, litter)).await?;
        self.tidy(state);
        Ok(())
    }

    /// Only after a commit: until then, a message that names one of these blobs may still be on its way.
    fn tidy(&self, state: &mut State) {
        let needed = state.ledger.blobs().into_iter().chain(state.spilled).collect();
        let litter = &std::mem::replace(&mut state.blobs, needed) - &state.blobs;
        for blob in litter {
            let blobs = self.blobs.clone();
            tokio::spawn(async move {
                if let Err(error) = blobs.delete(blob).await {
                    tracing::debug!("a needless blob stays in the object store: {error}");
                }
            });
        }
    }

    async fn body(&self, bytes: Bytes) -> Result<Body, Away> {
        if bytes.len() <= INLINE_BYTES { Ok(Body::Inline(bytes)) } else { self.blobs.put(&bytes).await.map(Body::Blob) }
    }

    /// Locks the state, and has it remember the body's blob whatever becomes of the commit.
    async fn state_with(&self, body: &Body) -> tokio::sync::MutexGuard<'_, State> {
        let mut state = self.state.lock().await;
        if let Body::Blob(blob) = body {
            state.blobs.insert(*blob);
        }
        state
    }
}

fn moved_on() -> StoreError {
    StoreError::Unavailable("the journal is not where it was".into())
}

impl StoreWriter for JetLog {
    fn append(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let body = self.body(segment).await?;
            let mut state = self.state_with(&body).await;
            if position != state.ledger.end() {
                return Err(moved_on());
            }
            let is_sent = self.nats.is_connected();
            self.commit(&mut state, Entry::Segment(position, body)).await.map_err(|error| match error {
                StoreError::Unavailable(cause) if is_sent => {
                    StoreError::Unavailable(format!("{cause}, though a write that was under way may still arrive"))
                }
                other => other,
            })
        })
    }

    fn put_progress(&self, _: Position, note: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            if state.spent < SPENT_NOTES || state.spent < SPENT_NOTES + state.ledger.inline_bytes() / BYTES_A_NOTE {
                return self.commit(state, Entry::Note(note)).await;
            }
            let ledger = Ledger { note: Some(note), ..state.ledger.clone() };
            self.rebase(state, ledger).await
        })
    }

    fn put_snapshot(&self, point: SnapshotInfo, snapshot: Bytes) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let body = self.body(snapshot).await?;
            let state = &mut *self.state_with(&body).await;
            let rest = state.ledger.since(point.position);
            if rest.start != point.position {
                return Err(moved_on());
            }
            self.rebase(state, Ledger { snapshot: Some((point, body)), ..rest }).await
        })
    }

    fn drop_before(&self, position: Position) -> StoreFuture<'_, ()> {
        Box::pin(async move {
            let state = &mut *self.state.lock().await;
            let rest = state.ledger.since(position);
            if rest.is_empty() {
                self.rebase(state, Ledger::default()).await?;
                self.retire();
                self.nats.ask(self.nats.journal.delete_message(state.last)).await?;
            } else if rest != state.ledger {
                self.rebase(state, rest).await?;
            }
            Ok(())
        })
    }

    fn probe(&self) -> StoreFuture<'_, Position> {
        self.claim().boxed()
    }
}
