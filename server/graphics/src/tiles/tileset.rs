//! Works out what the different cells of a map show, and what of them blocks. Edits that bring no new kind of cell and
//! take none away share the result.

use std::{
    collections::BTreeSet,
    hash::Hash,
    sync::{Arc, Weak},
};

use foldhash::HashMap;
use spritecast_protocol::{
    Image, ImageId, ViewRect,
    display::{Arrangement, Palette, PaletteEntry},
};
use spritecast_values::{CollectByInsertion, Error, limits::LOOK_SIDE};
use xxhash_rust::xxh3::Xxh3;

use super::{
    cell::Cell,
    geometry::Geometry,
    look::Tiles,
    spec::{Animation, FrameKey, Orientation},
    tile::{Flip, Obstacle, fill},
};
use crate::{
    formats::pixels::Reserve,
    limits::{MAP_IMAGE_BYTES, MAP_SIDE, MAP_TILES, PLAIN_IMAGE_PIXELS},
    mask::Mask,
    sprite::{Sprite, frame::FrameImage},
};

/// Absorbs the rounding error of `ticks * dt`, so that a frame starts on the tick that it is due.
const EPSILON: f64 = 1e-6;
/// About what the lists take for each image.
const ENTRY_BYTES: usize = 256;

/// Values by key, for as long as something else holds them.
struct WeakMap<K, V> {
    entries: HashMap<K, Weak<V>>,
    prune_at: usize,
}

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self { entries: HashMap::default(), prune_at: 0 }
    }
}

impl<K: Eq + Hash, V> WeakMap<K, V> {
    fn find(&self, key: &K) -> Option<Arc<V>> {
        self.entries.get(key)?.upgrade()
    }

    fn insert(&mut self, key: K, value: V) -> Arc<V> {
        if self.entries.len() >= self.prune_at {
            self.entries.retain(|_, value| value.strong_count() > 0);
            self.prune_at = 2 * self.entries.len() + 16;
        }
        let value = Arc::new(value);
        self.entries.insert(key, Arc::downgrade(&value));
        value
    }

    fn get_or(&mut self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        self.find(&key).unwrap_or_else(|| self.insert(key, make()))
    }
}

/// An image and its flip, and if the obstacle is a frame's polygons, the id of the map's description and that frame.
type ObstacleKey = (ImageId, Flip, Option<(u128, u32)>);

/// The tilesets of a world's maps, and the parts that the next tileset of each is likely to need again.
#[derive(Default)]
pub(crate) struct TilesetCache {
    tilesets: WeakMap<u128, Tileset>,
    images: WeakMap<(ImageId, Flip), Image>,
    obstacles: WeakMap<ObstacleKey, Obstacle>,
}

/// What the cells with one value show in turn.
#[derive(Debug)]
struct CellFrames {
    frames: Vec<PaletteEntry>,
    animation: Option<Animation>,
}

/// What blocks in the cells with one value.
#[derive(Debug)]
pub(super) struct Solid {
    value: u32,
    /// From the cell's corner.
    pub rect: ViewRect,
    obstacle: Option<Arc<Obstacle>>,
}

#[derive(Debug)]
pub(super) struct Tileset {
    /// It is unique only among the tilesets that exist at one time.
    pub id: u128,
    /// A hash of what blocks in each cell and of where that is, which may be kept for longer.
    pub solids_id: u128,
    /// The map's 0,0 is the top-left of all that its tiles can cover.
    pub geometry: Geometry,
    pub size: [u32; 2],
    /// How far tiles can reach to the left of the cells, and above them.
    pub overhang: [u32; 2],
    pub is_flush: bool,
    shown: Vec<CellFrames>,
    /// Indexes into `shown`.
    animated: Vec<usize>,
    pub solids: Vec<Solid>,
    /// All that can block in a cell whose corner is 0,0.
    pub solid_reach: ViewRect,
    pub bytes: usize,
    /// The id has the addresses of their frames, which must not be used again while it is.
    _sprites: Vec<Sprite>,
}

/// The frames of a map's sprites, numbered on from one to the next.
struct Frames<'a> {
    tiles: &'a Tiles,
    sprites: &'a [&'a Sprite],
    /// For each sprite, the number after that of its last frame.
    ends: Vec<u32>,
}

impl<'a> Frames<'a> {
    fn check(&self, frame: u32, field: &str) -> Result<(), Error> {
        let count = self.ends[self.ends.len() - 1];
        let cure = if count == 1 { "cut the sprite with frame_size".into() } else { format!("use 0 to {}", count - 1) };
        if frame < count { Ok(()) } else { Err(Error::invalid(format!("there is no frame {frame}; {cure}")).at(field)) }
    }

