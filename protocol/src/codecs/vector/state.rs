//! What the encoder and the decoder of the `vector` codec both keep of an item beside its figure and its position, and
//! the bit fields that describe that.

use crate::blit_list::MotionHint;
use crate::codecs::steps::{Axis, PreviousClip};
use crate::display::{Blend, Item, ItemKind, Pose, Shadow};
use crate::geometry::WorldRect;
use crate::pixel::Pixel;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::DecodeError;
use crate::wire::paint::{read_color, write_color};
use crate::wire::path::LENGTH_ORDER;
use crate::zoom::Zoom;

/// The order of the Exp-Golomb code for a change of the pivot.
const PIVOT_ORDER: u32 = 8;
/// Codes that may come before an item's kind, in this order, and that bring rare parts of its style.
const EFFECTS_PREFIX: u32 = 5;
const DOCK_PREFIX: u32 = 6;
const DOCK_BITS: u32 = 17;
/// The index of the angle in [`Details::tracks`], and their number.
pub(super) const ANGLE: usize = 1;
pub(super) const TRACKS: usize = 4;

/// The part of an item that changes seldom, and is not predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    kind: ItemKind,
    /// `fixed`, `smooth`, `subpixel` and `keep_size`.
    flags: [bool; 4],
    clip: Option<WorldRect>,
    tint: Pixel,
    pivot: [i32; 2],
    zooms: [Zoom; 2],
    blend: Blend,
    shadow: Option<Shadow>,
    dock: [u32; 2],
}

/// What most items leave at its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Details {
    pub(super) style: Style,
    /// The opacity, the angle, the width and the height.
    pub(super) tracks: [Axis; TRACKS],
}

/// The last clip, range of zooms and shadow written in a step. Neighbouring items tend to share them.
pub(super) struct StyleContext {
    clip: PreviousClip,
    zooms: [Zoom; 2],
    shadow: Shadow,
}

impl Default for StyleContext {
    fn default() -> Self {
        Self { clip: PreviousClip::default(), zooms: Pose::DEFAULT.zooms, shadow: Shadow::default() }
    }
}

impl Style {
    #[inline]
    pub(super) const fn of(item: &Item, pose: &Pose) -> Self {
        let Pose {
            kind,
            pivot,
            tint,
            smooth,
            subpixel,
            keep_size,
            zooms,
            blend,
            shadow,
            dock,
            size: _,
            angle: _,
            fractions: _,
        } = *pose;
        Self {
            kind,
            flags: [item.fixed, smooth, subpixel, keep_size],
            clip: item.clip,
            tint,
            pivot,
            zooms,
            blend,
            shadow,
            dock,
        }
    }

    pub(super) fn write_change(self, old: Self, context: &mut StyleContext, out: &mut BitWriter) {
        if !out.flag(self != old) {
            return;
        }
        let (has_effects, has_dock) = ((self.blend, self.shadow) != (old.blend, old.shadow), self.dock != old.dock);
        if out.flag((self.kind, self.flags) != (old.kind, old.flags) || has_effects || has_dock) {
            if has_effects {
                out.bits(EFFECTS_PREFIX, 3);
                self.write_effects(context, out);
            }
            if has_dock {
                out.bits(DOCK_PREFIX, 3);
                self.dock.into_iter().for_each(|share| out.bits(share, DOCK_BITS));
            }
            out.bits(self.kind as u8, 3);
            self.flags.into_iter().for_each(|flag| _ = out.flag(flag));
        }
        if out.flag(self.clip != old.clip) {
            context.clip.write(self.clip, out);
        }
        if out.flag(self.tint != old.tint) {
            write_color(self.tint, out);
        }
        if out.flag(self.pivot != old.pivot) {
            out.differences(self.pivot, old.pivot, PIVOT_ORDER);
        }
        if out.flag(self.zooms != old.zooms) && out.flag(self.zooms != context.zooms) {
            context.zooms = self.zooms;
            for zoom in self.zooms {
                out.bits(zoom.bits() >> 32, 7);
                out.bits(zoom.bits() as u32, 32);
            }
        }
    }

    fn write_effects(self, context: &mut StyleContext, out: &mut BitWriter) {
        out.flag(self.blend == Blend::Add);
        if out.flag(self.shadow.is_some())
            && let Some(shadow) = self.shadow
            && out.flag(std::mem::replace(&mut context.shadow, shadow) != shadow)
        {
            write_color(shadow.color, out);
            out.unsigned(shadow.blur, LENGTH_ORDER);
            out.differences(shadow.offset, [0; 2], LENGTH_ORDER);
        }
    }

