//! Cuts the frames of a sheet or an atlas out of its page, turns them upright, and restores what was trimmed.

use std::collections::BTreeMap;

use spritecast_protocol::{Pixel, Pixmap, ViewRect, display::TILE_SIDE};
use spritecast_values::Error;

use super::{
    builder::FrameBuilder,
    editor::{FrameEditor, Write},
    frame::FrameImage,
    pyramid::level_places,
};
use crate::{
    formats::{
        atlas::Region,
        pixels::{Reserve, Rows, area, check_frame_pixels},
    },
    limits::{PLAIN_TILES, SPRITE_PIXELS},
    transform::{canvas, crop},
};

/// The frames of a sheet, which is read once from top to bottom. `reserve` is told their bytes.
pub(super) fn split(sheet: &FrameImage, regions: &[Region], reserve: Reserve<'_>) -> Result<Vec<FrameImage>, Error> {
    regions.iter().try_for_each(|region| region.check(sheet.size()))?;
    check_frame_pixels(regions.iter().map(|region| area(region.size)).sum(), SPRITE_PIXELS)?;
    let is_large = |region: &Region| FrameImage::is_large(region.size);
    let small = regions.iter().filter(|region| !is_large(region)).map(|region| FrameBuilder::new(region.size).memory());
    let mut held = sheet.reading_cost() + small.sum::<usize>();
    reserve(held)?;

    let mut waiting: Vec<_> = regions.iter().enumerate().collect();
    waiting.sort_by_key(|(_, region)| std::cmp::Reverse(region.corner[1]));
    let (mut frames, mut cuts, mut y) = (vec![None; regions.len()], Vec::new(), 0_u32);
    sheet.for_each_row(&mut |row| {
        let running = cuts.len();
        while let Some((index, region)) = waiting.pop_if(|(_, region)| region.corner[1] == y) {
            cuts.push(Cut { index, region, builder: FrameBuilder::new(region.size), rows: 0, turned: Vec::new() });
        }
        if cuts.len() > running || y.is_multiple_of(TILE_SIDE) {
            reserve(held + cuts.iter().map(Cut::extra_memory).sum::<usize>())?;
        }
        cuts.iter_mut().for_each(|cut| cut.push(row));
        y += 1;
        for cut in cuts.extract_if(.., |cut| y >= cut.region.corner[1] + cut.region.stored_size()[1]) {
            let (index, region) = (cut.index, cut.region);
            let frame = cut.finish();
            held += if is_large(region) { frame.memory() } else { 0 };
            frames[index] = Some(frame);
        }
        Ok(())
    })?;
    Ok(frames.into_iter().map(|frame| frame.expect("every region starts inside the sheet")).collect())
}

/// A frame that has been given some of its rows of the sheet.
struct Cut<'a> {
    index: usize,
    region: &'a Region,
    builder: FrameBuilder,
    /// How many rows the builder has.
    rows: u32,
    /// The rows of a turned frame, which are its columns.
    turned: Vec<Pixel>,
}

impl Cut<'_> {
    /// What it holds beyond the pixels of a small frame.
    fn extra_memory(&self) -> usize {
        let Region { size, trimmed_size, is_turned, .. } = *self.region;
        let turned = if is_turned { size_of::<Pixel>() * area(trimmed_size) as usize } else { 0 };
        turned + if FrameImage::is_large(size) { self.builder.memory() } else { 0 }
    }

    fn push(&mut self, sheet_row: &[Pixel]) {
        let stored_size = self.region.stored_size();
        if area(stored_size) == 0 {
            return;
        }
        let pixels = &sheet_row[self.region.corner[0] as usize..][..stored_size[0] as usize];
        if self.region.is_turned {
            self.turned.reserve_exact(area(stored_size) as usize - self.turned.len());
            self.turned.extend_from_slice(pixels);
        } else {
            self.push_upright(pixels);
        }
    }

    fn push_upright(&mut self, pixels: &[Pixel]) {
        let Region { size: [width, _], offset: [left, top], .. } = *self.region;
        self.pad_to(top);
        if pixels.len() == width as usize {
            self.builder.push(pixels);
        } else {
            let mut row = vec![Pixel::TRANSPARENT; width as usize];
            row[left as usize..][..pixels.len()].copy_from_slice(pixels);
            self.builder.push(&row);
        }
        self.rows += 1;
    }

    /// Adds transparent rows until there are `rows`.
    fn pad_to(&mut self, rows: u32) {
        if self.rows < rows {
            let clear = vec![Pixel::TRANSPARENT; self.region.size[0] as usize];
            (self.rows..rows).for_each(|_| self.builder.push(&clear));
            self.rows = rows;
        }
    }

    fn finish(mut self) -> FrameImage {
        let (turned, height) = (std::mem::take(&mut self.turned), self.region.trimmed_size[1] as usize);
        if !turned.is_empty() {
            (0..height).for_each(|y| self.push_upright(&upright_row(&turned, height, y)));
        }
        self.pad_to(self.region.size[1]);
        self.builder.finish()
    }
}

/// Row `y` of a picture of `height` rows, from its pixels after a quarter turn clockwise.
fn upright_row(turned: &[Pixel], height: usize, y: usize) -> Vec<Pixel> {
    turned.chunks_exact(height).map(|column| column[height - 1 - y]).collect()
}

/// The frames of the sheet `new`, given those of `old`. Only the tiles in which the two differ are read.
pub(super) fn split_again(
    old: &FrameImage,
    new: &FrameImage,
    regions: &[Region],
    frames: &[FrameImage],
) -> Vec<FrameImage> {
    let mut editors = BTreeMap::new();
    let mut copy = |pixels: &Pixmap, place: ViewRect| {
        for (index, region) in regions.iter().enumerate() {
            let ([left, top], [width, height]) = (region.corner.map(u32::cast_signed), region.stored_size());
            let stored = ViewRect::new(left, top, width, height);
            let part = stored.intersection(place);
            if part.is_empty() {
                continue;
            }
            let mut piece =
                crop(pixels, ViewRect::new(part.x() - place.x(), part.y() - place.y(), part.width(), part.height()));
            let mut corner = [part.x() - left, part.y() - top];
            if region.is_turned {
                let mut upright = canvas([part.height(), part.width()]);
                for y in 0..part.width() {
                    upright.row_mut(y).copy_from_slice(&upright_row(piece.pixels(), part.width() as usize, y as usize));
                }
                (piece, corner) = (upright, [corner[1], stored.right() - part.right()]);
            }
            let editor =
                editors.entry(index).or_insert_with(|| FrameEditor::new(&frames[index], PLAIN_TILES / frames.len()));
            editor.write(&piece, [0, 1].map(|axis| corner[axis] + region.offset[axis].cast_signed()), Write::Replace);
        }
    };
    match (old, new) {
        (FrameImage::Tiled(old), FrameImage::Tiled(new)) => {
            let tiles = level_places(new.size(), 0).zip(old.levels[0].iter().zip(&new.levels[0]));
            for ((_, place), (_, tile)) in tiles.filter(|(_, (old, new))| old.hash != new.hash) {
                copy(&tile.pixels(), place);
            }
        }
        (_, FrameImage::Plain(image)) => copy(image.pixmap(), image.pixmap().bounds()),
        (FrameImage::Plain(_), FrameImage::Tiled(_)) => unreachable!("the two sheets have one size"),
    }
    let mut frames = frames.to_vec();
    editors.into_iter().for_each(|(index, editor)| frames[index] = editor.finish());
    frames
}
