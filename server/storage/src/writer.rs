//! The one thread that writes the database. Requests that arrive while it waits for the disk share its next transaction
//! (group commit). A long write is split into steps, between which the writes of other worlds are served.

use std::{
    fs::File,
    io,
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
    thread::{self, JoinHandle},
    time::Instant,
};

use rusqlite::{Connection, TransactionBehavior};
use spritecast_engine::spec::Name;
use spritecast_runtime::{
    limits::{GROUP_BYTES, STORE_RETRY},
    lock,
    store::{Position, StoreError},
};

use crate::{
    claims::{Claims, FencingToken},
    connection::{open_read_only, open_read_write},
    error::store_error,
    request::{Kind, Operation, Request},
    space::{Pruner, probe_free_space},
    tables::WorldRows,
};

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
        let (request, result) = Request::new(token.clone(), operation);
        match &*lock(&self.running) {
            Some((requests, _)) => drop(requests.send(request)),
            None => drop(request),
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
    /// Serves requests, with a step of pruning after each round, until the queue is closed and pruning is done.
    fn run(mut self, queue: &mpsc::Receiver<Request>) {
        let (mut waiting, mut is_pruning) = (Vec::new(), false);
        loop {
            if waiting.is_empty() && !is_pruning {
                let Ok(request) = queue.recv() else { return };
                waiting.push(request);
            }
            waiting.extend(queue.try_iter());
            waiting = self.serve_round(waiting);
            // Pruning fails when the disk is full, and is then tried again after the next commit.
            is_pruning = self.db.as_mut().is_some_and(|db| self.pruner.step(db).unwrap_or(false));
        }
    }

    /// Serves the short requests in order, until their writes reach [`GROUP_BYTES`], and then takes one step of the long
    /// request that has waited longest. Returns the requests that are left, in their order.
    fn serve_round(&mut self, requests: Vec<Request>) -> Vec<Request> {
        let (mut group, mut bytes, mut left, mut long) = (Vec::new(), 0, Vec::new(), Vec::new());
        for request in requests {
            if !self.claims.is_current(&request.token) {
                request.reply.send(Err(StoreError::Fenced)).ok();
                continue;
            }
            match request.kind() {
                _ if bytes >= GROUP_BYTES || left.iter().any(|earlier| request.must_follow(earlier)) => {
                    left.push(request)
                }
                Kind::Long => {
                    long.push(left.len());
                    left.push(request);
                }
                Kind::Short(size) => {
                    bytes += size;
                    group.push(request);
                }
                Kind::Query => {
                    self.commit(std::mem::take(&mut group));
                    let probed = if matches!(request.operation, Operation::Probe) { self.probe() } else { Ok(()) };
                    request.reply.send(probed.and_then(|()| self.journal_end(request.token.world()))).ok();
                }
            }
        }
        self.commit(group);
        if let Some(index) = long.into_iter().min_by_key(|&index| left[index].waits_since) {
            match self.write(&mut left[index..=index]) {
                Ok(false) => left[index].waits_since = Instant::now(),
                Ok(true) => self.reply(left.remove(index), Ok(())),
                Err(error) => {
                    self.clear_incomplete(&left[index]).ok();
                    self.reply(left.remove(index), Err(error));
                }
            }
        }
        left
    }

    /// Writes a group of short requests in one transaction, and replies to each.
    fn commit(&mut self, mut group: Vec<Request>) {
        if group.is_empty() {
            return;
        }
        let outcome = self.write(&mut group).map(drop);
        // Each is retried alone, so that one world's write does not stall others whose writes still fit.
        let is_retried = outcome.is_err() && group.len() > 1;
        for request in group {
            if is_retried { self.commit(vec![request]) } else { self.reply(request, outcome.clone()) }
        }
    }

    fn reply(&mut self, request: Request, outcome: Result<(), StoreError>) {
        if request.is_snapshot() {
            self.pruner.on_snapshot();
        }
        request.reply.send(outcome.map(|()| 0)).ok();
    }

    /// Takes one step of each request in one transaction, and returns whether all are done.
    fn write(&mut self, requests: &mut [Request]) -> Result<bool, StoreError> {
        let written = self.connection().and_then(|db| {
            let (transaction, mut are_done) = (db.transaction_with_behavior(TransactionBehavior::Immediate)?, true);
            for request in requests {
                are_done &= request.step(WorldRows::find_or_insert(&transaction, request.token.world())?)?;
            }
            transaction.commit().map(|()| are_done)
        });
        written.map_err(|error| store_error(&self.file, &error))
    }

    /// Frees the space that the parts of a failed write take.
    fn clear_incomplete(&mut self, failed: &Request) -> rusqlite::Result<()> {
        if let Operation::Put(body, _) = failed.operation
            && let Some(rows) = WorldRows::find(self.connection()?, failed.token.world())?
        {
            rows.clear_incomplete(body)?;
        }
        Ok(())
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

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use spritecast_runtime::store::{SnapshotInfo, StoreReader};
    use tempfile::TempDir;
    use tokio::sync::oneshot::Receiver;

    use super::*;
    use crate::{
        folder::lock_and_prepare,
        reader::{WorldReader, list_worlds},
        tables::{Body, PART_BYTES},
    };

    /// A writer whose rounds the test runs itself.
    struct Fixture {
        writer: WriterThread,
        tokens: [FencingToken; 2],
        waiting: Vec<Request>,
        _folder: TempDir,
    }

    const BUSY: usize = 0;
    const CALM: usize = 1;

    impl Fixture {
        fn new() -> Self {
            let (folder, claims) = (TempDir::new().unwrap(), Arc::<Claims>::default());
            let (file, _) = lock_and_prepare(folder.path()).unwrap();
            let tokens = ["busy", "calm"].map(|world| claims.claim(&world.parse().unwrap()));
            let writer = WriterThread { file, db: None, claims, last_probe: None, pruner: Pruner::new(usize::MAX) };
            Self { writer, tokens, waiting: Vec::new(), _folder: folder }
        }

        fn send(&mut self, world: usize, operation: Operation) -> Receiver<Result<Position, StoreError>> {
            let (request, result) = Request::new(self.tokens[world].clone(), operation);
            self.waiting.push(request);
            result
        }

        fn round(&mut self) {
            self.waiting = self.writer.serve_round(std::mem::take(&mut self.waiting));
        }

        fn finish(&mut self) {
            while !self.waiting.is_empty() {
                self.round();
            }
        }

        fn reader(&self) -> WorldReader {
            WorldReader::new(&self.writer.file, self.tokens[BUSY].world())
        }
    }

    fn parts(count: usize) -> Bytes {
        Bytes::from((0..count).map(|part| vec![part as u8; PART_BYTES]).collect::<Vec<_>>().concat()).slice(1..)
    }

    fn segment(position: Position, bytes: &Bytes) -> Operation {
        Operation::Put(Body::Segment(position), bytes.clone())
    }

    fn snapshot(position: Position, bytes: &Bytes) -> Operation {
        Operation::Put(Body::Snapshot(SnapshotInfo { position, tick: 0, starts_generation: false }), bytes.clone())
    }

    #[test]
    fn another_worlds_write_passes_a_long_one_which_shows_only_when_it_is_whole() {
        let (mut store, long) = (Fixture::new(), parts(3));
        let mut busy = store.send(BUSY, segment(0, &long));
        let mut end = store.send(BUSY, Operation::FindEnd);
        for position in 0..2 {
            let mut calm = store.send(CALM, segment(position, &"short".into()));
            store.round();
            assert_eq!((calm.try_recv(), busy.try_recv().ok(), end.try_recv().ok()), (Ok(Ok(0)), None, None));
            assert_eq!((store.reader().index().unwrap().end, store.reader().segments(0).unwrap().len()), (0, 0));
        }
        store.finish();
        assert_eq!((busy.try_recv(), end.try_recv()), (Ok(Ok(0)), Ok(Ok(1))));
        assert!(store.reader().segments(0).unwrap() == [long]);
    }

    #[test]
    fn what_a_crash_leaves_of_a_long_write_is_ignored_and_replaced() {
        let (mut store, long, short) = (Fixture::new(), parts(3), Bytes::from("short"));
        store.send(BUSY, segment(0, &short));
        for cut_off in [snapshot(1, &long), segment(1, &long)] {
            store.send(BUSY, cut_off);
            store.round();
            store.waiting.clear();
        }
        let index = store.reader().index().unwrap();
        assert_eq!((index.end, index.snapshots.len(), store.reader().snapshot(1).unwrap()), (1, 0, None));
        assert!(!store.writer.db.as_ref().is_some_and(|db| crate::tables::drop_oldest_history(db).unwrap()));

        store.send(BUSY, segment(1, &short));
        store.send(BUSY, snapshot(1, &parts(2)));
        store.finish();
        assert!(store.reader().segments(0).unwrap() == [short.clone(), short]);
        assert!(store.reader().snapshot(1).unwrap() == Some(parts(2)));

        store.send(BUSY, Operation::DropBefore(2));
        store.finish();
        assert_eq!(list_worlds(&store.writer.file).unwrap(), []);
    }
}
