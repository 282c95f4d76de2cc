//! The bytes of a glyph, as an `images` message carries them.

use std::sync::Arc;

use super::bits::{BitReader, BitWriter};
use super::error::{DecodeError, ensure, ensure_at_most};
use super::paint::{read_paint, write_paint};
use super::path::{LENGTH_ORDER, read_path, write_path};
use crate::display::{Glyph, GlyphContent};
use crate::image::Image;
use crate::limits::{MAX_ELEMENTS, MAX_GLYPH_SIDE, MAX_LAYERS};
use crate::pixmap::Pixmap;

pub(crate) fn write_glyph(glyph: &Glyph) -> Vec<u8> {
    let (mut out, mut pixels) = (BitWriter::default(), &[][..]);
    out.signed(glyph.advance(), LENGTH_ORDER);
    match glyph.content() {
        GlyphContent::Outline(path) => write_path(path, &[], &mut out),
        GlyphContent::Layers(layers) => {
            out.flag(true);
            out.unsigned(layers.len() as u32, 1);
            for (path, paint) in layers {
                write_paint(paint, &mut out);
                write_path(path, &[], &mut out);
            }
        }
        GlyphContent::Image(image, edges) => {
            out.flag(false);
            out.differences(*edges, [0; 4], LENGTH_ORDER);
            image.size().into_iter().for_each(|side| out.unsigned(side, LENGTH_ORDER));
            pixels = image.pixmap().bytes();
        }
    }
    [&out.finish(), pixels].concat()
}

pub(crate) fn read_glyph(bytes: &[u8], has_colors: bool) -> Result<Glyph, DecodeError> {
    let mut bits = BitReader::new(bytes);
    let advance = bits.signed(LENGTH_ORDER)?;
    let content = match has_colors {
        false => GlyphContent::Outline(read_path(&[], &mut bits)?),
        true if bits.flag()? => {
            let (count, mut layers, mut points) = (bits.unsigned(1)?, Vec::new(), 0);
            ensure_at_most(count.into(), MAX_LAYERS, "the layers of a drawing")?;
            for _ in 0..count {
                let (paint, path) = (read_paint(&mut bits)?, read_path(&[], &mut bits)?);
                points += path.points().len() as u64;
                ensure_at_most(points, MAX_ELEMENTS, "the size of a figure")?;
                layers.push((path, paint));
            }
            GlyphContent::Layers(layers)
        }
        true => {
            let edges = bits.differences([0; 4], LENGTH_ORDER)?;
            let (width, height) = (bits.unsigned(LENGTH_ORDER)?, bits.unsigned(LENGTH_ORDER)?);
            ensure_at_most(width.max(height).into(), MAX_GLYPH_SIDE.into(), "an image's size")?;
            let length = (4 * width * height) as usize;
            ensure(length < bytes.len(), "a glyph's pixels are missing")?;
            let mut pixmap = Pixmap::new(width, height).map_err(|_| DecodeError::Limit("an image's size"))?;
            bytemuck::cast_slice_mut(pixmap.pixels_mut()).copy_from_slice(&bytes[bytes.len() - length..]);
            GlyphContent::Image(Arc::new(Image::new(pixmap)), edges)
        }
    };
    Ok(Glyph::of(content, advance))
}
