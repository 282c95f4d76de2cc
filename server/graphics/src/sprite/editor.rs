//! Makes a changed copy of a frame. The copy of a pyramid shares every tile that has not changed.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use spritecast_protocol::{
    Image, Pixel, Pixmap, ViewRect,
    display::{TILE_SIDE, halve, level_size},
};

use super::{
    frame::FrameImage,
    pyramid::{HashedTile, Pyramid, places},
};
use crate::transform::paste;

/// Past this many, the tiles that are being changed are put back into the pyramid before another is taken out.
const MAX_OPEN_TILES: usize = 128;

/// How pixels are written to a frame.
#[derive(Clone, Copy)]
pub(crate) enum Write<'a> {
    Replace,
    /// Combines a run of the frame with as many pixels of the source. A transparent one must change nothing.
    Blend(&'a dyn Fn(&mut [Pixel], &[Pixel])),
}

/// A copy of a frame that is being changed.
pub(crate) struct FrameEditor(Content);

enum Content {
    Plain(Pixmap),
    Tiled(PyramidEditor),
}

impl FrameEditor {
    /// `max_plain` is how many tiles may stay uncompressed.
    pub(super) fn new(frame: &FrameImage, max_plain: usize) -> Self {
        Self(match frame {
            FrameImage::Plain(image) => Content::Plain(image.pixmap().clone()),
            FrameImage::Tiled(pyramid) => {
                let (size, levels, plain) = (pyramid.size(), pyramid.levels.clone(), pyramid.plain.clone());
                Content::Tiled(PyramidEditor { size, levels, plain, max_plain, open: BTreeMap::new() })
            }
        })
    }

    /// Writes `source` with its top-left at `corner`. What lies outside the frame is left out.
    pub fn write(&mut self, source: &Pixmap, corner: [i32; 2], how: Write<'_>) {
        let source =
            Placed { pixels: source, rect: ViewRect::new(corner[0], corner[1], source.width(), source.height()) };
        match &mut self.0 {
            Content::Plain(pixmap) => source.write_to(pixmap, [0; 2], how),
            Content::Tiled(pyramid) => pyramid.write(&source, how),
        }
    }

    pub(super) fn finish(self) -> FrameImage {
        match self.0 {
            Content::Plain(pixmap) => FrameImage::plain(pixmap),
            Content::Tiled(mut editor) => {
                editor.close_tiles();
                FrameImage::Tiled(Arc::new(Pyramid::new(editor.size, editor.levels, editor.plain, None)))
            }
        }
    }
}

/// Pixels, and where they lie in a frame.
struct Placed<'a> {
    pixels: &'a Pixmap,
    rect: ViewRect,
}

impl Placed<'_> {
    /// The rows of a part of the frame that lies inside these pixels.
    fn rows(&self, part: ViewRect) -> impl Iterator<Item = &[Pixel]> {
        let left = (part.x() - self.rect.x()) as usize;
        (part.y()..part.bottom())
            .map(move |y| &self.pixels.row((y - self.rect.y()) as u32)[left..][..part.width() as usize])
    }

    /// Writes to a piece of the frame whose top-left is at `left`, `top`.
    fn write_to(&self, target: &mut Pixmap, [left, top]: [i32; 2], how: Write<'_>) {
        let part = self.rect.intersection(ViewRect::new(left, top, target.width(), target.height()));
        if part.is_empty() {
            return;
        }
        for (y, source) in ((part.y() - top) as u32..).zip(self.rows(part)) {
            let run = &mut target.row_mut(y)[(part.x() - left) as usize..][..source.len()];
            match how {
                Write::Replace => run.copy_from_slice(source),
                Write::Blend(blend) => blend(run, source),
            }
        }
    }
}

struct PyramidEditor {
    size: [u32; 2],
    levels: Vec<Vec<HashedTile>>,
    plain: VecDeque<[usize; 2]>,
    max_plain: usize,
    /// The tiles of level 0 that are being changed, by their number.
    open: BTreeMap<usize, Pixmap>,
}

impl PyramidEditor {
    fn write(&mut self, source: &Placed<'_>, how: Write<'_>) {
        let area = source.rect.intersection(ViewRect::new(0, 0, self.size[0], self.size[1]));
        for (number, place) in places(self.size, area) {
            let is_clear = |row: &[Pixel]| row.iter().all(|pixel| pixel.alpha() == 0);
            if matches!(how, Write::Blend(_)) && source.rows(place.intersection(area)).all(is_clear) {
                continue;
            }
            let number = number as usize;
            if self.open.len() >= MAX_OPEN_TILES && !self.open.contains_key(&number) {
                self.close_tiles();
            }
            let tile = self.open.entry(number).or_insert_with(|| self.levels[0][number].pixels().into_owned());
            source.write_to(tile, [place.x(), place.y()], how);
        }
    }

    /// Puts the open tiles back, and makes their parts of the coarser levels again.
    fn close_tiles(&mut self) {
        let (size, mut changed) = (self.size, std::mem::take(&mut self.open));
        let columns = |level: usize| level_size(size, level as u32)[0].div_ceil(TILE_SIDE) as usize;
        for level in 0..self.levels.len() {
            for (number, pixmap) in std::mem::take(&mut changed) {
                let image = Image::new(pixmap);
                if image.id() == self.levels[level][number].hash {
                    continue;
                }
                if let Some(parents) = self.levels.get(level + 1) {
                    let [column, row] = [number % columns(level), number / columns(level)];
                    let parent = row / 2 * columns(level + 1) + column / 2;
                    let parent = changed.entry(parent).or_insert_with(|| parents[parent].pixels().into_owned());
                    paste(
                        parent,
                        [column, row].map(|index| index as u32 % 2 * (TILE_SIDE / 2)),
                        &halve(image.pixmap()),
                    );
                }
                self.put([level, number], image);
            }
        }
    }

    /// Stores a tile uncompressed, and compresses the least recently changed if there are then too many such.
    fn put(&mut self, place @ [level, number]: [usize; 2], image: Image) {
        self.levels[level][number] = HashedTile::plain(image);
        self.plain.retain(|&other| other != place);
        self.plain.push_back(place);
        while self.plain.len() > self.max_plain
            && let Some([level, number]) = self.plain.pop_front()
        {
            let tile = &mut self.levels[level][number];
            let packed = HashedTile::packed(&tile.pixels(), tile.hash);
            *tile = packed;
        }
    }
}
