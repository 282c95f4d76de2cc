//! Manages disk space: keeps the database within its limit on history, and probes whether a full disk has room again.

use rusqlite::{Connection, Result, TransactionBehavior};

use crate::tables;

/// The bytes that have to fit on a disk that was full, before the worlds resume. With room for only one small write, a
/// world would resume and stall over and over.
const PROBE_BYTES: usize = 512 << 10;
/// The most free pages that are returned to the file system between two commits.
const VACUUM_PAGES: u64 = 1024;

/// Succeeds if [`PROBE_BYTES`] can be written to the database.
pub(crate) fn probe_free_space(db: &Connection) -> Result<()> {
    let checkpoint = || db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
    checkpoint()?;
    db.execute("DELETE FROM ballast", [])?;
    db.execute("INSERT INTO ballast VALUES (zeroblob(?1))", [PROBE_BYTES])?;
    checkpoint()?;
    db.execute("DELETE FROM ballast", []).map(drop)
}

/// Drops old history and shrinks the file, in steps that are short enough to run between two commits.
pub(crate) struct Pruner {
    /// The most bytes that the file should hold.
    history_limit: usize,
    /// No history can be dropped until another snapshot is stored.
    nothing_to_drop: bool,
}

impl Pruner {
    pub fn new(history_limit: usize) -> Self {
        Self { history_limit, nothing_to_drop: false }
    }

    pub fn on_snapshot(&mut self) {
        self.nothing_to_drop = false;
    }

    /// Takes one step, and returns whether another may be needed.
    pub fn step(&mut self, db: &mut Connection) -> Result<bool> {
        let sql = "SELECT page_count, freelist_count, page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let (pages, free, page_bytes): (u64, u64, u64) = db.prepare_cached(sql)?.query_one([], |row| row.try_into())?;
        let max_pages = self.history_limit as u64 / page_bytes;
        if pages - free > max_pages && !self.nothing_to_drop {
            let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            self.nothing_to_drop = !tables::drop_oldest_history(&transaction)?;
            return transaction.commit().map(|()| true);
        }
        // SQLite reuses free pages, so they are released only if the file is too large or half empty.
        if free == 0 || (pages <= max_pages && free <= (pages / 2).max(VACUUM_PAGES)) {
            return Ok(false);
        }
        db.pragma(None, "incremental_vacuum", VACUUM_PAGES as i64, |_| Ok(()))?;
        Ok(db.pragma_query_value(None, "freelist_count", |row| row.get::<_, u64>(0))? < free)
    }
}
