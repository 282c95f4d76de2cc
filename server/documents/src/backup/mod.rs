//! The form in which a backup of one world is sent over HTTP: lines of JSON, which `docs/storage.md` describes.
//!
//! The lines hold what an exported scene holds. But each sprite and font has a line of its own, so that neither side
//! needs the memory to encode or to parse all of them at once.

mod header;
mod read;
mod write;

use spritecast_engine::{Error, Tuning, World};

pub use self::{read::BackupReader, write::write_backup};

pub const MEDIA_TYPE: &str = "application/x-ndjson";

/// The whole backup of a world, with no limit on memory.
pub fn save_backup(world: &World) -> Result<Vec<u8>, Error> {
    Ok(write_backup(world.snapshot(), &|_| Ok(()))?.concat())
}

/// The world of a whole backup, with no limit on memory.
pub fn load_backup(text: &[u8], tuning: Tuning) -> Result<Box<World>, Error> {
    let mut reader = BackupReader::new(tuning);
    reader.feed(text, &|_| Ok(()))?;
    reader.finish()
}
