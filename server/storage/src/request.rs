//! What the writer thread is asked to do, and how each request is split into steps that are short.

use std::time::{Duration, Instant};

use bytes::Bytes;
use spritecast_runtime::store::{Position, StoreError};
use tokio::sync::oneshot;

use crate::{
    claims::FencingToken,
    tables::{Body, PART_BYTES, WorldRows},
};

/// A step that drops history goes on to the next snapshot until it has taken this long.
const DROP_TIME: Duration = Duration::from_millis(5);

/// What the writer thread is asked to do for one world.
pub(crate) enum Operation {
    /// Find where the journal ends.
    FindEnd,
    /// Check that the disk has room, and then find where the journal ends.
    Probe,
    Put(Body, Bytes),
    PutProgress(Position, Bytes),
    DropBefore(Position),
}

/// How the writer thread serves a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Outside a transaction.
    Query,
    /// In one step that writes so many bytes, in the same transaction as others.
    Short(usize),
    /// In any number of steps, each in a transaction of its own.
    Long,
}

pub(crate) struct Request {
    pub token: FencingToken,
    pub operation: Operation,
    pub reply: oneshot::Sender<Result<Position, StoreError>>,
    /// When the request was made, or had its last step.
    pub waits_since: Instant,
    /// For a body that is being written part by part, how many parts are left.
    parts_left: Option<usize>,
}

impl Request {
    pub fn new(token: FencingToken, operation: Operation) -> (Self, oneshot::Receiver<Result<Position, StoreError>>) {
        let (reply, result) = oneshot::channel();
        (Self { token, operation, reply, waits_since: Instant::now(), parts_left: None }, result)
    }

    pub fn kind(&self) -> Kind {
        match &self.operation {
            Operation::FindEnd | Operation::Probe => Kind::Query,
            Operation::Put(_, bytes) if bytes.len() > PART_BYTES => Kind::Long,
            Operation::Put(_, bytes) | Operation::PutProgress(_, bytes) => Kind::Short(bytes.len()),
            Operation::DropBefore(_) => Kind::Long,
        }
    }

    pub fn is_snapshot(&self) -> bool {
        matches!(self.operation, Operation::Put(Body::Snapshot(_), _))
    }

    /// Whether this has to wait until an earlier request is done. A world's journal goes on beside its snapshot.
    pub fn must_follow(&self, earlier: &Self) -> bool {
        let is_journal = matches!(self.operation, Operation::Put(Body::Segment(_), _) | Operation::PutProgress(..));
        self.token.world() == earlier.token.world() && !(is_journal && earlier.is_snapshot())
    }

    /// Takes the next step, and returns whether it was the last.
    pub fn step(&mut self, rows: WorldRows<'_>) -> rusqlite::Result<bool> {
        match self.operation {
            Operation::Put(body, ref bytes) => {
                // What replaces a whole body has to do so in one transaction.
                if self.parts_left.is_none() && (bytes.len() <= PART_BYTES || !rows.clear_incomplete(body)?) {
                    return rows.put(body, bytes).map(|()| true);
                }
                let part = self.parts_left.unwrap_or(bytes.len().div_ceil(PART_BYTES)) - 1;
                rows.put_part(body, part, &bytes[part * PART_BYTES..bytes.len().min((part + 1) * PART_BYTES)])?;
                self.parts_left = Some(part);
                Ok(part == 0)
            }
            Operation::PutProgress(position, ref progress) => rows.put_progress(position, progress).map(|()| true),
            Operation::DropBefore(position) => {
                let start = Instant::now();
                while !rows.drop_towards(position)? {
                    if start.elapsed() > DROP_TIME {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Operation::FindEnd | Operation::Probe => Ok(true),
        }
    }
}
