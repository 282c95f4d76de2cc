//! The state that the encoder and the decoder of the `sprites` codec both keep, and the bit fields that describe it.

use super::axis::Axis;
use crate::geometry::WorldRect;
use crate::pixel::Pixel;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::DecodeError;

/// The orders of the Exp-Golomb codes for a change in a coordinate, a slot and a size.
const OFFSET_ORDER: u32 = 2;
const SLOT_ORDER: u32 = 3;
const SIZE_ORDER: u32 = 8;

/// The prefix code of each kind of edit, with its length in bits.
pub(super) mod edit_code {
    pub(in super::super) const MOVE: (u8, u32) = (0b0, 1);
    pub(in super::super) const RESTYLE: (u8, u32) = (0b10, 2);
    pub(in super::super) const INSERT: (u8, u32) = (0b110, 3);
    pub(in super::super) const REMOVE: (u8, u32) = (0b111, 3);
}

/// Everything that a viewer knows of the current frame, apart from the images.
#[derive(Default)]
pub(super) struct State {
    pub(super) view_state: ViewState,
    pub(super) items: Vec<ItemState>,
}

/// The view, the world's size and the background.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ViewState {
    /// The view's top-left corner in the world.
    pub(super) origin: [i32; 2],
    /// The view's width and height, then the world's.
    pub(super) sizes: [u32; 4],
    pub(super) background: BackgroundRef,
}

/// A background: a colour, or the slot of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BackgroundRef {
    Color(Pixel),
    Slot(u32),
}

/// An item of the display list, as a viewer knows it.
#[derive(Clone, Copy, Debug)]
pub(super) struct ItemState {
    pub(super) style: Style,
    pub(super) axes: [Axis; 2],
}

/// All of an item but its position and motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    pub(super) slot: u32,
    pub(super) opacity: u8,
    pub(super) fixed: bool,
    pub(super) clip: Option<WorldRect>,
}

/// The edges of the last clip written in a step. The next clip is written as its difference from them.
#[derive(Default)]
pub(super) struct PreviousClip([i32; 4]);

impl Default for BackgroundRef {
    fn default() -> Self {
        Self::Color(Pixel::TRANSPARENT)
    }
}

impl ViewState {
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

    /// The point that a new item's position is written relative to.
    fn origin_of(self, style: Style) -> [i32; 2] {
        if style.fixed { [0, 0] } else { self.origin }
    }
}

impl Style {
    /// The style that costs no extra bits: opaque, unclipped, and placed in the world.
    fn default_for(slot: u32) -> Self {
        Self { slot, opacity: 255, fixed: false, clip: None }
    }

    pub(super) fn write_change(self, old: Self, previous_clip: &mut PreviousClip, out: &mut BitWriter) {
        if out.flag(self.slot != old.slot) {
            out.unsigned(self.slot, SLOT_ORDER);
        }
        if out.flag(self.opacity != old.opacity) {
            out.bits(self.opacity, 8);
        }
        if out.flag((self.fixed, self.clip) != (old.fixed, old.clip)) {
            self.write_placement(previous_clip, out);
        }
    }

    pub(super) fn read_change(
        &mut self,
        previous_clip: &mut PreviousClip,
        bits: &mut BitReader,
    ) -> Result<(), DecodeError> {
        if bits.flag()? {
            self.slot = bits.unsigned(SLOT_ORDER)?;
        }
        if bits.flag()? {
            self.opacity = bits.bits(8)? as u8;
        }
        if bits.flag()? {
            self.read_placement(previous_clip, bits)?;
        }
        Ok(())
    }

    /// Writes `fixed` and `clip`.
    fn write_placement(self, previous_clip: &mut PreviousClip, out: &mut BitWriter) {
        out.flag(self.fixed);
        out.flag(self.clip.is_some());
        let Some(clip) = self.clip else { return };
        for (last, edge) in previous_clip.0.iter_mut().zip([clip.x(), clip.y(), clip.right(), clip.bottom()]) {
            out.signed(edge.wrapping_sub(std::mem::replace(last, edge)), OFFSET_ORDER);
        }
    }

    fn read_placement(&mut self, previous_clip: &mut PreviousClip, bits: &mut BitReader) -> Result<(), DecodeError> {
        (self.fixed, self.clip) = (bits.flag()?, None);
        if bits.flag()? {
            for edge in &mut previous_clip.0 {
                *edge = edge.wrapping_add(bits.signed(OFFSET_ORDER)?);
            }
            let [left, top, right, bottom] = previous_clip.0;
            self.clip = Some(WorldRect::from_edges(left, top, right, bottom));
        }
        Ok(())
    }
}

impl ItemState {
    #[inline]
    pub(super) fn predicted(self, elapsed: u32) -> Self {
        Self { axes: [self.axes[0].predicted(elapsed), self.axes[1].predicted(elapsed)], ..self }
    }

    /// Writes a new item in full.
    pub(super) fn write(self, view_state: ViewState, previous_clip: &mut PreviousClip, out: &mut BitWriter) {
        out.unsigned(self.style.slot, SLOT_ORDER);
        if out.flag(self.style != Style::default_for(self.style.slot)) {
            out.bits(self.style.opacity, 8);
            self.style.write_placement(previous_clip, out);
        }
        self.axes
            .iter()
            .zip(view_state.origin_of(self.style))
            .for_each(|(axis, origin)| axis.write_initial(origin, out));
    }

    pub(super) fn read(
        view_state: ViewState,
        previous_clip: &mut PreviousClip,
        bits: &mut BitReader,
    ) -> Result<Self, DecodeError> {
        let mut style = Style::default_for(bits.unsigned(SLOT_ORDER)?);
        if bits.flag()? {
            style.opacity = bits.bits(8)? as u8;
            style.read_placement(previous_clip, bits)?;
        }
        let [x, y] = view_state.origin_of(style);
        Ok(Self { style, axes: [Axis::read_initial(x, bits)?, Axis::read_initial(y, bits)?] })
    }
}
