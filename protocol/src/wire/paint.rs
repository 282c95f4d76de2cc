//! The bit fields of a colour or a gradient.

use super::bits::{BitReader, BitWriter};
use super::error::{DecodeError, ensure_at_most};
use super::path::LENGTH_ORDER;
use crate::display::{Gradient, GradientKind, Paint, Stop};
use crate::limits::MAX_STOPS;
use crate::pixel::Pixel;

const OFFSET_BITS: u32 = 17;

pub(crate) fn write_color(color: Pixel, out: &mut BitWriter) {
    out.bits(u32::from_be_bytes(color.0), 32);
}

pub(crate) fn read_color(bits: &mut BitReader) -> Result<Pixel, DecodeError> {
    Ok(Pixel(bits.bits(32)?.to_be_bytes()))
}

pub(super) fn write_paint(paint: &Paint, out: &mut BitWriter) {
    out.flag(paint.gradient().is_some());
    match paint {
        Paint::Color(color) => write_color(*color, out),
        Paint::Gradient(gradient) => write_gradient(gradient, None, out),
    }
}

pub(super) fn read_paint(bits: &mut BitReader) -> Result<Paint, DecodeError> {
    Ok(if bits.flag()? { read_gradient(None, bits)?.into() } else { read_color(bits)?.into() })
}

/// Writes a gradient as its difference from `old`.
pub(crate) fn write_gradient(gradient: &Gradient, old: Option<&Gradient>, out: &mut BitWriter) {
    out.flag(gradient.kind() == GradientKind::Radial);
    let old_coordinates = old.map_or([0; 6], Gradient::coordinates);
    if out.flag(gradient.coordinates() != old_coordinates) {
        out.differences(gradient.coordinates(), old_coordinates, LENGTH_ORDER);
    }
    if out.flag(old.is_none_or(|old| old.stops() != gradient.stops())) {
        out.unsigned(gradient.stops().len() as u32, 1);
        for stop in gradient.stops() {
            out.bits(stop.offset, OFFSET_BITS);
            write_color(stop.color, out);
        }
    }
}

pub(crate) fn read_gradient(old: Option<&Gradient>, bits: &mut BitReader) -> Result<Gradient, DecodeError> {
    let kind = if bits.flag()? { GradientKind::Radial } else { GradientKind::Linear };
    let mut coordinates = old.map_or([0; 6], Gradient::coordinates);
    if bits.flag()? {
        coordinates = bits.differences(coordinates, LENGTH_ORDER)?;
    }
    let mut stops = old.map_or(&[][..], Gradient::stops).to_vec();
    if bits.flag()? {
        let count = bits.unsigned(1)?;
        ensure_at_most(count.into(), MAX_STOPS, "the stops of a gradient")?;
        stops.clear();
        for _ in 0..count {
            stops.push(Stop { offset: bits.bits(OFFSET_BITS)?, color: read_color(bits)? });
        }
    }
    let [x, y, a, b, c, d] = coordinates;
    let gradient = Gradient::new(kind, [x, y], [[a, b], [c, d]], stops);
    gradient.ok_or(DecodeError::Malformed("a gradient's stops are missing or out of order"))
}
