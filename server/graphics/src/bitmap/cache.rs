//! Makes the bitmap for a look in a pose, and shares it among all the objects that ask for the same.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use spritecast_values::{Error, Name};

use super::{
    Bitmap, Content,
    key::{BitmapSource, Key},
    memory::Budget,
    recent::RecentBitmaps,
};
use crate::{
    formats::font::Font,
    limits::{CACHED_ROTATED_BYTES, CACHED_UPRIGHT_BYTES},
    look::Pose,
    sprite::Sprite,
    text::{TextLayouter, TextRules},
    tiles::{look::Tiles, map::TileMap, tileset::TilesetCache},
    transform::{affine::Affine, rotation::Rotation},
    vector::shape::{shape_image, trail_image},
};

/// Dead entries are not removed from an index that is smaller than this.
const MIN_PRUNE_LEN: usize = 1_024;

/// The bitmaps of one world, and the fonts that its text is laid out in.
#[derive(Default)]
pub struct BitmapCache {
    /// Every live bitmap, and dead entries that have not been pruned yet.
    index: foldhash::HashMap<Key, Weak<Bitmap>>,
    /// The length at which the index is pruned next.
    prune_at: usize,
    budget: Budget,
    /// Separate from `recent_rotated`, so that texts which never repeat do not evict a sprite's rotations, which do.
    recent_upright: RecentBitmaps<CACHED_UPRIGHT_BYTES>,
    recent_rotated: RecentBitmaps<CACHED_ROTATED_BYTES>,
    layouter: TextLayouter,
    tilesets: TilesetCache,
}

impl BitmapCache {
    /// Sets the fonts that a text may name or fall back on, and the rules of layout. Existing bitmaps stay as they are.
    pub fn set_fonts(&mut self, fonts: &BTreeMap<Name, Font>, rules: TextRules) {
        self.layouter = TextLayouter::new(fonts, rules);
    }

    /// The bitmap of `source` in `pose`. Equal requests return the same bitmap for as long as it is cached or held.
    /// `has_mask` says that it is going to collide by pixel, so that its mask counts toward the memory.
    pub fn get(&mut self, source: BitmapSource<'_>, pose: &Pose, has_mask: bool) -> Result<Arc<Bitmap>, Error> {
        let key = Key::upright(source, pose, has_mask, self.layouter.fonts_hash());
        let upright = match self.find(key) {
            Some(bitmap) => bitmap,
            None => self.insert_upright(key, source, pose, has_mask)?,
        };
        let pivot = pose.pivot.map(|fraction| fraction.0);
        let Some(rotation) = Rotation::new(pose.angle.0, upright.upright_size, pivot) else { return Ok(upright) };
        let key = key.rotated(&rotation);
        match self.find(key) {
            Some(bitmap) => Ok(bitmap),
            None => self.admit(key, Bitmap::rotated(&upright, rotation)?),
        }
    }

    /// A tile map as it is after so many seconds, for [`BitmapSource::Tiles`]. `sprites` are those that it names. Unless
    /// it collides `by_pixel`, its solid tiles block with their whole boxes.
    pub fn tile_map(
        &mut self,
        tiles: &Tiles,
        sprites: &[&Sprite],
        seconds: f64,
        by_pixel: bool,
    ) -> Result<TileMap, Error> {
        TileMap::new(&mut self.tilesets, (tiles, sprites), seconds, by_pixel, &|bytes| self.budget.check(bytes))
    }

    /// The bitmap of a member of scaled or turned groups. `own` was made for `pose`, and `groups` maps the member's
    /// coordinates, which start at its position, to those that the new rectangle is in. `subpixel` says that the member
    /// is drawn without rounding its scaled size.
    pub fn in_group(&mut self, own: &Arc<Bitmap>, pose: &Pose, groups: Affine, subpixel: bool) -> Arc<Bitmap> {
        let upright = if let Content::Rotated(upright, _) = &own.content { upright } else { own };
        let transform = upright.to_object(pose, subpixel).then(groups);
        let key = upright.upright_key.in_group(transform);
        self.find(key).unwrap_or_else(|| self.insert(key, Bitmap::in_group(upright, transform)))
    }