    fn read_effects(&mut self, context: &mut StyleContext, bits: &mut BitReader) -> Result<(), DecodeError> {
        self.blend = if bits.flag()? { Blend::Add } else { Blend::Normal };
        let has_shadow = bits.flag()?;
        if has_shadow && bits.flag()? {
            let (color, blur) = (read_color(bits)?, bits.unsigned(LENGTH_ORDER)?);
            context.shadow = Shadow { color, blur, offset: bits.differences([0; 2], LENGTH_ORDER)? };
        }
        self.shadow = has_shadow.then_some(context.shadow);
        Ok(())
    }

    pub(super) fn read_change(&mut self, context: &mut StyleContext, bits: &mut BitReader) -> Result<(), DecodeError> {
        use ItemKind::{Background, Clip, Draw, End, Group};
        if !bits.flag()? {
            return Ok(());
        }
        if bits.flag()? {
            let mut code = bits.bits(3)?;
            if code == EFFECTS_PREFIX {
                self.read_effects(context, bits)?;
                code = bits.bits(3)?;
            }
            if code == DOCK_PREFIX {
                self.dock = [bits.bits(DOCK_BITS)?, bits.bits(DOCK_BITS)?];
                code = bits.bits(3)?;
            }
            let kind = [Draw, Group, Clip, End, Background].get(code as usize).copied();
            self.kind = kind.ok_or(DecodeError::Malformed("unknown kind of item"))?;
            self.flags = [bits.flag()?, bits.flag()?, bits.flag()?, bits.flag()?];
        }
        if bits.flag()? {
            self.clip = context.clip.read(bits)?;
        }
        if bits.flag()? {
            self.tint = read_color(bits)?;
        }
        if bits.flag()? {
            self.pivot = bits.differences(self.pivot, PIVOT_ORDER)?;
        }
        if bits.flag()? {
            if bits.flag()? {
                for zoom in &mut context.zooms {
                    *zoom = Zoom::from_bits(u64::from(bits.bits(7)?) << 32 | u64::from(bits.bits(32)?));
                }
            }
            self.zooms = context.zooms;
        }
        Ok(())
    }
}

/// The value and the fraction of each of an item's tracks.
#[inline]
pub(super) const fn track_values(item: &Item, pose: &Pose) -> [(i32, u16); TRACKS] {
    let [angle, width, height] = pose.fractions;
    [
        (item.opacity as i32, item.opacity_fraction),
        (pose.angle as i32, angle),
        (pose.size[0], width),
        (pose.size[1], height),
    ]
}

impl Details {
    pub(super) const DEFAULT: Self = Self::of(&Item::new(0, 0, [0; 2]), &Pose::DEFAULT);

    /// The details of a new item, whose tracks stand still.
    pub(super) const fn of(item: &Item, pose: &Pose) -> Self {
        const fn still((value, _): (i32, u16)) -> Axis {
            Axis::new(value, MotionHint { fraction: 0, velocity: 0 })
        }
        let [opacity, angle, width, height] = track_values(item, pose);
        Self { style: Style::of(item, pose), tracks: [still(opacity), still(angle), still(width), still(height)] }
    }

    /// Sets an item's opacity, clip and `fixed`, and returns its pose.
    pub(super) fn apply(&self, item: &mut Item) -> Pose {
        let Style { kind, flags: [fixed, smooth, subpixel, keep_size], clip, tint, pivot, zooms, blend, shadow, dock } =
            self.style;
        let [opacity, angle, width, height] = self.tracks;
        // A relay encodes the list again, and predicts from the fractions as the world's owner did.
        let fraction = |axis: Axis| if axis.motion.velocity == 0 { 0 } else { axis.motion.fraction };
        (item.opacity, item.opacity_fraction, item.clip, item.fixed) =
            (opacity.position as u8, fraction(opacity), clip, fixed);
        let (size, fractions) = ([width.position, height.position], [angle, width, height].map(fraction));
        Pose {
            kind,
            size,
            angle: angle.position as u16,
            fractions,
            pivot,
            tint,
            smooth,
            subpixel,
            keep_size,
            zooms,
            blend,
            shadow,
            dock,
        }
    }

    /// Writes the details of a new item.
    pub(super) fn write(&self, context: &mut StyleContext, out: &mut BitWriter) {
        self.style.write_change(Self::DEFAULT.style, context, out);
        for (track, default) in self.tracks.iter().zip(Self::DEFAULT.tracks) {
            if out.flag(*track != default) {
                track.write_whole(default.position, out);
            }
        }
    }

    pub(super) fn read(context: &mut StyleContext, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let mut details = Self::DEFAULT;
        details.style.read_change(context, bits)?;
        for track in &mut details.tracks {
            if bits.flag()? {
                *track = Axis::read_whole(track.position, bits)?;
            }
        }
        Ok(details)
    }
}
