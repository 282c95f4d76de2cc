//! Reads the structure of an `.aseprite` file: its layers, cels, tags and tilesets. Pixels stay as they are stored.
//!
//! The format is described in `docs/ase-file-specs.md` of Aseprite's repository.

use std::collections::BTreeMap;

use spritecast_values::Error;

use super::blend::MODES;
use crate::{
    formats::{metadata::Tag, pixels::check_size},
    limits::{ASEPRITE_CELS, ASEPRITE_DEPTH, SPRITE_FRAMES},
};

const HEADER_BYTES: usize = 128;
const FRAME_MAGIC: u16 = 0xf1fa;
/// The flags of the header.
const LAYERS_HAVE_OPACITY: u32 = 1;
const GROUPS_ARE_COMPOSED: u32 = 2;
/// The flags of a layer.
const VISIBLE: u16 = 1;
const BACKGROUND: u16 = 8;
const REFERENCE: u16 = 64;
/// The flag of a tileset whose tiles are in this file.
const EMBEDDED: u32 = 2;

#[derive(Default)]
pub(super) struct Document<'a> {
    pub size: [u32; 2],
    /// 4 for RGBA, 2 for grey and alpha, 1 for an index into the palette.
    pub pixel_bytes: usize,
    pub transparent_index: u8,
    pub layers: Vec<Layer>,
    pub frames: Vec<Frame<'a>>,
    pub tags: Vec<(String, [u32; 2], u8, u32)>,
    pub tilesets: BTreeMap<u32, Tileset<'a>>,
    pub profile: Option<&'a [u8]>,
    flags: u32,
    cel_count: usize,
    /// The groups that the last layer is in, and then that layer.
    open_layers: Vec<usize>,
}

pub(super) struct Layer {
    /// Neither it nor a group that it is in is hidden, or only for reference.
    pub is_visible: bool,
    pub is_background: bool,
    /// It is a group whose layers are drawn as one picture.
    pub is_composed: bool,
    /// The composed group that it is directly in.
    pub group: Option<usize>,
    pub mode: u16,
    pub opacity: u8,
    pub tileset: u32,
}

#[derive(Default)]
pub(super) struct Frame<'a> {
    pub milliseconds: u16,
    /// By layer.
    pub cels: BTreeMap<usize, Cel<'a>>,
    /// The chunks that change the palette from this frame on, each with its type.
    pub palettes: Vec<(u16, &'a [u8])>,
}

/// The pixels or the tiles of one layer in one frame.
#[derive(Clone, Copy)]
pub(super) struct Cel<'a> {
    pub corner: [i32; 2],
    pub opacity: u8,
    /// Moves it forward by so many layers.
    pub z: i32,
    /// In pixels, or in tiles.
    pub size: [u32; 2],
    pub data: &'a [u8],
    pub is_compressed: bool,
    /// For tiles, the masks of a tile's number and of its flips in x, in y and about the diagonal.
    pub tile_masks: Option<[u32; 4]>,
}

pub(super) struct Tileset<'a> {
    pub tile_size: [u32; 2],
    pub count: u32,
    /// The tiles one below the other, compressed.
    pub data: &'a [u8],
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!(
        "the Aseprite file is damaged or cut off ({cause}); save it again, and send it whole (with curl: --data-binary)"
    ))
}

