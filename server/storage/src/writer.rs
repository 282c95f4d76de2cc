//! The one thread that writes the file. What comes in while it waits for the disk goes into its next commit.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
    thread::{self, JoinHandle},
    time::Instant,
};

use bytes::Bytes;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use spritecast_engine::spec::Name;
use tokio::sync::oneshot;

use super::{
    failure, reader,
    tables::{self, Rows},
};
use spritecast_runtime::{
    limits::{GROUP_BYTES, STORE_RETRY},
    lock,
    store::{Position, SnapshotInfo, StoreError},
};

/// The bytes that have to fit on a disk that was full, before the worlds go on.
const DISK_ROOM: usize = 512 << 10;

/// The write-ahead log is cut back to this size after a large commit.
const LOG_BYTES: usize = 4 << 20;
/// Free pages that are given back to the file system between two commits.
const VACUUM_PAGES: u64 = 1024;

pub(crate) enum Job {
    Claim,
    Probe,
    Append(Position, Bytes),
    Note(Position, Bytes),
    Snapshot(SnapshotInfo, Bytes),
    DropBefore(Position),
}

/// The right to write one world, until it is claimed again.
#[derive(Clone)]
pub(crate) struct Claim {
    world: Name,
    number: u64,
}

#[derive(Default)]
struct Claims {
    newest: HashMap<Name, u64>,
    count: u64,
}

struct Request {
    claim: Claim,
    job: Job,
    reply: oneshot::Sender<Result<Position, StoreError>>,
}

impl Request {
    /// The bytes that it writes, or `None` if it does not go into a commit.
    fn size(&self) -> Option<usize> {
        match &self.job {
            Job::Claim | Job::Probe => None,
            Job::Append(_, bytes) | Job::Note(_, bytes) | Job::Snapshot(_, bytes) => Some(bytes.len()),
            Job::DropBefore(_) => Some(0),
        }
    }
}

pub(crate) struct Writer {
    claims: Arc<Mutex<Claims>>,
    /// A world has two requests under way at most, unless the disk hangs: then one more each half minute.
    running: Mutex<Option<(mpsc::Sender<Request>, JoinHandle<()>)>>,
}

impl Writer {
    pub fn start(file: PathBuf, history: usize, folder_lock: File) -> io::Result<Self> {
        let ((requests, queue), claims) = (mpsc::channel(), Arc::default());
        let pen = Pen { file, history, db: None, claims: Arc::clone(&claims), room: None, nothing_to_drop: false };
        let thread = thread::Builder::new().name("storage".into()).spawn(move || {
            pen.work(&queue);
            drop(folder_lock);
        })?;
        Ok(Self { claims, running: Mutex::new(Some((requests, thread))) })
    }

    pub fn claim(&self, world: &Name) -> Claim {
        let mut claims = lock(&self.claims);
        claims.count += 1;
        let number = claims.count;
        claims.newest.insert(world.clone(), number);
        Claim { world: world.clone(), number }
    }

    pub fn release(&self, claim: &Claim) {
        let mut claims = lock(&self.claims);
        if claims.newest.get(&claim.world) == Some(&claim.number) {
            claims.newest.remove(&claim.world);
        }
    }

    /// A claim and a probe answer where the journal ends.
    pub async fn ask(&self, claim: &Claim, job: Job) -> Result<Position, StoreError> {
        let (reply, answer) = oneshot::channel();
        if let Some((requests, _)) = &*lock(&self.running) {
            requests.send(Request { claim: claim.clone(), job, reply }).ok();
        }
        answer.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the writer has stopped".into())))
    }

    /// Closing the file moves the log into it, so that a stopped server's folder has all in one file.
    pub fn close(&self) {
        let running = lock(&self.running).take();
        if let Some((requests, thread)) = running {
            drop(requests);
            thread.join().ok();
        }
    }
}

struct Pen {
    file: PathBuf,
    history: usize,
    /// It is opened for the first write.
    db: Option<Connection>,
    claims: Arc<Mutex<Claims>>,
    /// What the last look for room found. All stalled worlds share it.
    room: Option<(Instant, Result<(), StoreError>)>,
    /// Only a new snapshot can change that.
    nothing_to_drop: bool,
}

