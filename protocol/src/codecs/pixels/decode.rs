//! The decoder of the `pixels` codec, which applies a frame to the viewer's picture.

use std::sync::Arc;

use super::shape::extract_shape;
use crate::blit_list::{Background, Blit, BlitList};
use crate::compositor;
use crate::damage::Damage;
use crate::geometry::{ViewRect, WorldRect};
use crate::image::Image;
use crate::limits::{MAX_ITEMS, MAX_OVERDRAW, MAX_SHAPES, max_shape_pixels};
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;
use crate::slots::SlotStore;
use crate::wire::error::{DecodeError, ensure, ensure_at_most};
use crate::wire::reader::Reader;
use crate::wire::{packed, spans};

/// A decoded frame's view and world size, and the tiles that it repainted.
pub(crate) struct DecodedFrame {
    pub(crate) view: WorldRect,
    pub(crate) world_size: [u32; 2],
    pub(crate) damage: Damage,
}

/// Applies a frame's body to `picture`, which is `None` before the first frame.
pub(crate) fn decode(
    body: &[u8],
    store: &SlotStore,
    picture: &mut Option<Pixmap>,
) -> Result<DecodedFrame, DecodeError> {
    let content = packed::unpack(body)?;
    let mut reader = Reader(&content);
    let view: WorldRect = reader.rect()?;
    let too_large = |_| DecodeError::Limit("a view's size");
    Pixmap::check_size(view.width(), view.height()).map_err(too_large)?;
    let world_size = [reader.uint()?, reader.uint()?];
    let background = match reader.byte()? {
        0 => Background::Color(Pixel(reader.array()?)),
        1 => Background::Tiled(store.image(reader.uint()?)?.clone()),
        _ => return Err(DecodeError::Malformed("unknown kind of background")),
    };
    let mut damage = Damage::none(view.width(), view.height());
    spans::read_runs(&mut reader, damage.tiles().len(), |run| {
        damage.tiles_mut()[run].fill(true);
        Ok(())
    })?;
    let mut images = read_shapes(&mut reader, store, picture.as_ref(), view)?;
    let items = read_copies(&mut reader, store, &mut images)?;
    let list = BlitList { tick: 0, view, world_size, background, images, items };
    ensure_at_most(list.overdraw(), MAX_OVERDRAW, "the pixels drawn for a frame")?;

    let picture = match picture {
        Some(picture) if (picture.width(), picture.height()) == (view.width(), view.height()) => picture,
        _ => {
            ensure(damage.is_full(), "it leaves out tiles of a new picture")?;
            picture.insert(Pixmap::new(view.width(), view.height()).map_err(too_large)?)
        }
    };
    compositor::redraw(&list, &damage, picture);
    spans::apply(&mut reader, picture)?;
    ensure(reader.0.is_empty(), "bytes follow its end")?;
    Ok(DecodedFrame { view, world_size, damage })
}

fn read_shapes(
    reader: &mut Reader,
    store: &SlotStore,
    picture: Option<&Pixmap>,
    view: WorldRect,
) -> Result<Vec<Arc<Image>>, DecodeError> {
    let count = reader.uint()?;
    ensure_at_most(count, MAX_SHAPES, "shapes")?;
    let mut area = 0;
    let read_shape = |_| {
        let stencil = reader.uint::<u32>()?.checked_sub(1).map(|slot| store.image(slot)).transpose()?;
        let crop = ViewRect::new(reader.uint()?, reader.uint()?, reader.uint()?, reader.uint()?);
        let source = [reader.int()?, reader.int()?];
        area += crop.area();
        ensure_at_most(area, max_shape_pixels(view.area()), "the pixels of shapes")?;
        let is_covered = stencil.is_none_or(|stencil| stencil.pixmap().bounds().intersection(crop) == crop);
        ensure(is_covered, "a shape is outside its outline")?;
        let shape = extract_shape(picture, source, crop, stencil.map(Arc::as_ref));
        Ok(Arc::new(Image::new(shape.map_err(|_| DecodeError::Limit("a shape's size"))?)))
    };
    (0..count).map(read_shape).collect()
}

/// Reads the copies. `images` holds the shapes, and the stored images that copies refer to are appended to it.
fn read_copies(reader: &mut Reader, store: &SlotStore, images: &mut Vec<Arc<Image>>) -> Result<Vec<Blit>, DecodeError> {
    let shapes = images.len() as u32;
    let count = reader.uint()?;
    ensure_at_most(count, MAX_ITEMS, "copies")?;
    let read_copy = |_| {
        let shape: u32 = reader.uint()?;
        let position = [reader.int()?, reader.int()?];
        let Some(slot) = shape.checked_sub(shapes) else { return Ok(Blit::fixed(shape, position)) };
        images.push(store.image(slot)?.clone());
        Ok(Blit { opacity: reader.byte()?, ..Blit::fixed(images.len() as u32 - 1, position) })
    };
    (0..count).map(read_copy).collect()
}