/// Reads little-endian values from the front of some bytes.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..count).ok_or_else(|| damaged("a part of it ends early"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.bytes(N).map(|bytes| bytes.try_into().expect("these are N bytes"))
    }

    pub fn word(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn dword(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn string(&mut self) -> Result<&'a [u8], Error> {
        self.word().and_then(|length| self.bytes(length.into()))
    }

    fn short(&mut self) -> Result<i32, Error> {
        self.array().map(|bytes| i16::from_le_bytes(bytes).into())
    }

    fn pair(&mut self) -> Result<[u32; 2], Error> {
        Ok([self.word()?.into(), self.word()?.into()])
    }

    /// A frame or a chunk, whose length counts its own four bytes.
    fn block(&mut self) -> Result<Self, Error> {
        self.dword().and_then(|length| self.bytes((length as usize).saturating_sub(4))).map(Self)
    }
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut file = Reader(bytes);
        let mut header = Reader(&file.bytes(HEADER_BYTES)?[6..]);
        let (frames, size, depth, flags) = (header.word()?, header.pair()?, header.word()?, header.dword()?);
        let (default_milliseconds, [.., transparent_index]) = (header.word()?, header.array::<9>()?);
        check_size(size)?;
        if frames == 0 || ![8, 16, 32].contains(&depth) {
            return Err(damaged("its header is wrong"));
        }
        if usize::from(frames) > SPRITE_FRAMES {
            return Err(Error::limit(format!(
                "the file is past the limit of {SPRITE_FRAMES} frames for a sprite; shorten it"
            )));
        }
        let mut document = Self { size, pixel_bytes: (depth / 8).into(), transparent_index, flags, ..Self::default() };
        for _ in 0..frames {
            let mut block = file.block()?;
            let (magic, few_chunks, milliseconds, _) = (block.word()?, block.word()?, block.word()?, block.word()?);
            let chunks = Some(block.dword()?).filter(|&count| count > 0).unwrap_or(few_chunks.into());
            if magic != FRAME_MAGIC {
                return Err(damaged("a frame starts wrongly"));
            }
            let milliseconds = if milliseconds > 0 { milliseconds } else { default_milliseconds.max(1) };
            let mut frame = Frame { milliseconds, ..Frame::default() };
            (0..chunks).try_for_each(|_| document.read_chunk(block.block()?, &mut frame))?;
            document.frames.push(frame);
        }
        Ok(document)
    }

    pub fn tags(&self) -> Vec<Tag> {
        let last = self.frames.len() as u32 - 1;
        let tag = |(name, span, direction, repeat): &(String, [u32; 2], u8, u32)| {
            Tag::of_aseprite(name.clone(), span.map(|frame| frame.min(last)), *direction, *repeat)
        };
        self.tags.iter().map(tag).collect()
    }

    fn read_chunk(&mut self, mut chunk: Reader<'a>, frame: &mut Frame<'a>) -> Result<(), Error> {
        let kind = chunk.word()?;
        self.cel_count += 1;
        if self.cel_count + self.tags.len() > ASEPRITE_CELS {
            return Err(Error::limit(format!(
                "the file is past the limit of {ASEPRITE_CELS} cels, layers and tags; flatten its layers"
            )));
        }
        match kind {
            0x0004 | 0x0011 | 0x2019 => frame.palettes.push((kind, chunk.0)),
            0x2004 => self.read_layer(chunk)?,
            0x2005 => self.read_cel(chunk, frame)?,
            0x2007 if chunk.word()? == 2 => {
                chunk.bytes(14)?;
                self.profile = Some(chunk.dword().and_then(|length| chunk.bytes(length as usize))?);
            }
            0x2018 => {
                let (count, _) = (chunk.word()?, chunk.bytes(8)?);
                for _ in 0..count {
                    let (span, [direction], repeat, _) =
                        (chunk.pair()?, chunk.array()?, chunk.word()?, chunk.bytes(10)?);
                    self.tags.push((String::from_utf8_lossy(chunk.string()?).into(), span, direction, repeat.into()));
                }
            }
            0x2023 => {
                let (id, flags, count, tile_size) = (chunk.dword()?, chunk.dword()?, chunk.dword()?, chunk.pair()?);
                let _ = (chunk.bytes(16)?, chunk.string()?);
                if flags & EMBEDDED != 0 {
                    chunk.bytes(if flags & 1 == 0 { 4 } else { 12 })?;
                    self.tilesets.insert(id, Tileset { tile_size, count, data: chunk.0 });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_layer(&mut self, mut chunk: Reader<'a>) -> Result<(), Error> {
        let (flags, kind, level, _, mode) = (chunk.word()?, chunk.word()?, chunk.word()?, chunk.pair()?, chunk.word()?);
        let ([opacity, ..], _) = (chunk.array::<4>()?, chunk.string()?);
        let tileset = if kind == 2 { chunk.dword()? } else { 0 };
        self.open_layers.truncate(level.into());
        if self.open_layers.len() >= ASEPRITE_DEPTH {
            return Err(Error::limit(format!(
                "its groups nest past the limit of {ASEPRITE_DEPTH} levels; flatten them"
            )));
        }
        let parent = self.open_layers.last().copied();
        let layer = Layer {
            is_visible: flags & (VISIBLE | REFERENCE) == VISIBLE
                && parent.is_none_or(|group| self.layers[group].is_visible),
            is_background: flags & BACKGROUND != 0,
            is_composed: kind == 1 && self.flags & GROUPS_ARE_COMPOSED != 0,
            group: parent.filter(|&group| self.layers[group].is_composed),
            mode: if flags & BACKGROUND == 0 { mode } else { 0 },
            opacity: if self.flags & LAYERS_HAVE_OPACITY != 0 && flags & BACKGROUND == 0 { opacity } else { u8::MAX },
            tileset,
        };
        if layer.is_visible && kind != 1 && layer.mode >= MODES {
            return Err(Error::invalid(format!(
                "a layer has the unknown blend mode {mode}; flatten it, or export a PNG"
            )));
        }
        self.open_layers.push(self.layers.len());
        self.layers.push(layer);
        Ok(())
    }

    fn read_cel(&self, mut chunk: Reader<'a>, frame: &mut Frame<'a>) -> Result<(), Error> {
        let (layer, corner, [opacity]) = (usize::from(chunk.word()?), [chunk.short()?, chunk.short()?], chunk.array()?);
        let (kind, z, _) = (chunk.word()?, chunk.short()?, chunk.bytes(5)?);
        if !self.layers.get(layer).ok_or_else(|| damaged("a cel has no layer"))?.is_visible {
            return Ok(());
        }
        if kind == 1 {
            let source = self.frames.get(usize::from(chunk.word()?)).and_then(|earlier| earlier.cels.get(&layer));
            frame.cels.extend(source.map(|&cel| (layer, Cel { z, ..cel })));
            return Ok(());
        }
        let size = chunk.pair()?;
        let tile_masks = match kind {
            0 | 2 => None,
            3 if chunk.word()? == 32 => {
                let masks = [chunk.dword()?, chunk.dword()?, chunk.dword()?, chunk.dword()?];
                chunk.bytes(10).map(|_| Some(masks))?
            }
            _ => return Err(Error::invalid("the file has a kind of cel that is not supported; export a PNG")),
        };
        frame.cels.insert(layer, Cel { corner, opacity, z, size, data: chunk.0, is_compressed: kind != 0, tile_masks });
        Ok(())
    }
}
