//! Puts the pixels of a grid together from the images of its cells, at any level of detail.
//!
//! A coarser level samples the cells at fewer points, so it costs no more than a fine one. Each point is covered by just
//! the images that cover it in the finest level, which is why tiles that interlock there leave no seam.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashMap;

use super::cache::{Key, Purpose};
use super::work::{DrawError, Work};
use crate::display::{Grid, halve, level_size};
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// Returns an image after so many halvings.
pub(super) type Reduce<'a> = &'a dyn Fn(&Arc<Image>, u32, &mut Work) -> Result<Arc<Image>, DrawError>;

/// `area` of a level as it lies in the level that is so many `halvings` finer, and cut to the `size` of that.
fn enlarged(area: ViewRect, halvings: u32, size: [u32; 2]) -> ViewRect {
    let edge = |edge: i32, axis: usize| (i64::from(edge) << halvings).min(size[axis].into()) as i32;
    ViewRect::from_edges(edge(area.x(), 0), edge(area.y(), 1), edge(area.right(), 0), edge(area.bottom(), 1))
}

/// A hash of all that the pixels of `area` of a level depend on. It stays the same while other cells come and go, and
/// while the images of other values change.
pub(super) fn id_of(grid: &Grid, level: u32, area: ViewRect, work: &mut Work) -> Result<u128, DrawError> {
    let layout = grid.layout();
    let source = enlarged(area, level - layout.level, level_size(layout.size, layout.level));
    let chunks = Grid::chunks_of(layout.lattice.cells_under(source, grid.palette().reach(), grid.cells()));
    let mut key = Key::new(Purpose::Cells, 0).with(&layout.to_numbers().map(i64::from));
    // Looking up the values pays only while there are few of them.
    let is_by_value = chunks.area() <= 16;
    for place in (chunks.y()..chunks.bottom()).flat_map(|y| (chunks.x()..chunks.right()).map(move |x| [x, y])) {
        let chunk = grid.chunk(place);
        let values = if is_by_value { chunk.values() } else { &[] };
        work.charge(Work::EDGE * (1 + values.len() as u64))?;
        key = key.with(&place.map(i64::from)).with_id(chunk.id());
        for entry in values.iter().filter_map(|&value| grid.palette().get(value)) {
            let (id, [x, y]) = (entry.image.id().0, entry.offset);
            key = key.with(&[entry.value.into(), id as i64, (id >> 64) as i64, x.into(), y.into()]);
        }
    }
    Ok(key.with_id(if is_by_value { 0 } else { grid.palette().id() }).id())
}

/// The pixels of `area` of a level.
pub(super) fn compose(
    grid: &Grid,
    level: u32,
    area: ViewRect,
    reduce: Reduce<'_>,
    work: &mut Work,
) -> Result<Pixmap, DrawError> {
    let layout = grid.layout();
    match level - layout.level {
        halvings if halvings == 0 || layout.is_flush => sample(grid, halvings, area, reduce, work),
        halvings => {
            let finer = enlarged(area, 1, level_size(layout.size, level - 1));
            Ok(halve(&sample(grid, halvings - 1, finer, reduce, work)?))
        }
    }
}

/// The colour of `mean` with another alpha.
#[inline]
pub(crate) fn with_alpha(mean: Pixel, alpha: u8) -> Pixel {
    match mean.alpha() {
        own if own == alpha => mean,
        0 => Pixel::TRANSPARENT,
        own => Pixel(mean.0.map(|channel| (u32::from(channel) * u32::from(alpha) / u32::from(own)).min(255) as u8)),
    }
}

/// `area` of the picture whose pixel x, y shows the point `x << halvings`, `y << halvings` of the layout's level.
fn sample(
    grid: &Grid,
    halvings: u32,
    area: ViewRect,
    reduce: Reduce<'_>,
    work: &mut Work,
) -> Result<Pixmap, DrawError> {
    let layout = grid.layout();
    let (mut picture, mut reduced) = (Pixmap::new(area.width(), area.height())?, HashMap::default());
    let first_point = |edge: i32| ((i64::from(edge) + (1 << halvings) - 1) >> halvings) as i32;
    let mut draw = |value: u32, image: &Arc<Image>, rect: ViewRect, work: &mut Work| -> Result<(), DrawError> {
        let [left, top, right, bottom] = [rect.x(), rect.y(), rect.right(), rect.bottom()].map(first_point);
        let part = ViewRect::from_edges(left, top, right, bottom).intersection(area);
        if part.is_empty() {
            return Ok(());
        }
        work.charge(part.area() * if halvings == 0 { 1 } else { Work::SAMPLE })?;
        let columns = (part.x() - area.x()) as usize..(part.right() - area.x()) as usize;
        if halvings == 0 {
            for y in part.y()..part.bottom() {
                let target = &mut picture.row_mut((y - area.y()) as u32)[columns.clone()];
                let source = &image.pixmap().row((y - rect.y()) as u32)[(part.x() - rect.x()) as usize..];
                match image.is_opaque() {
                    true => target.copy_from_slice(&source[..columns.len()]),
                    false => target.iter_mut().zip(source).for_each(|(below, pixel)| *below = pixel.over(*below)),
                }
            }
            return Ok(());
        }
        let means: &Arc<Image> = match reduced.get(&value) {
            Some(means) => means,
            None => &*reduced.entry(value).or_insert(reduce(image, halvings, work)?),
        };
        for y in part.y()..part.bottom() {
            let row = ((y << halvings) - rect.y()) as u32;
            let (exact, means) = (image.pixmap().row(row), means.pixmap().row(row >> halvings));
            for (below, x) in picture.row_mut((y - area.y()) as u32)[columns.clone()].iter_mut().zip(part.x()..) {
                let column = ((x << halvings) - rect.x()) as usize;
                let mean = means[column >> halvings];
                *below = if layout.is_flush { mean } else { with_alpha(mean, exact[column].alpha()) }.over(*below);
            }
        }
        Ok(())
    };
    let outcome = grid.visit(enlarged(area, halvings, level_size(layout.size, layout.level)), |entry, corner| {
        let drawn = work
            .charge(Work::EDGE)
            .and_then(|()| entry.map_or(Ok(()), |entry| draw(entry.value, &entry.image, entry.rect(corner), work)));
        drawn.err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    });
    outcome.break_value().map_or(Ok(picture), Err)
}
