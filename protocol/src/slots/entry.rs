//! The entries of an `images` message, each of which gives one slot its content.

use std::sync::Arc;

use crate::display::{Resource, TILE_SIDE};
use crate::image::{Image, PackedImage};
use crate::pixmap::Pixmap;
use crate::wire::error::{DecodeError, ensure};
use crate::wire::glyph::{read_glyph, write_glyph};
use crate::wire::hello::Codec;
use crate::wire::reader::Reader;
use crate::wire::spans::{self, Spans};
use crate::wire::writer::Writer;

const IMAGE: u8 = 0;
const PACKED: u8 = 1;
const LETTER: u8 = 2;
const COLOR_GLYPH: u8 = 3;

/// Whether an entry says what kind of resource it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryFormat {
    OnlyImages,
    WithKinds,
}

impl From<Codec> for EntryFormat {
    fn from(codec: Codec) -> Self {
        if codec == Codec::Vector { Self::WithKinds } else { Self::OnlyImages }
    }
}

/// Writes a resource. Of an image, only the `changes` are written if there are some and they are smaller.
pub(super) fn write(format: EntryFormat, resource: &Resource, changes: Option<Spans>, out: &mut Vec<u8>) {
    match resource {
        Resource::Image(image) => {
            out.extend((format == EntryFormat::WithKinds).then_some(IMAGE));
            match changes.filter(|changes| 4 * changes.area() + 4 * (changes.len() as u64) < image.bytes()) {
                Some(changes) => {
                    out.push(0);
                    changes.write(image.pixmap(), out);
                }
                None => {
                    image.size().into_iter().for_each(|side| out.uint(side));
                    out.extend(image.pixmap().bytes());
                }
            }
        }
        Resource::Packed(packed) => {
            out.push(PACKED);
            packed.size().into_iter().for_each(|side| out.uint(side));
            out.counted(packed.data());
        }
        Resource::Glyph(glyph) => {
            out.push(if glyph.outline().is_some() { LETTER } else { COLOR_GLYPH });
            out.counted(&write_glyph(glyph));
        }
    }
}

/// Reads the new content of a slot that holds `old`.
pub(super) fn read(format: EntryFormat, old: Option<&Resource>, reader: &mut Reader) -> Result<Resource, DecodeError> {
    match if format == EntryFormat::WithKinds { reader.byte()? } else { IMAGE } {
        IMAGE => Ok(Resource::Image(Arc::new(Image::new(read_image(old, reader)?)))),
        PACKED => {
            let size = [reader.uint()?, reader.uint()?];
            ensure(size.iter().all(|side| (1..=TILE_SIDE).contains(side)), "a tile is too large or empty")?;
            Ok(Resource::Packed(Arc::new(PackedImage::from_data(size, reader.counted()?.into()))))
        }
        kind @ (LETTER | COLOR_GLYPH) => {
            Ok(Resource::Glyph(Arc::new(read_glyph(reader.counted()?, kind == COLOR_GLYPH)?)))
        }
        _ => Err(DecodeError::Malformed("unknown kind of resource")),
    }
}

/// Reads a whole image, or an edit of the old one.
fn read_image(old: Option<&Resource>, reader: &mut Reader) -> Result<Pixmap, DecodeError> {
    let width = reader.uint()?;
    if width == 0 {
        let Some(Resource::Image(old)) = old else {
            return Err(DecodeError::Malformed("it edits an image that was not sent"));
        };
        let mut pixmap = old.pixmap().clone();
        spans::apply(reader, &mut pixmap)?;
        return Ok(pixmap);
    }
    let height = reader.uint()?;
    let too_large = |_| DecodeError::Limit("an image's size");
    let bytes = reader.take(4 * Pixmap::check_size(width, height).map_err(too_large)?)?;
    let mut pixmap = Pixmap::new(width, height).map_err(too_large)?;
    bytemuck::cast_slice_mut(pixmap.pixels_mut()).copy_from_slice(bytes);
    Ok(pixmap)
}