    /// The bytes that the live bitmaps hold once their masks are drawn, whether objects or only the cache keep them.
    pub fn memory(&self) -> usize {
        let frames = self.recent_upright.frame_bytes() + self.recent_rotated.frame_bytes();
        self.budget.used() + frames + self.index.capacity() * size_of::<(Key, Weak<Bitmap>)>() + self.layouter.memory()
    }

    /// Rejects new bitmaps once they would take `bytes` more than are in use at this moment. `None` lifts that limit.
    pub fn limit_growth(&mut self, bytes: Option<usize>) {
        self.budget.limit_growth(bytes);
    }

    /// Fails if the limit on growth leaves no room for so many bytes.
    pub fn check_growth(&self, bytes: usize) -> Result<(), Error> {
        self.budget.check(bytes)
    }

    /// Drops everything that only the cache keeps alive.
    pub fn shrink(&mut self) {
        self.clear_recent();
        self.prune();
        self.index.shrink_to_fit();
        self.layouter.shrink();
    }

    #[inline]
    fn find(&self, key: Key) -> Option<Arc<Bitmap>> {
        self.index.get(&key).and_then(Weak::upgrade)
    }

    fn insert_upright(
        &mut self,
        key: Key,
        source: BitmapSource<'_>,
        pose: &Pose,
        has_mask: bool,
    ) -> Result<Arc<Bitmap>, Error> {
        let from_vector = |vector, field| Bitmap::from_vector(vector, pose, field, key, has_mask);
        let bitmap = match source {
            BitmapSource::Frame(sprite, frame) => Bitmap::from_frame(sprite.image(frame), pose, key, has_mask),
            BitmapSource::Text(text, style, []) => from_vector(self.layouter.lay_out(text, style, pose)?, "text"),
            BitmapSource::Text(text, style, frames) => {
                let letters = Key::of_letters(text, style, frames, pose, self.layouter.fonts_hash());
                from_vector(self.layouter.lay_out_with_sprites((text, style, pose), frames, letters)?, "text")
            }
            BitmapSource::Shape(shape, style) => from_vector(shape_image(shape, style, pose)?, "shape"),
            BitmapSource::Trail(points, style) => from_vector(trail_image(points, style, pose)?, "trail"),
            BitmapSource::Tiles(map) => Bitmap::from_map(map, pose, key),
        };
        self.admit(key, bitmap?)
    }

    /// Inserts a bitmap, unless the limit on growth leaves no room for it.
    fn admit(&mut self, key: Key, bitmap: Bitmap) -> Result<Arc<Bitmap>, Error> {
        let bytes = bitmap.memory();
        if self.budget.check(bytes).is_err() {
            self.clear_recent();
            self.budget.check(bytes)?;
        }
        Ok(self.insert(key, bitmap))
    }

    fn insert(&mut self, key: Key, mut bitmap: Bitmap) -> Arc<Bitmap> {
        bitmap.reservation = Some(self.budget.reserve(bitmap.memory()));
        let bitmap = Arc::new(bitmap);
        if self.index.len() >= self.prune_at {
            self.prune();
        }
        self.index.insert(key, Arc::downgrade(&bitmap));
        if bitmap.map.is_some() {
            // Only an object's own count has the cells, so they must not outlive it.
        } else if bitmap.is_upright() {
            self.recent_upright.push(&bitmap);
        } else {
            self.recent_rotated.push(&bitmap);
        }
        bitmap
    }

    fn clear_recent(&mut self) {
        self.recent_upright = RecentBitmaps::default();
        self.recent_rotated = RecentBitmaps::default();
    }

    /// Removes the entries of bitmaps that have been dropped.
    fn prune(&mut self) {
        self.index.retain(|_, bitmap| bitmap.strong_count() > 0);
        self.prune_at = MIN_PRUNE_LEN.max(2 * self.index.len());
    }
}
