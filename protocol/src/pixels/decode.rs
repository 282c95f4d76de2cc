//! Applies a frame to the viewer's picture.

use std::sync::Arc;

use super::shape::lift;
use crate::damage::Damage;
use crate::images::Store;
use crate::limits::{MAX_ITEMS, MAX_OVERDRAW, MAX_SHAPES, max_shape_pixels};
use crate::wire::reader::Reader;
use crate::wire::{ensure, packed, spans, within};
use crate::{Background, DecodeError, DisplayList, Image, Item, Pixel, Pixmap, ViewRect, WorldRect, compositor};

/// What a frame shows, and what it drew.
pub(crate) struct Decoded {
    pub(crate) view: WorldRect,
    pub(crate) world_size: [u32; 2],
    pub(crate) damage: Damage,
}

/// Takes a frame's body. There is no picture before the first.
pub(crate) fn decode(body: &[u8], store: &Store, picture: &mut Option<Pixmap>) -> Result<Decoded, DecodeError> {
    let content = packed::unpack(body)?;
    let mut reader = Reader(&content);
    let view: WorldRect = reader.rect()?;
    let too_large = |_| DecodeError::Limit("a view's size");
    Pixmap::check(view.width(), view.height()).map_err(too_large)?;
    let world_size = [reader.uint()?, reader.uint()?];
    let background = match reader.byte()? {
        0 => Background::Color(Pixel(reader.array()?)),
        1 => Background::Tiled(store.get(reader.uint()?)?.clone()),
        _ => return Err(DecodeError::Malformed("unknown kind of background")),
    };
    let mut damage = Damage::none(view.width(), view.height());
    spans::read_runs(&mut reader, damage.tiles().len(), |run| {
        damage.tiles_mut()[run].fill(true);
        Ok(())
    })?;
    let mut images = read_shapes(&mut reader, store, picture.as_ref(), view)?;
    let items = read_copies(&mut reader, store, &mut images)?;
    let list = DisplayList { tick: 0, view, world_size, background, images, items };
    within(list.overdraw(), MAX_OVERDRAW, "the pixels drawn for a frame")?;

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
    Ok(Decoded { view, world_size, damage })
}

fn read_shapes(
    reader: &mut Reader,
    store: &Store,
    picture: Option<&Pixmap>,
    view: WorldRect,
) -> Result<Vec<Arc<Image>>, DecodeError> {
    let count = reader.uint()?;
    within(count, MAX_SHAPES, "shapes")?;
    let mut area = 0;
    let read_shape = |_| {
        let outline = reader.uint::<u32>()?.checked_sub(1).map(|slot| store.get(slot)).transpose()?;
        let crop = ViewRect::new(reader.uint()?, reader.uint()?, reader.uint()?, reader.uint()?);
        let source = [reader.int()?, reader.int()?];
        area += crop.area();
        within(area, max_shape_pixels(view.area()), "the pixels of shapes")?;
        let is_covered = outline.is_none_or(|outline| outline.pixmap().bounds().intersection(crop) == crop);
        ensure(is_covered, "a shape is outside its outline")?;
        let shape = lift(picture, source, crop, outline.map(Arc::as_ref));
        Ok(Arc::new(Image::new(shape.map_err(|_| DecodeError::Limit("a shape's size"))?)))
    };
    (0..count).map(read_shape).collect()
}

/// `images` holds the shapes, and gains the kept images that the copies name.
fn read_copies(reader: &mut Reader, store: &Store, images: &mut Vec<Arc<Image>>) -> Result<Vec<Item>, DecodeError> {
    let shapes = images.len() as u32;
    let count = reader.uint()?;
    within(count, MAX_ITEMS, "copies")?;
    let read_copy = |_| {
        let shape: u32 = reader.uint()?;
        let position = [reader.int()?, reader.int()?];
        let Some(slot) = shape.checked_sub(shapes) else { return Ok(Item::fixed(shape, position)) };
        images.push(store.get(slot)?.clone());
        Ok(Item { opacity: reader.byte()?, ..Item::fixed(images.len() as u32 - 1, position) })
    };
    (0..count).map(read_copy).collect()
}
