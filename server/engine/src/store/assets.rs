//! A world's sprites, fonts and scripts by name, and the cache of the bitmaps that are drawn from them.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_graphics::{Bitmap, BitmapCache, BitmapSource, Font, Look, Shape, Sprite, TextRules, Tiles};
use spritecast_values::{Error, ErrorKind, Name};

use super::errors::unknown_name;
use crate::model::{
    Background, Collide, Record, Script,
    memory::{name_bytes, tree_bytes},
};

#[derive(Default)]
pub(crate) struct Assets {
    sprites: BTreeMap<Name, Sprite>,
    /// The names of the animated sprites. Many objects ask in every tick, and in most worlds the set is empty.
    animated: foldhash::HashSet<Name>,
    fonts: BTreeMap<Name, Font>,
    text_rules: TextRules,
    pub(super) scripts: BTreeMap<Name, Script>,
    pub(super) cache: BitmapCache,
}

impl Assets {
    /// The world's own sprites, without the built-in ones.
    pub fn sprites(&self) -> &BTreeMap<Name, Sprite> {
        &self.sprites
    }

    pub fn fonts(&self) -> &BTreeMap<Name, Font> {
        &self.fonts
    }

    pub fn scripts(&self) -> &BTreeMap<Name, Script> {
        &self.scripts
    }

    /// The world's own sprite of this name, or else the built-in one.
    pub fn sprite(&self, name: &str) -> Result<&Sprite, Error> {
        find_sprite(&self.sprites, name, ErrorKind::NotFound)
    }

    /// A script, or an error of the kind `missing`.
    pub fn script(&self, name: &str, missing: ErrorKind) -> Result<&Script, Error> {
        self.scripts.get(name).ok_or_else(|| unknown_name(missing, "script", name, names(&self.scripts)))
    }

    /// A font, or an error of the kind `missing`.
    pub(super) fn font(&self, name: &str, missing: ErrorKind) -> Result<&Font, Error> {
        self.fonts.get(name).ok_or_else(|| unknown_name(missing, "font", name, names(&self.fonts)))
    }

    /// Fails if a background names a sprite that does not exist.
    pub fn check_background(&self, background: &Background) -> Result<(), Error> {
        if let Background::Tiled { sprite } = background {
            find_sprite(&self.sprites, sprite, ErrorKind::Invalid).map_err(|error| error.at("background.sprite"))?;
        }
        Ok(())
    }

    /// Whether an object's bitmap changes with its clock.
    #[inline]
    pub(super) fn is_animated(&self, record: &Record) -> bool {
        match &record.look {
            Some(Look::Sprite(name)) => self.animated.contains(name) && record.extra.frame.is_none(),
            Some(Look::Tiles(tiles)) => tiles.is_animated(),
            Some(Look::Text(text)) => {
                text.sprites().any(|name| self.animated.contains(name)) && record.extra.frame.is_none()
            }
            Some(Look::Shape(_)) | None => false,
        }
    }

    /// The bitmap of an object's look when its clock reads `seconds`, or `None` if it has no look.
    pub(super) fn bitmap(&mut self, record: &Record, seconds: f64) -> Result<Option<Arc<Bitmap>>, Error> {
        if let Some(font) = &record.style.font {
            self.font(font, ErrorKind::Invalid).map_err(|error| error.at("font"))?;
        }
        if record.extra.trail.is_some() {
            return self.trail_bitmap(record);
        }
        let frame_of = |sprite: &Sprite| {
            record.extra.frame.map_or_else(|| sprite.frame_at(seconds), |frame| frame.get() % sprite.frame_count())
        };
        let mut frames = Vec::new();
        let source = match &record.look {
            None => return Ok(None),
            Some(Look::Sprite(name)) => {
                let sprite =
                    find_sprite(&self.sprites, name, ErrorKind::Invalid).map_err(|error| error.at("sprite"))?;
                BitmapSource::Frame(sprite, frame_of(sprite))
            }
            Some(Look::Text(text)) => {
                for (index, span) in text.spans().iter().enumerate() {
                    let at = |field| move |error: Error| error.at(format_args!("text[{index}].{field}"));
                    if let Some(font) = span.font() {
                        self.font(font, ErrorKind::Invalid).map_err(at("font"))?;
                    }
                    if let Some(name) = span.sprite() {
                        let sprite = find_sprite(&self.sprites, name, ErrorKind::Invalid).map_err(at("sprite"))?;
                        frames.push(sprite.image(frame_of(sprite)));
                    }
                }
                BitmapSource::Text(text, &record.style, &frames)
            }
            Some(Look::Tiles(tiles)) => return self.tiles_bitmap(tiles, record, seconds).map(Some),
            Some(Look::Shape(shape)) => BitmapSource::Shape(shape, &record.style),
        };
        self.cache.get(source, &record.pose, record.solidity() == Collide::Pixel).map(Some)
    }

