//! The state that both ends keep, and the fields that describe its parts.

use super::axis::Axis;
use crate::wire::bits::{BitReader, BitWriter};
use crate::{DecodeError, Pixel, WorldRect};

/// The orders of the Exp-Golomb codes.
const SHIFT_ORDER: u32 = 2;
const SLOT_ORDER: u32 = 3;
const SIZE_ORDER: u32 = 8;

/// The codes that start an edit, with their lengths.
pub(super) mod edit {
    pub(in super::super) const MOVE: (u8, u32) = (0b0, 1);
    pub(in super::super) const RESTYLE: (u8, u32) = (0b10, 2);
    pub(in super::super) const INSERT: (u8, u32) = (0b110, 3);
    pub(in super::super) const REMOVE: (u8, u32) = (0b111, 3);
}

#[derive(Default)]
pub(super) struct Stage {
    pub(super) scenery: Scenery,
    pub(super) sprites: Vec<Sprite>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scenery {
    pub(super) origin: [i32; 2],
    /// The view's width and height, then the world's.
    pub(super) sizes: [u32; 4],
    pub(super) backdrop: Backdrop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Backdrop {
    Color(Pixel),
    Slot(u32),
}

/// An item, as the viewer knows it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sprite {
    pub(super) style: Style,
    pub(super) axes: [Axis; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    pub(super) slot: u32,
    pub(super) opacity: u8,
    pub(super) fixed: bool,
    pub(super) clip: Option<WorldRect>,
}

/// The last clip of a step: the next is written as its difference from this.
#[derive(Default)]
pub(super) struct Edges([i32; 4]);

impl Default for Backdrop {
    fn default() -> Self {
        Self::Color(Pixel::TRANSPARENT)
    }
}

impl Scenery {
    pub(super) fn write_change(self, old: Self, out: &mut BitWriter) {
        if !out.flag(self != old) {
            return;
        }
        (0..2).for_each(|axis| out.signed(self.origin[axis].wrapping_sub(old.origin[axis]), SHIFT_ORDER));
        if out.flag(self.sizes != old.sizes) {
            self.sizes.iter().for_each(|&size| out.unsigned(size, SIZE_ORDER));
        }
        if out.flag(self.backdrop != old.backdrop) {
            out.flag(matches!(self.backdrop, Backdrop::Slot(_)));
            match self.backdrop {
                Backdrop::Slot(slot) => out.unsigned(slot, SLOT_ORDER),
                Backdrop::Color(color) => out.bits(u32::from_be_bytes(color.0), 32),
            }
        }
    }

    pub(super) fn read_change(&mut self, bits: &mut BitReader) -> Result<(), DecodeError> {
        if !bits.flag()? {
            return Ok(());
        }
        for origin in &mut self.origin {
            *origin = origin.wrapping_add(bits.signed(SHIFT_ORDER)?);
        }
        if bits.flag()? {
            for size in &mut self.sizes {
                *size = bits.unsigned(SIZE_ORDER)?;
            }
        }
        if bits.flag()? {
            self.backdrop = match bits.flag()? {
                true => Backdrop::Slot(bits.unsigned(SLOT_ORDER)?),
                false => Backdrop::Color(Pixel(bits.bits(32)?.to_be_bytes())),
            };
        }
        Ok(())
    }

    /// What a new sprite's position is counted from.
    fn origin_of(self, style: Style) -> [i32; 2] {
        if style.fixed { [0, 0] } else { self.origin }
    }
}

impl Style {
    fn plain(slot: u32) -> Self {
        Self { slot, opacity: 255, fixed: false, clip: None }
    }

    pub(super) fn write_change(self, old: Self, edges: &mut Edges, out: &mut BitWriter) {
        if out.flag(self.slot != old.slot) {
            out.unsigned(self.slot, SLOT_ORDER);
        }
        if out.flag(self.opacity != old.opacity) {
            out.bits(self.opacity, 8);
        }
        if out.flag((self.fixed, self.clip) != (old.fixed, old.clip)) {
            self.write_frame(edges, out);
        }
    }

    pub(super) fn read_change(&mut self, edges: &mut Edges, bits: &mut BitReader) -> Result<(), DecodeError> {
        if bits.flag()? {
            self.slot = bits.unsigned(SLOT_ORDER)?;
        }
        if bits.flag()? {
            self.opacity = bits.bits(8)? as u8;
        }
        if bits.flag()? {
            self.read_frame(edges, bits)?;
        }
        Ok(())
    }

    fn write_frame(self, edges: &mut Edges, out: &mut BitWriter) {
        out.flag(self.fixed);
        out.flag(self.clip.is_some());
        let Some(clip) = self.clip else { return };
        for (last, edge) in edges.0.iter_mut().zip([clip.x(), clip.y(), clip.right(), clip.bottom()]) {
            out.signed(edge.wrapping_sub(std::mem::replace(last, edge)), SHIFT_ORDER);
        }
    }

    fn read_frame(&mut self, edges: &mut Edges, bits: &mut BitReader) -> Result<(), DecodeError> {
        (self.fixed, self.clip) = (bits.flag()?, None);
        if bits.flag()? {
            for edge in &mut edges.0 {
                *edge = edge.wrapping_add(bits.signed(SHIFT_ORDER)?);
            }
            let [left, top, right, bottom] = edges.0;
            self.clip = Some(WorldRect::from_edges(left, top, right, bottom));
        }
        Ok(())
    }
}

impl Sprite {
    #[inline]
    pub(super) fn predicted(self, elapsed: u32) -> Self {
        Self { axes: [self.axes[0].predicted(elapsed), self.axes[1].predicted(elapsed)], ..self }
    }

    pub(super) fn write(self, scenery: Scenery, edges: &mut Edges, out: &mut BitWriter) {
        out.unsigned(self.style.slot, SLOT_ORDER);
        if out.flag(self.style != Style::plain(self.style.slot)) {
            out.bits(self.style.opacity, 8);
            self.style.write_frame(edges, out);
        }
        self.axes.iter().zip(scenery.origin_of(self.style)).for_each(|(axis, origin)| axis.write_start(origin, out));
    }

    pub(super) fn read(scenery: Scenery, edges: &mut Edges, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let mut style = Style::plain(bits.unsigned(SLOT_ORDER)?);
        if bits.flag()? {
            style.opacity = bits.bits(8)? as u8;
            style.read_frame(edges, bits)?;
        }
        let [x, y] = scenery.origin_of(style);
        Ok(Self { style, axes: [Axis::read_start(x, bits)?, Axis::read_start(y, bits)?] })
    }
}