    /// A frame's image, and how far its sprite is moved.
    fn get(&self, frame: u32, field: &str) -> Result<(&'a Arc<Image>, [i32; 2]), Error> {
        self.check(frame, field)?;
        let index = self.ends.partition_point(|&end| end <= frame);
        let (sprite, offset) = (self.sprites[index], self.tiles.spec.sprite.all()[index].offset());
        if offset.iter().any(|shift| shift.abs() > LOOK_SIDE.into() || shift.fract() != 0.0) {
            let message = format!("an offset of {offset:?} is not possible; use whole pixels, up to {LOOK_SIDE}");
            return Err(Error::invalid(message).at("sprite"));
        }
        match sprite.image(frame + sprite.frame_count() - self.ends[index]) {
            FrameImage::Plain(image) => Ok((image, offset.map(|shift| shift as i32))),
            FrameImage::Tiled(_) => Err(Error::limit(format!(
                "frame {frame} is past the limit of {PLAIN_IMAGE_PIXELS} pixels for a tile; show it as a sprite"
            ))
            .at(field)),
        }
    }
}

impl TilesetCache {
    /// `sprites` are those that the map names. With `by_pixel`, a solid tile blocks only where it is opaque or has
    /// polygons. `reserve` is told the bytes of a new tileset.
    pub(super) fn get(
        &mut self,
        tiles: &Tiles,
        sprites: &[&Sprite],
        by_pixel: bool,
        reserve: Reserve<'_>,
    ) -> Result<Arc<Tileset>, Error> {
        let mut hasher = Xxh3::new();
        hasher.update(bytemuck::bytes_of(&[tiles.spec_id, tiles.cells().distinct_id(), by_pixel.into()]));
        sprites.iter().for_each(|sprite| hasher.update(&std::ptr::from_ref(sprite.image(0)).addr().to_le_bytes()));
        let id = hasher.digest128();
        if let Some(tileset) = self.tilesets.find(&id) {
            return Ok(tileset);
        }
        let tileset = self.build(id, tiles, sprites, by_pixel, reserve)?;
        Ok(self.tilesets.insert(id, tileset))
    }

