//! Builds a world from a backup that arrives in parts, and checks it against the backup's hash.

use std::{cell::Cell, collections::BTreeMap, mem};

use serde::de::DeserializeOwned;
use spritecast_engine::{
    Error, Font, Sprite, Tuning, World,
    spec::{FontSpec, Name, Scene, SpriteSpec},
};
use spritecast_runtime::{
    limits::OBJECT_COPY_BYTES,
    memory::Reserve,
    scene::{NoFiles, decode_font, source_bytes},
};

use super::header::{FORMAT, Header};
use crate::json::{self, Layout, ParseError};

/// No world has had so many events. Numbers stay below 2⁵³, so that JavaScript holds them exactly.
const MAX_SEQ: u64 = 1 << 52;
const CURE: &str = "send what GET /v1/worlds/NAME/backup answered, whole and unchanged";

/// Holds one line of text at a time.
pub struct BackupReader {
    tuning: Tuning,
    /// The part of the current line that has arrived.
    line: Vec<u8>,
    /// Its lists name the sprites and fonts that are still to come.
    header: Option<Header>,
    sprites: BTreeMap<Name, Sprite>,
    fonts: BTreeMap<Name, Font>,
    /// The bytes that the finished lines take now that they are decoded.
    decoded_bytes: usize,
    world: Option<Box<World>>,
}

impl BackupReader {
    pub fn new(tuning: Tuning) -> Self {
        let (sprites, fonts) = (BTreeMap::new(), BTreeMap::new());
        Self { tuning, line: Vec::new(), header: None, sprites, fonts, decoded_bytes: 0, world: None }
    }

    /// Takes the next bytes, which is slow if they end a line. `reserve` is asked for all the memory of the reader.
    pub fn feed(&mut self, bytes: &[u8], reserve: Reserve<'_>) -> Result<(), Error> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.world.is_some() {
                return Err(Error::invalid(format!("more follows the end of the backup; {CURE}")));
            }
            let needed = self.line.len() + piece.len();
            if needed > self.line.capacity() {
                // While the buffer grows, the old and the new one both exist.
                let capacity = needed + needed / 2;
                reserve(self.decoded_bytes + self.line.len() + capacity)?;
                self.line.reserve_exact(capacity - self.line.len());
            }
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.read_line(reserve)?;
            }
        }
        Ok(())
    }

    /// The world. The viewers that had a stream to it have left it, as they do when a server restarts.
    pub fn finish(self) -> Result<Box<World>, Error> {
        self.world.ok_or_else(|| Error::invalid(format!("the backup ends too early; {CURE}")))
    }

    fn read_line(&mut self, reserve: Reserve<'_>) -> Result<(), Error> {
        let (line, held) = (mem::take(&mut self.line), self.decoded_bytes);
        let mut line = Line { reserved: held + line.capacity(), bytes: line, reserve };
        let Some(mut header) = self.header.take() else {
            self.header = Some(read_header(&mut line)?);
            self.decoded_bytes = line.reserved;
            return Ok(());
        };
        if let Some(name) = header.sprites.pop_first() {
            let sprite = read_sprite(&mut line).map_err(|error| error.at(&name).at("sprites"))?;
            self.decoded_bytes += sprite.memory();
            self.sprites.insert(name, sprite);
        } else if let Some(name) = header.fonts.pop_first() {
            let spec = line.parse::<FontSpec>(Layout::One);
            let font = spec.and_then(|spec| decode_font(&spec, &NoFiles, &|bytes| Ok(reserve(line.reserved + bytes)?)));
            let font = font.map_err(|error| error.at(&name).at("fonts"))?;
            self.decoded_bytes += font.memory();
            self.fonts.insert(name, font);
        } else {
            self.world = Some(self.read_world(line, header)?);
            return Ok(());
        }
        self.header = Some(header);
        Ok(())
    }

    fn read_world(&mut self, mut line: Line<'_>, header: Header) -> Result<Box<World>, Error> {
        let scene: Scene = line.parse(Layout::Scene(self.tuning.max_objects))?;
        let misplaced = || Error::invalid(format!("this belongs on a line of its own; {CURE}"));
        let mut scene = scene.convert(|_| Err(misplaced()), |_| Err(misplaced()))?;
        (scene.sprites, scene.fonts) = (mem::take(&mut self.sprites), mem::take(&mut self.fonts));
        let mut world =
            Box::new(World::within(scene, self.tuning, &|bytes| Ok((line.reserve)(line.reserved + bytes)?))?);
        (line.reserve)(world.memory() + OBJECT_COPY_BYTES * world.object_count())?;
        let hash = world.snapshot().hash();
        if hash != header.hash {
            return Err(Error::invalid(format!(
                "the world has the hash {hash} here, and had {:.32} when it was saved; if the backup is unchanged, \
                 use the release that made it",
                header.hash
            )));
        }
        world.skip_events_to(header.seq);
        world.dismiss(header.viewers);
        Ok(world)
    }
}

/// A whole line, and the memory that is reserved while it is read.
struct Line<'a> {
    bytes: Vec<u8>,
    reserve: Reserve<'a>,
    reserved: usize,
}

impl Line<'_> {
    /// Parses the line, and frees its text.
    fn parse<T: DeserializeOwned>(&mut self, layout: Layout) -> Result<T, Error> {
        let bytes = mem::take(&mut self.bytes);
        let text = str::from_utf8(&bytes).map_err(|_| Error::invalid(format!("a line is not UTF-8; {CURE}")))?;
        let reserved = Cell::new(self.reserved);
        let parsed = json::parse(text, layout, &|more| {
            reserved.set(self.reserved + more);
            (self.reserve)(reserved.get())
        });
        self.reserved = reserved.get() - bytes.capacity();
        parsed.map_err(|error| match error {
            ParseError::Invalid(error) => error,
            ParseError::Syntax { column, .. } => Error::invalid(format!("the JSON breaks at column {column}; {CURE}")),
        })
    }
}

fn read_header(line: &mut Line<'_>) -> Result<Header, Error> {
    if !line.bytes.starts_with(br#"{"format":"#) {
        return Err(Error::invalid(format!("this does not begin as a backup does; {CURE}")));
    } else if !line.bytes.starts_with(format!(r#"{{"format":{FORMAT},"#).as_bytes()) {
        return Err(Error::invalid(format!("this release reads only format {FORMAT}; use a newer one")).at("format"));
    }
    let header: Header = line.parse(Layout::One)?;
    if header.seq > MAX_SEQ {
        return Err(Error::invalid(format!("no world counts so far; {CURE}")).at("seq"));
    }
    Ok(header)
}

fn read_sprite(line: &mut Line<'_>) -> Result<Sprite, Error> {
    let spec: SpriteSpec = line.parse(Layout::One)?;
    let file = source_bytes(&spec.file, &spec.base64, &NoFiles)?;
    Sprite::decode_within(&spec, file.as_deref(), &|bytes| Ok((line.reserve)(line.reserved + bytes)?))
}
