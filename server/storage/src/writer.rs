//! The one thread that writes the database. Requests that arrive while it waits for the disk share its next transaction
//! (group commit).

use std::{
    fs::File,
    io,
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
    thread::{self, JoinHandle},
    time::Instant,
};

use bytes::Bytes;
use rusqlite::{Connection, TransactionBehavior};
use spritecast_engine::spec::Name;
use spritecast_runtime::{
    limits::{GROUP_BYTES, STORE_RETRY},
    lock,
    store::{Position, SnapshotInfo, StoreError},
};
use tokio::sync::oneshot;

use crate::{
    claims::{Claims, FencingToken},
    connection::{open_read_only, open_read_write},
    error::store_error,
    space::{Pruner, probe_free_space},
    tables::WorldRows,
};

/// What the writer thread is asked to do for one world.
pub(crate) enum Operation {
    /// Find where the journal ends.
    FindEnd,
    /// Check that the disk has room, and then find where the journal ends.
    Probe,
    Append(Position, Bytes),
    PutProgress(Position, Bytes),
    PutSnapshot(SnapshotInfo, Bytes),
    DropBefore(Position),
}

impl Operation {
    /// The bytes that the operation writes, or `None` if it is not part of a transaction.
    fn write_size(&self) -> Option<usize> {
        match self {
            Self::FindEnd | Self::Probe => None,
            Self::Append(_, bytes) | Self::PutProgress(_, bytes) | Self::PutSnapshot(_, bytes) => Some(bytes.len()),
            Self::DropBefore(_) => Some(0),
        }
    }
}

struct Request {
    token: FencingToken,
    operation: Operation,
    reply: oneshot::Sender<Result<Position, StoreError>>,
}

/// Sends requests to the writer thread.
pub(crate) struct WriterHandle {
    claims: Arc<Claims>,
    /// `None` once closed. The channel needs no bound: a world has at most two requests in flight, plus one for each
    /// request that has timed out on a disk that hangs.
    running: Mutex<Option<(mpsc::Sender<Request>, JoinHandle<()>)>>,
}

impl WriterHandle {
    /// Starts the thread, which holds `folder_lock` until it has closed the database.
    pub fn spawn(file: PathBuf, history_limit: usize, folder_lock: File) -> io::Result<Self> {
        let (requests, queue) = mpsc::channel();
        let claims = Arc::new(Claims::default());
        let pruner = Pruner::new(history_limit);
        let writer = WriterThread { file, db: None, claims: Arc::clone(&claims), last_probe: None, pruner };
        let thread = thread::Builder::new().name("storage".into()).spawn(move || {
            writer.run(&queue);
            drop(folder_lock);
        })?;
        Ok(Self { claims, running: Mutex::new(Some((requests, thread))) })
    }

    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Runs an operation on the writer thread. [`Operation::FindEnd`] and [`Operation::Probe`] return where the journal
    /// ends, and the others return 0.
    pub async fn request(&self, token: &FencingToken, operation: Operation) -> Result<Position, StoreError> {
        let (reply, result) = oneshot::channel();
        if let Some((requests, _)) = &*lock(&self.running) {
            requests.send(Request { token: token.clone(), operation, reply }).ok();
        }
        result.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the writer has stopped".into())))
    }

    /// Waits for the thread to finish and close the database. That checkpoints the write-ahead log, so that a stopped
    /// server's data is all in one file.
    pub fn close(&self) {
        let running = lock(&self.running).take();
        if let Some((requests, thread)) = running {
            drop(requests);
            thread.join().ok();
        }
    }
}

struct WriterThread {
    file: PathBuf,
    /// Opened for the first write, so that a server which fails to start leaves the file unchanged.
    db: Option<Connection>,
    claims: Arc<Claims>,
    /// The time and result of the last probe for free space, which all stalled worlds share.
    last_probe: Option<(Instant, Result<(), StoreError>)>,
    pruner: Pruner,
}

