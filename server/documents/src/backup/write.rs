//! Encodes a copy of a world as a backup.

use std::{io, mem};

use serde::Serialize;
use spritecast_engine::spec::json;
use spritecast_engine::{Error, Snapshot};
use spritecast_runtime::memory::{OutOfMemory, Reserve};

use super::header::{FORMAT, Header};

/// The size of the buffers that hold the text.
const PART_BYTES: usize = 256 << 10;
/// Writing the file of a sprite or a font takes up to this many times its length: for it, a copy, and its base64.
const ENCODING_FACTOR: usize = 3;
/// The estimated bytes of one object as a list of fields.
const OBJECT_BYTES: usize = 900;

/// Returns the text in parts. `reserve` is asked for all the memory that this takes, beyond that of the snapshot.
pub fn write_backup(snapshot: Snapshot, reserve: Reserve<'_>) -> Result<Vec<Vec<u8>>, Error> {
    let object_bytes = OBJECT_BYTES * snapshot.object_count();
    reserve(object_bytes)?;
    let (hash, seq, viewers) = (snapshot.hash(), snapshot.seq(), snapshot.stream_viewers());
    let mut scene = snapshot.into_loaded_scene();
    let (sprites, fonts) = (mem::take(&mut scene.sprites), mem::take(&mut scene.fonts));
    let names = (sprites.keys().cloned().collect(), fonts.keys().cloned().collect());

    let mut text = Text { parts: Vec::new(), reserve, other_bytes: object_bytes, refusal: None };
    text.write_line(&Header { format: FORMAT, hash, seq, viewers, sprites: names.0, fonts: names.1 })?;
    for sprite in sprites.values() {
        let held = object_bytes + text.buffer_bytes();
        let spec = sprite.to_spec(&|bytes| Ok(reserve(held + bytes)?))?;
        text.reserve_beside(object_bytes + ENCODING_FACTOR * spec.base64.as_ref().map_or(0, |file| file.0.len()))?;
        text.write_line(&spec)?;
    }
    for font in fonts.values() {
        text.reserve_beside(object_bytes + ENCODING_FACTOR * font.memory())?;
        text.write_line(&font.to_spec())?;
    }
    text.reserve_beside(object_bytes)?;
    text.write_line(&scene.convert(|sprite| sprite.to_spec(&|_| Ok(())), |font| Ok(font.to_spec()))?)?;
    Ok(text.parts)
}

/// A text that grows by one buffer at a time, and reserves each before it allocates it.
struct Text<'a> {
    parts: Vec<Vec<u8>>,
    reserve: Reserve<'a>,
    /// What is reserved beside the buffers.
    other_bytes: usize,
    refusal: Option<OutOfMemory>,
}

impl Text<'_> {
    fn reserve_beside(&mut self, other_bytes: usize) -> Result<(), OutOfMemory> {
        self.other_bytes = other_bytes;
        (self.reserve)(other_bytes + self.buffer_bytes())
    }

    /// The bytes of the buffers, and of the next one.
    fn buffer_bytes(&self) -> usize {
        (self.parts.len() + 1) * PART_BYTES
    }

    fn write_line(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let written = json::write(&mut *self, value);
        let written = written.and_then(|()| io::Write::write_all(self, b"\n"));
        written.map_err(|error| self.refusal.take().map_or_else(|| Error::invalid(error.to_string()), Into::into))
    }
}

impl io::Write for Text<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.parts.last().is_none_or(|part| part.len() == PART_BYTES) {
            if let Err(refusal) = self.reserve_beside(self.other_bytes) {
                self.refusal = Some(refusal);
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            self.parts.push(Vec::with_capacity(PART_BYTES));
        }
        let part = self.parts.last_mut().expect("there is a part with room");
        let length = bytes.len().min(PART_BYTES - part.len());
        part.extend_from_slice(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