    fn tiles_bitmap(&mut self, tiles: &Tiles, record: &Record, seconds: f64) -> Result<Arc<Bitmap>, Error> {
        let sprites = tiles.sprites().map(|name| find_sprite(&self.sprites, name, ErrorKind::Invalid));
        let sprites: Vec<_> = sprites.collect::<Result<_, _>>().map_err(|error| error.at("tiles.sprite"))?;
        let map = self.cache.tile_map(tiles, &sprites, seconds, record.solidity() == Collide::Pixel);
        self.cache.get(BitmapSource::Tiles(&map.map_err(|error| error.at("tiles"))?), &record.pose, false)
    }

    /// The bitmap of a trail, or `None` while that has no length.
    fn trail_bitmap(&mut self, record: &Record) -> Result<Option<Arc<Bitmap>>, Error> {
        if record.look.is_some() && !matches!(record.shape(), Some(Shape::Line(_))) {
            let message = r#"only a line can be a trail; give this object a child with "trail" and a "stroke""#;
            return Err(Error::invalid(message).at("trail"));
        }
        let line = record.extra.trail_points.as_ref().map(|points| points.line()).filter(|line| line.len() > 1);
        let Some(line) = line else { return Ok(None) };
        let source = BitmapSource::Trail(&line, &record.style);
        self.cache.get(source, &record.drawn_pose(), record.solidity() == Collide::Pixel).map(Some)
    }

    /// Sets or removes a sprite, and returns the one that was there.
    pub(super) fn set_sprite(&mut self, name: &Name, sprite: Option<Sprite>) -> Option<Sprite> {
        if sprite.as_ref().is_some_and(Sprite::is_animated) {
            self.animated.insert(name.clone());
        } else {
            self.animated.remove(name);
        }
        set_entry(&mut self.sprites, name, sprite)
    }

    /// Sets or removes a font, and returns the one that was there.
    pub(super) fn set_font(&mut self, name: &Name, font: Option<Font>) -> Option<Font> {
        let old = set_entry(&mut self.fonts, name, font);
        self.cache.set_fonts(&self.fonts, self.text_rules);
        old
    }

    pub(super) fn set_all_fonts(&mut self, fonts: BTreeMap<Name, Font>) {
        self.fonts = fonts;
        self.cache.set_fonts(&self.fonts, self.text_rules);
    }

    /// Returns whether the rules have changed.
    pub(super) fn set_text_rules(&mut self, rules: TextRules) -> bool {
        let has_changed = std::mem::replace(&mut self.text_rules, rules) != rules;
        if has_changed {
            self.cache.set_fonts(&self.fonts, rules);
        }
        has_changed
    }

    pub(super) fn memory(&self) -> usize {
        let Self { sprites, fonts, scripts, cache, animated: _, text_rules: _ } = self;
        map_bytes(sprites, Sprite::memory)
            + map_bytes(fonts, Font::memory)
            + map_bytes(scripts, Script::memory)
            + cache.memory()
    }

    pub(super) fn snapshot(&self) -> (BTreeMap<Name, Sprite>, BTreeMap<Name, Font>, BTreeMap<Name, Script>) {
        let Self { sprites, fonts, scripts, cache: _, animated: _, text_rules: _ } = self;
        (sprites.clone(), fonts.clone(), scripts.clone())
    }
}

fn find_sprite<'a>(sprites: &'a BTreeMap<Name, Sprite>, name: &str, missing: ErrorKind) -> Result<&'a Sprite, Error> {
    let known = || Sprite::BUILT_IN_NAMES.into_iter().chain(names(sprites));
    sprites.get(name).or_else(|| Sprite::built_in(name)).ok_or_else(|| unknown_name(missing, "sprite", name, known()))
}

pub(super) fn map_bytes<T>(assets: &BTreeMap<Name, T>, memory: fn(&T) -> usize) -> usize {
    let held = assets.iter().map(|(name, asset)| name_bytes(name) + memory(asset));
    tree_bytes(assets.len(), size_of::<(Name, T)>()) + held.sum::<usize>()
}

pub(super) fn names<T>(assets: &BTreeMap<Name, T>) -> impl Iterator<Item = &str> {
    assets.keys().map(|name| &**name)
}

fn set_entry<T>(assets: &mut BTreeMap<Name, T>, name: &Name, new: Option<T>) -> Option<T> {
    match new {
        Some(new) => assets.insert(name.clone(), new),
        None => assets.remove(name),
    }
}
