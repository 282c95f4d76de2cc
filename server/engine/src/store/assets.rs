//! A world's sprites, fonts and scripts by name, and the cache of the bitmaps that are drawn from them.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_graphics::{Bitmap, BitmapCache, BitmapSource, Font, Look, Shape, Sprite, TextRules, Tiles, Timeline};
use spritecast_values::{Error, ErrorKind, Name};

use super::errors::unknown_name;
use crate::model::{
    Background, Collide, Record, Script,
    memory::{name_bytes, tree_bytes},
};

#[derive(Default)]
pub(crate) struct Assets {
    sprites: BTreeMap<Name, Sprite>,
    /// The sprites that have a timeline. Many objects ask in every tick, and in most worlds there are none.
    animated: foldhash::HashMap<Name, Sprite>,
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

    /// The timeline that an object's sprite follows, unless it is still or the object holds a frame.
    #[inline]
    pub(super) fn timeline(&self, record: &Record) -> Option<&Timeline> {
        let sprite = self.animated.get(record.sprite()?).filter(|_| record.extra.frame.is_none())?;
        sprite.timeline(record.extra.animation.as_deref()).ok()?
    }

    /// Whether an object's bitmap changes with its clock, or its animation has yet to end.
    #[inline]
    pub(super) fn is_animated(&self, record: &Record) -> bool {
        match &record.look {
            Some(Look::Sprite(_)) => {
                self.timeline(record).is_some_and(|timeline| match timeline.ends(record.extra.looping) {
                    true => !record.extra.animation_progress.has_ended,
                    false => timeline.changes(),
                })
            }
            Some(Look::Tiles(tiles)) => tiles.is_animated(),
            Some(Look::Text(text)) => {
                let moves = |name| self.animated.get(name).is_some_and(Sprite::is_animated);
                record.extra.frame.is_none() && text.sprites().any(moves)
            }
            Some(Look::Shape(_)) | None => false,
        }
    }

    /// The bitmap of an object's look when its animation has run for `seconds`, or `None` if it has no look.
    pub(super) fn bitmap(&mut self, record: &Record, seconds: f64) -> Result<Option<Arc<Bitmap>>, Error> {
        if let Some(font) = &record.style.font {
            self.font(font, ErrorKind::Invalid).map_err(|error| error.at("font"))?;
        }
        if record.extra.trail.is_some() {
            return self.trail_bitmap(record);
        }
        let mut frames = Vec::new();
        let source = match &record.look {
            None => return Ok(None),
            Some(Look::Sprite(name)) => {
                let sprite =
                    find_sprite(&self.sprites, name, ErrorKind::Invalid).map_err(|error| error.at("sprite"))?;
                BitmapSource::Frame(sprite, shown_frame(sprite, record, seconds)?)
            }
            Some(Look::Text(text)) => {
                for (index, span) in text.spans().iter().enumerate() {
                    let at = |field| move |error: Error| error.at(format_args!("text[{index}].{field}"));
                    if let Some(font) = span.font() {
                        self.font(font, ErrorKind::Invalid).map_err(at("font"))?;
                    }
                    if let Some(name) = span.sprite() {
                        let sprite = find_sprite(&self.sprites, name, ErrorKind::Invalid).map_err(at("sprite"))?;
                        frames.push(sprite.image(emote_frame(sprite, record, seconds)?));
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
        if let Some(sprite) =
            sprite.as_ref().filter(|sprite| sprite.is_animated() || sprite.animation_names().next().is_some())
        {
            self.animated.insert(name.clone(), sprite.clone());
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

/// The frame of its sprite that an object shows when its animation has run for `seconds`.
#[inline]
fn shown_frame(sprite: &Sprite, record: &Record, seconds: f64) -> Result<u32, Error> {
    let extra = &*record.extra;
    let timeline = sprite.timeline(extra.animation.as_deref()).map_err(|error| error.at("animation"))?;
    match (&extra.frame, timeline) {
        (Some(frame), _) => sprite.find_frame(frame).map_err(|error| error.at("frame")),
        (None, None) => Ok(0),
        (None, Some(timeline)) if extra.animation_progress.has_ended && timeline.ends(extra.looping) => {
            Ok(timeline.last_frame())
        }
        (None, Some(timeline)) => Ok(timeline.frame_at(seconds, extra.looping)),
    }
}

/// The frame that a sprite within a text shows. It plays as the sprite says, unless the object holds a frame.
fn emote_frame(sprite: &Sprite, record: &Record, seconds: f64) -> Result<u32, Error> {
    match &record.extra.frame {
        Some(frame) => sprite.find_frame(frame).map_err(|error| error.at("frame")),
        None => Ok(sprite.timeline(None)?.map_or(0, |timeline| timeline.frame_at(seconds, None))),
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
