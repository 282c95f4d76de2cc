//! Reads a glyph that its font holds as pixels, in a CBDT or an sbix table.

use std::sync::Arc;

use skrifa::font::glyph::bitmap::{Origin, Pixels};
use spritecast_protocol::{Image, Pixel, Pixmap};

use crate::{
    limits::GLYPH_IMAGE_SIDE,
    text::{display_glyph::subdivision, face::Face},
    vector::picture::Picture,
};

/// The size in pixels to the em that is taken from a font which has several. One picture has to serve every zoom.
const STRIKE_SIZE: f32 = 128.0;

pub(super) fn picture(face: &Face, id: u32) -> Option<Picture> {
    let glyph = face.instance.bitmap_strikes().select_bitmap(id.into(), Some(STRIKE_SIZE))?;
    let pixmap = match glyph.pixels() {
        Pixels::Png(file) => decode_png(file)?,
        Pixels::Bgra(rows) => {
            let premultiplied = |&[blue, green, red, alpha]: &[u8; 4]| {
                Pixel([red, green, blue, alpha].map(|channel| channel.min(alpha)))
            };
            pixmap_of([rows.width(), rows.height()], rows.data().as_chunks().0.iter().map(premultiplied))?
        }
        _ => return None,
    };
    let [across, down] = [glyph.ppem_x(), glyph.ppem_y()].map(|size| face.units_per_em / f64::from(size));
    let [width, height] = [f64::from(glyph.width()) * across, f64::from(glyph.height()) * down];
    let left = f64::from(glyph.x_bearing()) + f64::from(glyph.inner_x_bearing()) * across;
    let corner = f64::from(glyph.y_bearing()) + f64::from(glyph.inner_y_bearing()) * down;
    let top = if glyph.origin() == Origin::TopLeft { corner } else { corner + height };
    let edges = [left, -top, left + width, height - top].map(|edge| (edge * subdivision(&face.font)).round() as i32);
    (edges[0] < edges[2] && edges[1] < edges[3]).then(|| Picture::of_image(Arc::new(Image::new(pixmap)), edges))
}

fn decode_png(file: &[u8]) -> Option<Pixmap> {
    let mut reader = image::ImageReader::with_format(std::io::Cursor::new(file), image::ImageFormat::Png);
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(GLYPH_IMAGE_SIDE), Some(GLYPH_IMAGE_SIDE));
    limits.max_alloc = Some(16 * u64::from(GLYPH_IMAGE_SIDE * GLYPH_IMAGE_SIDE));
    reader.limits(limits);
    let decoded = reader.decode().ok()?.into_rgba8();
    pixmap_of(decoded.dimensions().into(), decoded.pixels().map(|pixel| Pixel::from_straight(pixel.0)))
}

pub(super) fn pixmap_of([width, height]: [u32; 2], pixels: impl Iterator<Item = Pixel>) -> Option<Pixmap> {
    let mut pixmap = Pixmap::new(width, height).ok()?;
    pixmap.pixels_mut().iter_mut().zip(pixels).for_each(|(place, pixel)| *place = pixel);
    Some(pixmap)
}
