//! Builds frames from their rows. A large frame is compressed as its rows arrive, and is never in memory as a whole.

use std::{collections::VecDeque, sync::Arc};

use spritecast_protocol::{
    ImageId, Pixel, Pixmap,
    display::{TILE_SIDE, halve, level_size},
};
use spritecast_values::Error;
use xxhash_rust::xxh3::Xxh3;

use super::{
    frame::FrameImage,
    pyramid::{HashedTile, Pyramid, image_hasher, level_count, level_places},
};
use crate::{
    formats::pixels::{Reserve, RowSink, area},
    transform::{canvas, paste},
};

/// Collects the frames whose rows `decode` gives, and returns them with its result. `reserve` is told their bytes.
pub(super) fn collect_frames<T>(
    reserve: Reserve<'_>,
    decode: impl FnOnce(RowSink<'_>) -> Result<T, Error>,
) -> Result<(Vec<FrameImage>, T), Error> {
    let mismatch = || Error::invalid("the image is damaged, and its rows do not match its size; save it again");
    let (mut frames, mut frame_bytes, mut current) = (Vec::new(), 0, None::<FrameBuilder>);
    let result = decode(&mut |size, row| {
        if row.len() != size[0] as usize {
            return Err(mismatch());
        }
        let builder = current.get_or_insert_with(|| FrameBuilder::new(size));
        if builder.rows.is_multiple_of(TILE_SIDE) {
            reserve(frame_bytes + builder.memory())?;
        }
        builder.push(row);
        if let Some(frame) = current.take_if(|builder| builder.rows == size[1]).map(FrameBuilder::finish) {
            frame_bytes += frame.memory();
            frames.push(frame);
        }
        Ok(())
    })?;
    if current.is_some() { Err(mismatch()) } else { Ok((frames, result)) }
}

/// A frame of one colour.
pub(super) fn filled(size: [u32; 2], fill: Pixel) -> FrameImage {
    let picture = |size| {
        let mut picture = canvas(size);
        picture.pixels_mut().fill(fill);
        picture
    };
    if !FrameImage::is_large(size) {
        return FrameImage::plain(picture(size));
    }
    let mut tiles = foldhash::HashMap::default();
    let mut tile = |size: [u32; 2]| {
        let pack = || {
            let picture = picture(size);
            HashedTile::packed(&picture, HashedTile::hash_of(&picture))
        };
        tiles.entry(size).or_insert_with(pack).clone()
    };
    let levels =
        (0..level_count(size)).map(|level| level_places(size, level).map(|(_, place)| tile(place.size())).collect());
    FrameImage::Tiled(Arc::new(Pyramid::new(size, levels.collect(), VecDeque::new(), None)))
}

/// A frame that has been given some of its rows.
pub(super) struct FrameBuilder {
    size: [u32; 2],
    rows: u32,
    /// `None` until the first row, so that the memory can be reserved before it is taken.
    content: Option<Content>,
}

enum Content {
    Plain(Pixmap),
    Tiled(Box<PyramidBuilder>),
}

impl FrameBuilder {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, rows: 0, content: None }
    }

    /// The most bytes that it holds until it has been given another [`TILE_SIDE`] rows.
    pub fn memory(&self) -> usize {
        if !FrameImage::is_large(self.size) {
            return size_of::<Pixel>() * area(self.size) as usize;
        }
        // A row of tiles is open in each level, and those of the coarser levels are together as large as the first.
        let open = 2 * size_of::<Pixel>() * area([self.size[0], TILE_SIDE.min(self.size[1])]) as usize;
        open + if let Some(Content::Tiled(pyramid)) = &self.content { pyramid.packed_bytes } else { 0 }
    }

    pub fn push(&mut self, row: &[Pixel]) {
        let content = self.content.get_or_insert_with(|| match FrameImage::is_large(self.size) {
            true => Content::Tiled(Box::new(PyramidBuilder::new(self.size))),
            false => Content::Plain(canvas(self.size)),
        });
        match content {
            Content::Plain(pixmap) => pixmap.row_mut(self.rows).copy_from_slice(row),
            Content::Tiled(pyramid) => pyramid.push(self.rows, row),
        }
        self.rows += 1;
    }

    /// The frame, once it has been given every row.
    pub fn finish(self) -> FrameImage {
        match self.content.expect("a frame has a row") {
            Content::Plain(pixmap) => FrameImage::plain(pixmap),
            Content::Tiled(builder) => {
                let image_hash = builder.hasher.map(|hasher| ImageId(hasher.digest128()));
                FrameImage::Tiled(Arc::new(Pyramid::new(self.size, builder.levels, VecDeque::new(), image_hash)))
            }
        }
    }
}

struct PyramidBuilder {
    size: [u32; 2],
    /// The finished tiles of each level.
    levels: Vec<Vec<HashedTile>>,
    /// The row of tiles that is being filled in each level, or none.
    open: Vec<Vec<Pixmap>>,
    /// The finished tiles by the hash of their pixels, so that equal ones are shared.
    distinct: foldhash::HashMap<ImageId, HashedTile>,
    packed_bytes: usize,
    hasher: Option<Xxh3>,
}

impl PyramidBuilder {
    fn new(size: [u32; 2]) -> Self {
        let count = level_count(size) as usize;
        let (levels, open) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        Self { size, levels, open, distinct: Default::default(), packed_bytes: 0, hasher: image_hasher(size) }
    }

    fn push(&mut self, y: u32, row: &[Pixel]) {
        if let Some(hasher) = &mut self.hasher {
            hasher.update(bytemuck::cast_slice(row));
        }
        for (tile, pixels) in self.open_tiles(0, y).iter_mut().zip(row.chunks(TILE_SIDE as usize)) {
            tile.row_mut(y % TILE_SIDE).copy_from_slice(pixels);
        }
        self.close_if_full(0, y + 1);
    }

    /// The row of tiles that row `y` of a level lies in.
    fn open_tiles(&mut self, level: usize, y: u32) -> &mut [Pixmap] {
        if self.open[level].is_empty() {
            let [width, height] = level_size(self.size, level as u32);
            let tile = |left| canvas([width - left, height - y].map(|rest| rest.min(TILE_SIDE)));
            self.open[level] = (0..width).step_by(TILE_SIDE as usize).map(tile).collect();
        }
        &mut self.open[level]
    }

    /// If `rows` rows fill the open tiles of a level, compresses those, and halves them into the next level.
    fn close_if_full(&mut self, level: usize, rows: u32) {
        if !rows.is_multiple_of(TILE_SIDE) && rows < level_size(self.size, level as u32)[1] {
            return;
        }
        let has_next = level + 1 < self.levels.len();
        let top = (rows - 1) / TILE_SIDE * (TILE_SIDE / 2);
        for (column, pixmap) in std::mem::take(&mut self.open[level]).into_iter().enumerate() {
            let hash = HashedTile::hash_of(&pixmap);
            let tile = self.distinct.entry(hash).or_insert_with(|| {
                let tile = HashedTile::packed(&pixmap, hash);
                self.packed_bytes += tile.memory();
                tile
            });
            self.levels[level].push(tile.clone());
            if has_next {
                let corner = [column as u32 % 2 * (TILE_SIDE / 2), top % TILE_SIDE];
                paste(&mut self.open_tiles(level + 1, top)[column / 2], corner, &halve(&pixmap));
            }
        }
        if has_next {
            self.close_if_full(level + 1, rows.div_ceil(2));
        }
    }
}
