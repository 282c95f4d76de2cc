//! The part of a step that is not about items: the view, the world's size and the background. Also the code for clips.

use crate::geometry::WorldRect;
use crate::pixel::Pixel;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::{DecodeError, ensure};

/// The orders of the Exp-Golomb codes for a change in a coordinate, a slot and a size.
const OFFSET_ORDER: u32 = 2;
pub(crate) const SLOT_ORDER: u32 = 3;
const SIZE_ORDER: u32 = 8;

/// The view, the world's size and the background.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewState {
    /// The view's top-left corner in the world.
    origin: [i32; 2],
    /// The view's width and height, then the world's.
    sizes: [u32; 4],
    pub(crate) background: BackgroundRef,
}

/// A background: a colour, or the slot of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BackgroundRef {
    Color(Pixel),
    Slot(u32),
}

/// The edges of the last clip written in a step. The next clip is written as its difference from them.
#[derive(Default)]
pub(crate) struct PreviousClip([i32; 4]);

impl Default for BackgroundRef {
    fn default() -> Self {
        Self::Color(Pixel::TRANSPARENT)
    }
}

impl ViewState {
    pub(crate) fn new(view: WorldRect, [width, height]: [u32; 2], background: BackgroundRef) -> Self {
        Self { origin: [view.x(), view.y()], sizes: [view.width(), view.height(), width, height], background }
    }

    /// The view, and the world's size.
    pub(crate) fn view_and_world(self) -> Result<(WorldRect, [u32; 2]), DecodeError> {
        let ([x, y], [width, height, world_size @ ..]) = (self.origin, self.sizes);
        let view = WorldRect::new(x, y, width, height);
        ensure(view.size() == [width, height], "the view is out of range")?;
        Ok((view, world_size))
    }

    /// The point that a new item's position is written relative to.
    pub(crate) fn origin(self, is_in_view: bool) -> [i32; 2] {
        if is_in_view { [0, 0] } else { self.origin }
    }

    pub(super) fn write_change(self, old: Self, out: &mut BitWriter) {
        if !out.flag(self != old) {
            return;
        }
        for axis in 0..2 {
            out.signed(self.origin[axis].wrapping_sub(old.origin[axis]), OFFSET_ORDER);
        }
        if out.flag(self.sizes != old.sizes) {
            for size in self.sizes {
                out.unsigned(size, SIZE_ORDER);
            }
        }
        if out.flag(self.background != old.background) {
            out.flag(matches!(self.background, BackgroundRef::Slot(_)));
            match self.background {
                BackgroundRef::Slot(slot) => out.unsigned(slot, SLOT_ORDER),
                BackgroundRef::Color(color) => out.bits(u32::from_be_bytes(color.0), 32),
            }
        }
    }

    pub(super) fn read_change(&mut self, bits: &mut BitReader) -> Result<(), DecodeError> {
        if !bits.flag()? {
            return Ok(());
        }
        for origin in &mut self.origin {
            *origin = origin.wrapping_add(bits.signed(OFFSET_ORDER)?);
        }
        if bits.flag()? {
            for size in &mut self.sizes {
                *size = bits.unsigned(SIZE_ORDER)?;
            }
        }
        if bits.flag()? {
            self.background = match bits.flag()? {
                true => BackgroundRef::Slot(bits.unsigned(SLOT_ORDER)?),
                false => BackgroundRef::Color(Pixel(bits.bits(32)?.to_be_bytes())),
            };
        }
        Ok(())
    }
}

impl PreviousClip {
    pub(crate) fn write(&mut self, clip: Option<WorldRect>, out: &mut BitWriter) {
        out.flag(clip.is_some());
        let Some(clip) = clip else { return };
        for (last, edge) in self.0.iter_mut().zip([clip.x(), clip.y(), clip.right(), clip.bottom()]) {
            out.signed(edge.wrapping_sub(std::mem::replace(last, edge)), OFFSET_ORDER);
        }
    }

    pub(crate) fn read(&mut self, bits: &mut BitReader) -> Result<Option<WorldRect>, DecodeError> {
        if !bits.flag()? {
            return Ok(None);
        }
        for edge in &mut self.0 {
            *edge = edge.wrapping_add(bits.signed(OFFSET_ORDER)?);
        }
        let [left, top, right, bottom] = self.0;
        Ok(Some(WorldRect::from_edges(left, top, right, bottom)))
    }
}