    fn build(
        &mut self,
        id: u128,
        tiles: &Tiles,
        sprites: &[&Sprite],
        by_pixel: bool,
        reserve: Reserve<'_>,
    ) -> Result<Tileset, Error> {
        let add = |end: &mut u32, sprite: &&Sprite| {
            *end += sprite.frame_count();
            Some(*end)
        };
        let (spec, frames) = (&*tiles.spec, Frames { tiles, sprites, ends: sprites.iter().scan(0, add).collect() });
        let solid_frames: BTreeSet<_> = spec.solid.iter().map(|frame| frame.get()).collect_by_insertion();
        solid_frames.last().map_or(Ok(()), |&last| frames.check(last, "solid"))?;
        spec.shapes.keys().next_back().map_or(Ok(()), |last| frames.check(last.0, "shapes"))?;
        let steps = spec.animations.iter().flat_map(|(key, steps)| steps.iter().map(|step| step.0.get().max(key.0)));
        steps.max().map_or(Ok(()), |last| frames.check(last, "animations"))?;

        let mut geometry = Geometry::new(spec, tiles.cells().size(), sprites[0].size());
        let (cell_box, mut reach) = (geometry.cell_box(), geometry.cell_box());
        let mut is_flush = matches!(geometry.lattice.arrangement, Arrangement::Orthogonal { .. });
        let (mut shown, mut solids, mut image_bytes, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
        let mut solids_hash = Xxh3::new();
        for cell in tiles.cells().distinct() {
            let flip = Flip::of(cell, spec.orientation == Orientation::Hexagonal);
            let place = |image: &Image, [x, y]: [i32; 2]| flip.rect(image.size()).offset(x, y + cell_box.bottom());
            let animation = spec.animations.get(&FrameKey(cell.frame())).cloned();
            let numbers =
                animation.as_ref().map_or(vec![cell.frame()], |steps| steps.iter().map(|step| step.0.get()).collect());
            let mut entries = Vec::with_capacity(numbers.len());
            for number in numbers {
                let (image, offset) = frames.get(number, "cells")?;
                let rect = place(image, offset);
                let own_bytes = 4 * rect.area() as usize;
                (image_bytes, reach, is_flush) =
                    (image_bytes + own_bytes + ENTRY_BYTES, reach.union(rect), is_flush && rect == cell_box);
                bytes += ENTRY_BYTES + if flip == Flip::default() { 0 } else { own_bytes };
                check_images(image_bytes).and_then(|()| reserve(bytes))?;
                let image = match flip == Flip::default() {
                    true => image.clone(),
                    false => self.images.get_or((image.id(), flip), || Image::new(flip.apply(image.pixmap()))),
                };
                entries.push(PaletteEntry { value: cell.0, image, offset: [rect.x(), rect.y()] });
            }
            shown.push(CellFrames { frames: entries, animation });
            if solid_frames.contains(&cell.frame()) {
                let (image, offset) = frames.get(cell.frame(), "cells")?;
                let whole = place(image, offset);
                (image_bytes, reach) = (image_bytes + whole.area() as usize, reach.union(whole));
                bytes += if by_pixel { Mask::memory_for(whole.size()) } else { 0 };
                check_images(image_bytes).and_then(|()| reserve(bytes))?;
                let obstacle = by_pixel.then(|| self.obstacle(tiles, cell, image, flip));
                let rect = obstacle.as_ref().map_or(whole, |obstacle| obstacle.rect.offset(whole.x(), whole.y()));
                (cell.0, image.id(), rect).hash(&mut solids_hash);
                solids.push(Solid { value: cell.0, rect, obstacle });
            }
        }

        let overhang = [reach.x(), reach.y()].map(i32::unsigned_abs);
        let size = [0, 1].map(|axis| geometry.size[axis] + u64::from(reach.size()[axis] - geometry.cell[axis]));
        if size[0].max(size[1]) > MAP_SIDE.into() {
            let fault = format!("the map would be {}x{}, past the limit of {MAP_SIDE} pixels a side", size[0], size[1]);
            return Err(Error::limit(format!("{fault}; split it into several")));
        }
        geometry.lattice.origin = [0, 1].map(|axis| geometry.lattice.origin[axis] + overhang[axis] as i32);
        (tiles.spec_id, by_pixel, geometry.lattice.origin, geometry.lattice.step).hash(&mut solids_hash);
        Ok(Tileset {
            id,
            solids_id: solids_hash.digest128(),
            geometry,
            size: size.map(|side| side as u32),
            overhang,
            is_flush,
            animated: (0..shown.len()).filter(|&index| shown[index].animation.is_some()).collect(),
            shown,
            solid_reach: solids.iter().fold(ViewRect::EMPTY, |reach, solid| reach.union(solid.rect)),
            solids,
            bytes: bytes + size_of::<Tileset>() + size_of_val(sprites),
            _sprites: sprites.iter().map(|&sprite| sprite.clone()).collect(),
        })
    }

    fn obstacle(&mut self, tiles: &Tiles, cell: Cell, image: &Image, flip: Flip) -> Arc<Obstacle> {
        let outlines = tiles.spec.shapes.get(&FrameKey(cell.frame()));
        self.obstacles.get_or((image.id(), flip, outlines.map(|_| (tiles.spec_id, cell.frame()))), || {
            let filled = outlines.map(|outlines| fill(outlines, image.size()));
            Obstacle::of(&flip.apply(filled.as_ref().unwrap_or(image.pixmap())))
        })
    }
}

fn check_images(bytes: usize) -> Result<(), Error> {
    let fault = || format!("the map's tiles are past the limit of {} MiB as pixels", MAP_IMAGE_BYTES >> 20);
    if bytes <= MAP_IMAGE_BYTES {
        Ok(())
    } else {
        Err(Error::limit(format!("{}; split it into several layers", fault())))
    }
}

impl CellFrames {
    /// The index of the frame that shows after so many seconds.
    fn step(&self, seconds: f64) -> usize {
        let Some(steps) = &self.animation else { return 0 };
        let mut left = (seconds + EPSILON) % steps.iter().map(|step| step.1.get()).sum::<f64>();
        let is_current = |step: &(_, spritecast_values::Positive)| {
            left -= step.1.get();
            left < 0.0
        };
        steps.iter().position(is_current).unwrap_or(0)
    }
}

impl Solid {
    /// `None` if all of `rect` blocks.
    #[inline]
    pub fn mask(&self) -> Option<&Mask> {
        self.obstacle.as_ref()?.mask.as_ref()
    }
}

impl Tileset {
    /// A hash of the frames that the animations show after so many seconds.
    pub fn phase(&self, seconds: f64) -> u64 {
        let mut hasher = Xxh3::new();
        self.animated.iter().for_each(|&index| hasher.update(&[self.shown[index].step(seconds) as u8]));
        hasher.digest()
    }

    pub fn palette(&self, seconds: f64) -> Palette {
        const _: () = assert!(MAP_TILES <= spritecast_protocol::display::MAX_PALETTE);
        let entries = self.shown.iter().map(|shown| shown.frames[shown.step(seconds)].clone());
        Palette::new(entries.collect()).expect("a map's limits are within those of a palette")
    }

    /// The index in `solids` of what blocks in a cell.
    #[inline]
    pub fn solid_index(&self, cell: Cell) -> Option<usize> {
        if cell == Cell::EMPTY {
            return None;
        }
        self.solids.binary_search_by_key(&cell.0, |solid| solid.value).ok()
    }
}
