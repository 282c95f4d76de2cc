//! The database's schema, and the SQL statements that read and write worlds.

use bytes::Bytes;
use rusqlite::{Connection, OptionalExtension, Result, params};
use spritecast_runtime::store::{JournalIndex, Position, SnapshotInfo};

/// Longer segments and snapshots are split into rows of this size. SQLite limits a value to a gigabyte, and copies it
/// several times on its way to the disk.
const PART_BYTES: usize = 4 << 20;
/// A read of segments stops at the first segment boundary after this many bytes.
const READ_BYTES: usize = 4 << 20;

/// A snapshot's `id` orders it in time, across all worlds. The `note` of a world is its progress record, and `ballast`
/// is written only to probe for free space.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE worlds (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, note_position INTEGER, note BLOB) STRICT;
    CREATE TABLE journal (
        world INTEGER NOT NULL, position INTEGER NOT NULL, part INTEGER NOT NULL, body BLOB NOT NULL,
        UNIQUE (world, position, part)
    ) STRICT;
    CREATE TABLE snapshots (
        id INTEGER PRIMARY KEY, world INTEGER NOT NULL, position INTEGER NOT NULL, part INTEGER NOT NULL,
        tick INTEGER NOT NULL, begins INTEGER NOT NULL, body BLOB NOT NULL,
        UNIQUE (world, position, part)
    ) STRICT;
    CREATE TABLE ballast (body BLOB NOT NULL) STRICT;
";

pub(crate) fn world_names(db: &Connection) -> Result<Vec<String>> {
    db.prepare("SELECT name FROM worlds ORDER BY name")?.query_map([], |row| row.get(0))?.collect()
}

/// Access to the rows of one world.
#[derive(Clone, Copy)]
pub(crate) struct WorldRows<'a> {
    db: &'a Connection,
    world: i64,
}

impl<'a> WorldRows<'a> {
    pub fn find(db: &'a Connection, name: &str) -> Result<Option<Self>> {
        let mut select = db.prepare_cached("SELECT id FROM worlds WHERE name = ?1")?;
        select.query_one([name], |row| Ok(Self { db, world: row.get(0)? })).optional()
    }

    pub fn find_or_insert(db: &'a Connection, name: &str) -> Result<Self> {
        match Self::find(db, name)? {
            Some(rows) => Ok(rows),
            None => Ok(Self { db, world: db.prepare_cached("INSERT INTO worlds (name) VALUES (?1)")?.insert([name])? }),
        }
    }

    /// The position of the next segment.
    pub fn end(self) -> Result<Position> {
        let sql = "SELECT max(coalesce((SELECT max(position) + 1 FROM journal WHERE world = ?1), 0),
                              coalesce((SELECT max(position) FROM snapshots WHERE world = ?1), 0))";
        self.db.prepare_cached(sql)?.query_one([self.world], |row| row.get(0))
    }

    pub fn index(self) -> Result<JournalIndex> {
        let end = self.end()?;
        let sql = "SELECT coalesce((SELECT min(position) FROM journal WHERE world = ?1), ?2), note_position, note
                   FROM worlds WHERE id = ?1";
        let (start, position, progress): (_, Option<_>, Option<Vec<u8>>) =
            self.db.query_one(sql, params![self.world, end], |row| row.try_into())?;
        let sql = "SELECT position, tick, begins FROM snapshots WHERE world = ?1 AND part = 0 ORDER BY position";
        let mut select = self.db.prepare(sql)?;
        let snapshots = select.query_map([self.world], |row| {
            Ok(SnapshotInfo { position: row.get(0)?, tick: row.get(1)?, starts_generation: row.get(2)? })
        });
        Ok(JournalIndex {
            start,
            end,
            snapshots: snapshots?.collect::<Result<_>>()?,
            progress: position.zip(progress.map(Bytes::from)),
        })
    }

    pub fn snapshot(self, position: Position) -> Result<Option<Bytes>> {
        let sql = "SELECT position, body FROM snapshots WHERE world = ?1 AND position = ?2 ORDER BY part";
        Ok(self.read_joined(sql, position)?.pop())
    }

    pub fn segments(self, from: Position) -> Result<Vec<Bytes>> {
        self.read_joined(
            "SELECT position, body FROM journal WHERE world = ?1 AND position >= ?2 ORDER BY position, part",
            from,
        )
    }

    /// Runs a query for positions and parts, and joins the parts of each position. Stops at a gap in the positions, or
    /// after [`READ_BYTES`].
    fn read_joined(self, sql: &str, from: Position) -> Result<Vec<Bytes>> {
        let mut select = self.db.prepare_cached(sql)?;
        let mut rows = select.query(params![self.world, from])?;
        let (mut bodies, mut bytes) = (Vec::<Vec<u8>>::new(), 0);
        while let Some(row) = rows.next()? {
            let (position, next): (Position, _) = (row.get(0)?, from + bodies.len() as u64);
            let part = row.get_ref(1)?.as_blob()?;
            match bodies.last_mut() {
                Some(body) if position + 1 == next => body.extend_from_slice(part),
                _ if position == next && bytes < READ_BYTES => bodies.push(part.to_vec()),
                _ => break,
            }
            bytes += part.len();
        }
        Ok(bodies.into_iter().map(Bytes::from).collect())
    }

    pub fn append(self, position: Position, segment: &[u8]) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT INTO journal VALUES (?1, ?2, ?3, ?4)")?;
        let mut parts = segment.chunks(PART_BYTES).enumerate();
        parts.try_for_each(|(part, body)| insert.execute(params![self.world, position, part, body]).map(drop))
    }

    pub fn put_progress(self, position: Position, progress: &[u8]) -> Result<()> {
        let mut update = self.db.prepare_cached("UPDATE worlds SET note_position = ?2, note = ?3 WHERE id = ?1")?;
        update.execute(params![self.world, position, progress]).map(drop)
    }

    pub fn put_snapshot(
        self,
        SnapshotInfo { position, tick, starts_generation }: SnapshotInfo,
        snapshot: &[u8],
    ) -> Result<()> {
        self.db.execute("DELETE FROM snapshots WHERE world = ?1 AND position = ?2", params![self.world, position])?;
        let mut insert = self.db.prepare_cached("INSERT INTO snapshots VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)")?;
        let mut parts = snapshot.chunks(PART_BYTES).enumerate();
        parts.try_for_each(|(part, body)| {
            insert.execute(params![self.world, position, part, tick, starts_generation, body]).map(drop)
        })
    }

    pub fn drop_before(self, position: Position) -> Result<()> {
        self.db.execute("DELETE FROM journal WHERE world = ?1 AND position < ?2", params![self.world, position])?;
        self.db.execute("DELETE FROM snapshots WHERE world = ?1 AND position < ?2", params![self.world, position])?;
        if self.end()? == 0 {
            self.db.execute("DELETE FROM worlds WHERE id = ?1", [self.world])?;
        }
        Ok(())
    }
}

/// Finds the oldest snapshot of any world that still has segments before it, and drops the history before that
/// snapshot. Returns whether there was such a snapshot.
pub(crate) fn drop_oldest_history(db: &Connection) -> Result<bool> {
    let sql = "SELECT world, position FROM snapshots AS this
               WHERE EXISTS (SELECT 1 FROM journal WHERE world = this.world AND position < this.position)
               ORDER BY id LIMIT 1";
    let Some((world, position)) = db.query_one(sql, [], |row| row.try_into()).optional()? else { return Ok(false) };
    WorldRows { db, world }.drop_before(position).map(|()| true)
}
