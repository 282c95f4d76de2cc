//! Cuts a sheet into its frames, row by row. Partial cells at the right and the bottom are dropped.

use std::collections::BTreeMap;

use spritecast_protocol::{Pixmap, display::TILE_SIDE};
use spritecast_values::Error;

use super::{
    builder::FrameBuilder,
    editor::{FrameEditor, Write},
    frame::FrameImage,
    pyramid::level_places,
};
use crate::{
    formats::pixels::{Reserve, Rows, area, check_frame_pixels, check_size},
    limits::{PLAIN_TILES, SPRITE_FRAMES},
};

/// The frames of a sheet. `reserve` is told their bytes.
pub(super) fn split(sheet: &FrameImage, size: [u32; 2], reserve: Reserve<'_>) -> Result<Vec<FrameImage>, Error> {
    let [columns, rows] = check_grid(sheet.size(), size).map_err(|error| error.at("frame_size"))?;
    if !FrameImage::is_large(size) {
        reserve(sheet.reading_cost() + (columns * rows) as usize * FrameBuilder::new(size).memory())?;
    }
    let (mut frames, mut frame_bytes, mut builders, mut y) = (Vec::new(), 0, Vec::new(), 0);
    sheet.for_each_row(&mut |row| {
        if y == rows * size[1] {
            return Ok(());
        }
        builders.resize_with(columns as usize, || FrameBuilder::new(size));
        if (y % size[1]).is_multiple_of(TILE_SIDE) {
            reserve(sheet.reading_cost() + frame_bytes + builders.iter().map(FrameBuilder::memory).sum::<usize>())?;
        }
        builders.iter_mut().zip(row.chunks_exact(size[0] as usize)).for_each(|(builder, row)| builder.push(row));
        y += 1;
        if y.is_multiple_of(size[1]) {
            frames.extend(builders.drain(..).map(FrameBuilder::finish).inspect(|frame| frame_bytes += frame.memory()));
        }
        Ok(())
    })?;
    Ok(frames)
}

/// Returns the columns and the rows of frames, if there are some and they are within the limits.
fn check_grid([sheet_width, sheet_height]: [u32; 2], size @ [width, height]: [u32; 2]) -> Result<[u32; 2], Error> {
    check_size(size)?;
    let grid = [sheet_width / width, sheet_height / height];
    let count = area(grid);
    if count == 0 {
        return Err(Error::invalid(format!(
            "a frame of {width}x{height} does not fit the {sheet_width}x{sheet_height} image; use a smaller one"
        )));
    }
    if count > SPRITE_FRAMES as u64 {
        return Err(Error::limit(format!(
            "{count} frames are past the limit of {SPRITE_FRAMES} for a sprite; use larger frames, or several sheets"
        )));
    }
    check_frame_pixels(count * area(size)).map(|()| grid)
}

/// The frames of the sheet `new`, given those of `old`. Only the tiles in which the two differ are read.
pub(super) fn split_again(old: &FrameImage, new: &FrameImage, frames: &[FrameImage]) -> Vec<FrameImage> {
    let (size, mut editors) = (frames[0].size(), BTreeMap::new());
    let grid = [0, 1].map(|axis| new.size()[axis] / size[axis]);
    let mut copy = |pixels: &Pixmap, corner: [i32; 2]| {
        let span = |axis: usize| {
            let start = corner[axis] as u32;
            start / size[axis]..(start + pixels.size()[axis]).div_ceil(size[axis]).min(grid[axis])
        };
        for cell in span(1).flat_map(|row| span(0).map(move |column| [column, row])) {
            let index = (cell[1] * grid[0] + cell[0]) as usize;
            let editor =
                editors.entry(index).or_insert_with(|| FrameEditor::new(&frames[index], PLAIN_TILES / frames.len()));
            editor.write(pixels, [0, 1].map(|axis| corner[axis] - (cell[axis] * size[axis]) as i32), Write::Replace);
        }
    };
    match (old, new) {
        (FrameImage::Tiled(old), FrameImage::Tiled(new)) => {
            let tiles = level_places(new.size(), 0).zip(old.levels[0].iter().zip(&new.levels[0]));
            for ((_, place), (_, tile)) in tiles.filter(|(_, (old, new))| old.hash != new.hash) {
                copy(&tile.pixels(), [place.x(), place.y()]);
            }
        }
        (_, FrameImage::Plain(image)) => copy(image.pixmap(), [0; 2]),
        (FrameImage::Plain(_), FrameImage::Tiled(_)) => unreachable!("the two sheets have one size"),
    }
    let mut frames = frames.to_vec();
    editors.into_iter().for_each(|(index, editor)| frames[index] = editor.finish());
    frames
}