impl WriterThread {
    /// Serves requests, with a step of pruning after each group, until the queue is closed and pruning is done.
    fn run(mut self, queue: &mpsc::Receiver<Request>) {
        let mut is_pruning = false;
        loop {
            let first = if is_pruning { queue.try_recv().ok() } else { queue.recv().ok() };
            if first.is_none() && !is_pruning {
                return;
            }
            self.serve_group(&mut first.into_iter().chain(queue.try_iter()));
            // Pruning fails when the disk is full, and is then tried again after the next commit.
            is_pruning = self.db.as_mut().is_some_and(|db| self.pruner.step(db).unwrap_or(false));
        }
    }

    /// Serves requests in order, until there are no more or their writes reach [`GROUP_BYTES`].
    fn serve_group(&mut self, requests: &mut dyn Iterator<Item = Request>) {
        let (mut group, mut bytes) = (Vec::new(), 0);
        for request in requests {
            if !self.claims.is_current(&request.token) {
                request.reply.send(Err(StoreError::Fenced)).ok();
            } else if let Some(size) = request.operation.write_size() {
                bytes += size;
                group.push(request);
            } else {
                self.commit(std::mem::take(&mut group));
                let probed = if matches!(request.operation, Operation::Probe) { self.probe() } else { Ok(()) };
                request.reply.send(probed.and_then(|()| self.journal_end(request.token.world()))).ok();
            }
            if bytes >= GROUP_BYTES {
                break;
            }
        }
        self.commit(group);
    }

    /// Writes a group of requests in one transaction, and replies to each.
    fn commit(&mut self, group: Vec<Request>) {
        if group.is_empty() {
            return;
        }
        let outcome = self.write(&group).map(|()| 0).map_err(|error| store_error(&self.file, &error));
        if outcome.is_err() && group.len() > 1 {
            // Each is retried alone, so that one world's large write does not stall others whose writes still fit.
            for request in group {
                self.commit(vec![request]);
            }
            return;
        }
        for request in group {
            if matches!(request.operation, Operation::PutSnapshot(..)) {
                self.pruner.on_snapshot();
            }
            request.reply.send(outcome.clone()).ok();
        }
    }

    fn write(&mut self, group: &[Request]) -> rusqlite::Result<()> {
        let transaction = self.connection()?.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Request { token, operation, .. } in group {
            let rows = WorldRows::find_or_insert(&transaction, token.world())?;
            match operation {
                Operation::Append(position, segment) => rows.append(*position, segment)?,
                Operation::PutProgress(position, progress) => rows.put_progress(*position, progress)?,
                Operation::PutSnapshot(info, snapshot) => rows.put_snapshot(*info, snapshot)?,
                Operation::DropBefore(position) => rows.drop_before(*position)?,
                Operation::FindEnd | Operation::Probe => {}
            }
        }
        transaction.commit()
    }

    fn connection(&mut self) -> rusqlite::Result<&mut Connection> {
        let db = match self.db.take() {
            Some(db) => db,
            None => open_read_write(&self.file)?,
        };
        Ok(self.db.insert(db))
    }

    /// Probes for free space, or repeats the result of a recent probe.
    fn probe(&mut self) -> Result<(), StoreError> {
        if let Some((time, result)) = &self.last_probe
            && time.elapsed() < STORE_RETRY / 2
        {
            return result.clone();
        }
        let result = self.connection().and_then(|db| probe_free_space(db));
        let result = result.map_err(|error| store_error(&self.file, &error));
        self.last_probe = Some((Instant::now(), result.clone()));
        result
    }

    fn journal_end(&self, world: &Name) -> Result<Position, StoreError> {
        let find_end = |db: &Connection| WorldRows::find(db, world)?.map_or(Ok(0), WorldRows::end);
        let end = match &self.db {
            Some(db) => find_end(db),
            None => find_end(&open_read_only(&self.file)?),
        };
        end.map_err(|error| store_error(&self.file, &error))
    }
}
