//! The database's schema, and the SQL statements that read and write worlds.

use bytes::Bytes;
use rusqlite::{Connection, OptionalExtension, Result, params};
use spritecast_runtime::store::{JournalIndex, Position, SnapshotInfo};

/// Longer segments and snapshots are split into rows of this size, each of which is committed by itself. Part 0 comes
/// last, and the others count only once it is there.
pub(crate) const PART_BYTES: usize = 1 << 20;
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

/// What is stored in parts.
#[derive(Clone, Copy)]
pub(crate) enum Body {
    Segment(Position),
    Snapshot(SnapshotInfo),
}

impl Body {
    fn place(self) -> (&'static str, Position) {
        match self {
            Self::Segment(position) => ("journal", position),
            Self::Snapshot(info) => ("snapshots", info.position),
        }
    }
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
        let sql = "SELECT max(
            coalesce((SELECT position + 1 FROM journal WHERE world = ?1 AND part = 0 ORDER BY position DESC LIMIT 1), 0),
            coalesce((SELECT position FROM snapshots WHERE world = ?1 AND part = 0 ORDER BY position DESC LIMIT 1), 0))";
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
        let sql = "SELECT position, body, part FROM snapshots WHERE world = ?1 AND position = ?2 ORDER BY part";
        Ok(self.read_joined(sql, position)?.pop())
    }

    pub fn segments(self, from: Position) -> Result<Vec<Bytes>> {
        self.read_joined(
            "SELECT position, body, part FROM journal WHERE world = ?1 AND position >= ?2 ORDER BY position, part",
            from,
        )
    }

    /// Runs a query for positions and parts, and joins the parts of each position. Stops at a gap in the positions, at
    /// one without part 0, or after [`READ_BYTES`].
    fn read_joined(self, sql: &str, from: Position) -> Result<Vec<Bytes>> {
        let mut select = self.db.prepare_cached(sql)?;
        let mut rows = select.query(params![self.world, from])?;
        let (mut bodies, mut bytes) = (Vec::<Vec<u8>>::new(), 0);
        while let Some(row) = rows.next()? {
            let (position, next): (Position, _) = (row.get(0)?, from + bodies.len() as u64);
            let (part, number): (_, u64) = (row.get_ref(1)?.as_blob()?, row.get(2)?);
            match bodies.last_mut() {
                Some(body) if position + 1 == next => body.extend_from_slice(part),
                _ if position == next && number == 0 && bytes < READ_BYTES => bodies.push(part.to_vec()),
                _ => break,
            }
            bytes += part.len();
        }
        Ok(bodies.into_iter().map(Bytes::from).collect())
    }

    /// Adds a segment, or adds or replaces a snapshot.
    pub fn put(self, body: Body, bytes: &[u8]) -> Result<()> {
        // A whole segment keeps its part 0, so that writing it again fails.
        self.delete_parts(body, usize::from(matches!(body, Body::Segment(_))))?;
        bytes.chunks(PART_BYTES).enumerate().try_for_each(|(part, bytes)| self.put_part(body, part, bytes))
    }

    pub fn put_part(self, body: Body, part: usize, bytes: &[u8]) -> Result<()> {
        let inserted = match body {
            Body::Segment(position) => {
                let mut insert = self.db.prepare_cached("INSERT INTO journal VALUES (?1, ?2, ?3, ?4)")?;
                insert.execute(params![self.world, position, part, bytes])
            }
            Body::Snapshot(SnapshotInfo { position, tick, starts_generation }) => {
                let mut insert =
                    self.db.prepare_cached("INSERT INTO snapshots VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)")?;
                insert.execute(params![self.world, position, part, tick, starts_generation, bytes])
            }
        };
        inserted.map(drop)
    }

    /// Deletes what a write that was cut off has left in the place of `body`. Returns false if something whole is there.
    pub fn clear_incomplete(self, body: Body) -> Result<bool> {
        let (table, position) = body.place();
        let sql = format!("SELECT 1 FROM {table} WHERE world = ?1 AND position = ?2 AND part = 0");
        if self.db.prepare_cached(&sql)?.exists(params![self.world, position])? {
            return Ok(false);
        }
        self.delete_parts(body, 0).map(|()| true)
    }

    fn delete_parts(self, body: Body, first: usize) -> Result<()> {
        let (table, position) = body.place();
        let sql = format!("DELETE FROM {table} WHERE world = ?1 AND position = ?2 AND part >= ?3");
        self.db.prepare_cached(&sql)?.execute(params![self.world, position, first]).map(drop)
    }

    pub fn put_progress(self, position: Position, progress: &[u8]) -> Result<()> {
        let mut update = self.db.prepare_cached("UPDATE worlds SET note_position = ?2, note = ?3 WHERE id = ?1")?;
        update.execute(params![self.world, position, progress]).map(drop)
    }

    /// Drops the oldest history up to the next snapshot, but at most up to `position`. Returns whether that was reached.
    pub fn drop_towards(self, position: Position) -> Result<bool> {
        let sql = "SELECT position FROM snapshots WHERE world = ?1 AND part = 0 AND position < ?2
                   AND position > (SELECT min(position) FROM journal WHERE world = ?1) ORDER BY position LIMIT 1";
        let next =
            self.db.prepare_cached(sql)?.query_one(params![self.world, position], |row| row.get(0)).optional()?;
        self.drop_before(next.unwrap_or(position)).map(|()| next.is_none())
    }

    fn drop_before(self, position: Position) -> Result<()> {
        self.db.execute("DELETE FROM journal WHERE world = ?1 AND position < ?2", params![self.world, position])?;
        self.db.execute("DELETE FROM snapshots WHERE world = ?1 AND position < ?2", params![self.world, position])?;
        if self.end()? == 0 {
            self.db.execute("DELETE FROM journal WHERE world = ?1", [self.world])?;
            self.db.execute("DELETE FROM snapshots WHERE world = ?1", [self.world])?;
            self.db.execute("DELETE FROM worlds WHERE id = ?1", [self.world])?;
        }
        Ok(())
    }
}

/// Finds the oldest snapshot of any world that still has segments before it, and drops the history before that
/// snapshot. Returns whether there was such a snapshot.
pub(crate) fn drop_oldest_history(db: &Connection) -> Result<bool> {
    let sql = "SELECT world, position FROM snapshots AS this
               WHERE part = 0 AND EXISTS (SELECT 1 FROM journal WHERE world = this.world AND position < this.position)
               ORDER BY id LIMIT 1";
    let Some((world, position)) = db.query_one(sql, [], |row| row.try_into()).optional()? else { return Ok(false) };
    WorldRows { db, world }.drop_before(position).map(|()| true)
}