impl Pen {
    fn work(mut self, queue: &mpsc::Receiver<Request>) {
        let mut untidy = false;
        loop {
            let first = if untidy { queue.try_recv().ok() } else { queue.recv().ok() };
            if first.is_none() && !untidy {
                return;
            }
            let (mut group, mut bytes) = (Vec::new(), 0);
            for request in first.into_iter().chain(queue.try_iter()) {
                match request.size() {
                    _ if lock(&self.claims).newest.get(&request.claim.world) != Some(&request.claim.number) => {
                        request.reply.send(Err(StoreError::Fenced)).ok();
                    }
                    Some(size) => {
                        bytes += size;
                        group.push(request);
                    }
                    None => {
                        self.commit(std::mem::take(&mut group));
                        request.reply.send(self.look(&request.claim, &request.job)).ok();
                    }
                }
                if bytes >= GROUP_BYTES {
                    break;
                }
            }
            self.commit(group);
            // Pruning fails when the disk is full, and is then tried again after the next commit.
            untidy = self.tidy().unwrap_or(false);
        }
    }

    fn commit(&mut self, group: Vec<Request>) {
        if group.is_empty() {
            return;
        }
        let outcome = self.write(&group).map(|()| 0).map_err(|error| failure(&self.file, &error));
        if outcome.is_err() && group.len() > 1 {
            // One world's large write must not stall the others while theirs still fit.
            return group.into_iter().for_each(|request| self.commit(vec![request]));
        }
        for request in group {
            self.nothing_to_drop &= !matches!(request.job, Job::Snapshot(..));
            request.reply.send(outcome.clone()).ok();
        }
    }

    fn write(&mut self, group: &[Request]) -> rusqlite::Result<()> {
        let db = self.connection()?.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Request { claim, job, .. } in group {
            let rows = Rows::find_or_add(&db, &claim.world)?;
            match job {
                Job::Append(position, segment) => rows.append(*position, segment)?,
                Job::Note(position, note) => rows.note(*position, note)?,
                Job::Snapshot(point, snapshot) => rows.put_snapshot(*point, snapshot)?,
                Job::DropBefore(position) => rows.drop_before(*position)?,
                Job::Claim | Job::Probe => {}
            }
        }
        db.commit()
    }

    fn connection(&mut self) -> rusqlite::Result<&mut Connection> {
        let db = match self.db.take() {
            Some(db) => db,
            None => {
                let path = std::path::absolute(&self.file).unwrap_or_else(|_| self.file.clone());
                let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
                let db = Connection::open_with_flags(path, flags)?;
                db.execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                     PRAGMA journal_size_limit = {LOG_BYTES}; PRAGMA temp_store = MEMORY;"
                ))?;
                db
            }
        };
        Ok(self.db.insert(db))
    }

    fn look(&mut self, claim: &Claim, job: &Job) -> Result<Position, StoreError> {
        if matches!(job, Job::Probe) {
            let recent = self.room.take().filter(|(time, _)| time.elapsed() < STORE_RETRY / 2);
            let room = recent.unwrap_or_else(|| {
                let found = self.try_room().map_err(|error| failure(&self.file, &error));
                (Instant::now(), found)
            });
            self.room.insert(room).1.clone()?;
        }
        let end = |db: &Connection| Rows::find(db, &claim.world)?.map_or(Ok(0), Rows::end);
        match &self.db {
            Some(db) => end(db),
            None => end(&reader::connect(&self.file)?),
        }
        .map_err(|error| failure(&self.file, &error))
    }

    /// Room for one small write would have a world start and stall over and over.
    fn try_room(&mut self) -> rusqlite::Result<()> {
        let db = self.connection()?;
        let checkpoint = || db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
        checkpoint()?;
        db.execute("DELETE FROM ballast", [])?;
        db.execute("INSERT INTO ballast VALUES (zeroblob(?1))", [DISK_ROOM])?;
        checkpoint()?;
        db.execute("DELETE FROM ballast", []).map(drop)
    }

    /// Takes one short step toward a file within the limit on history, and says whether it found one to take.
    fn tidy(&mut self) -> rusqlite::Result<bool> {
        let Some(db) = &mut self.db else { return Ok(false) };
        let sql = "SELECT page_count, freelist_count, page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let (pages, free, page_bytes): (u64, u64, u64) = db.prepare_cached(sql)?.query_one([], |row| row.try_into())?;
        let most = self.history as u64 / page_bytes;
        if pages - free > most && !self.nothing_to_drop {
            let step = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            self.nothing_to_drop = !tables::drop_oldest(&step)?;
            return step.commit().map(|()| true);
        }
        // Free pages are used again, so they go back only if the file is too large or half empty.
        if free == 0 || (pages <= most && free <= (pages / 2).max(VACUUM_PAGES)) {
            return Ok(false);
        }
        db.pragma(None, "incremental_vacuum", VACUUM_PAGES as i64, |_| Ok(()))?;
        Ok(db.pragma_query_value(None, "freelist_count", |row| row.get::<_, u64>(0))? < free)
    }
}
