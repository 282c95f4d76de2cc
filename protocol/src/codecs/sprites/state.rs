//! An item as the encoder and the decoder of the `sprites` codec both keep it, and the bit fields that describe it.

use crate::codecs::steps::{Axis, PreviousClip, SLOT_ORDER, ViewState};
use crate::geometry::WorldRect;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::DecodeError;

/// An item of the blit list, as a viewer knows it.
#[derive(Clone, Copy, Debug)]
pub(super) struct ItemState {
    pub(super) style: Style,
    pub(super) axes: [Axis; 2],
}

/// Which image an item shows, how opaque it is, whether it is fixed to the view, and where it is clipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    pub(super) slot: u32,
    pub(super) opacity: u8,
    pub(super) fixed: bool,
    pub(super) clip: Option<WorldRect>,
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
            out.flag(self.fixed);
            previous_clip.write(self.clip, out);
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
            (self.fixed, self.clip) = (bits.flag()?, previous_clip.read(bits)?);
        }
        Ok(())
    }
}

impl ItemState {
    /// Writes a new item in full.
    pub(super) fn write(self, view: ViewState, previous_clip: &mut PreviousClip, out: &mut BitWriter) {
        let Style { slot, opacity, fixed, clip } = self.style;
        out.unsigned(slot, SLOT_ORDER);
        if out.flag(self.style != Style::default_for(slot)) {
            out.bits(opacity, 8);
            out.flag(fixed);
            previous_clip.write(clip, out);
        }
        for (axis, origin) in self.axes.iter().zip(view.origin(fixed)) {
            axis.write_initial(origin, out);
        }
    }

    pub(super) fn read(
        view: ViewState,
        previous_clip: &mut PreviousClip,
        bits: &mut BitReader,
    ) -> Result<Self, DecodeError> {
        let mut style = Style::default_for(bits.unsigned(SLOT_ORDER)?);
        if bits.flag()? {
            (style.opacity, style.fixed, style.clip) = (bits.bits(8)? as u8, bits.flag()?, previous_clip.read(bits)?);
        }
        let [x, y] = view.origin(style.fixed);
        Ok(Self { style, axes: [Axis::read_initial(x, bits)?, Axis::read_initial(y, bits)?] })
    }
}
