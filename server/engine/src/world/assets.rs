//! A world's sprites and fonts, and the looks that objects get from them.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_graphics::{Bitmap, BitmapCache, BitmapSource, PlacedBitmap, paint};

use super::World;
use crate::{
    Error, ErrorKind, Font, Sprite, closest, limits,
    object::{Age, MAIN, Object, Record},
    spec::{Background, Look, Name, Stamp},
    units::snap,
};

/// The fields that mean something to a stamp.
pub(crate) const LOOK_FIELDS: &[&str] = &[
    "x",
    "y",
    "sprite",
    "text",
    "shape",
    "anchor",
    "angle",
    "scale",
    "pivot",
    "opacity",
    "tint",
    "smooth",
    "frame",
    "font",
    "size",
    "color",
    "align",
    "wrap_width",
    "padding",
    "fill",
    "stroke",
    "stroke_width",
];

#[derive(Default)]
pub(crate) struct Assets {
    /// Changed only through [`Self::set_sprite`].
    pub sprites: BTreeMap<Name, Sprite>,
    /// Every busy object asks in every tick, and in most worlds this is empty.
    animated: foldhash::HashSet<Name>,
    pub fonts: BTreeMap<Name, Font>,
    pub bitmaps: BitmapCache,
}

/// Says that there is no `what` of this name, and what to do about it.
pub(crate) fn unknown<'a>(kind: ErrorKind, what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let cure = closest(name, known).map_or(format!("add the {what} first"), |near| format!("did you mean {near:?}?"));
    Error::new(kind, format!("there is no {what} {name:?}; {cure}"))
}

pub(crate) fn check_room(count: usize, limit: usize, what: &str) -> Result<(), Error> {
    match count <= limit {
        true => Ok(()),
        false => {
            Err(Error::limit(format!("that would pass the limit of {limit} {what} in a world; remove some first")))
        }
    }
}

fn find<'a>(sprites: &'a BTreeMap<Name, Sprite>, name: &str, missing: ErrorKind) -> Result<&'a Sprite, Error> {
    sprites.get(name).or_else(|| Sprite::built_in(name)).ok_or_else(|| {
        unknown(missing, "sprite", name, Sprite::BUILT_IN_NAMES.into_iter().chain(sprites.keys().map(|name| &**name)))
    })
}

impl Assets {
    pub fn sprite(&self, name: &str) -> Result<&Sprite, Error> {
        find(&self.sprites, name, ErrorKind::NotFound)
    }

    pub fn check_background(&self, background: &Background) -> Result<(), Error> {
        match background {
            Background::Color(_) => Ok(()),
            Background::Tiled { sprite } => {
                find(&self.sprites, sprite, ErrorKind::Invalid).map(drop).map_err(|error| error.at("background.sprite"))
            }
        }
    }

    /// The bitmap that an object's fields come to, when its clock reads `seconds`.
    pub fn bitmap(&mut self, record: &Record, seconds: f64) -> Result<Option<Arc<Bitmap>>, Error> {
        if let Some(font) = record.style.font.as_ref().filter(|&font| !self.fonts.contains_key(font)) {
            return Err(unknown(ErrorKind::Invalid, "font", font, self.fonts.keys().map(|name| &**name)).at("font"));
        }
        let source = match &record.look {
            None => return Ok(None),
            Some(Look::Sprite(name)) => {
                let sprite = find(&self.sprites, name, ErrorKind::Invalid).map_err(|error| error.at("sprite"))?;
                let held = record.extra.frame.map(|frame| frame.get() % sprite.frame_count());
                BitmapSource::Frame(sprite, held.unwrap_or_else(|| sprite.frame_at(seconds)))
            }
            Some(Look::Text(text)) => BitmapSource::Text(text, &record.style),
            Some(Look::Shape(shape)) => BitmapSource::Shape(shape, &record.style),
        };
        self.bitmaps.get(source, &record.pose).map(Some)
    }

    /// Whether an object's look changes with its clock.
    pub fn animates(&self, record: &Record) -> bool {
        record.sprite().is_some_and(|name| self.animated.contains(name)) && record.extra.frame.is_none()
    }

    /// Sets or removes a sprite, and gives back what was there.
    pub fn set_sprite(&mut self, name: &Name, sprite: Option<Sprite>) -> Option<Sprite> {
        match sprite.as_ref().is_some_and(Sprite::is_animated) {
            true => self.animated.insert(name.clone()),
            false => self.animated.remove(name),
        };
        swap(&mut self.sprites, name, sprite)
    }

    pub fn memory(&self) -> usize {
        let sprites: usize = self.sprites.values().map(Sprite::memory).sum();
        sprites + self.fonts.values().map(Font::memory).sum::<usize>() + self.bitmaps.memory()
    }
}

/// Sets or removes an entry, and gives back what was there.
fn swap<T>(all: &mut BTreeMap<Name, T>, name: &Name, new: Option<T>) -> Option<T> {
    match new {
        Some(new) => all.insert(name.clone(), new),
        None => all.remove(name),
    }
}

impl World {
    pub(super) fn background_is_animated(&self) -> bool {
        let Background::Tiled { sprite } = &self.settings.background else { return false };
        self.assets.sprite(sprite).is_ok_and(Sprite::is_animated)
    }

    pub(crate) fn put_sprite(&mut self, name: Name, sprite: Sprite) -> Result<bool, Error> {
        let created = !self.assets.sprites.contains_key(&name);
        check_room(self.assets.sprites.len() + usize::from(created), limits::ASSETS, "sprites")?;
        let old = self.assets.set_sprite(&name, Some(sprite));
        if let Err(error) = self.relook_all(|record| record.sprite() == Some(&name)) {
            self.assets.set_sprite(&name, old);
            return Err(error);
        }
        Ok(created)
    }

    pub(super) fn delete_sprite(&mut self, name: &Name) -> Result<(), Error> {
        self.assets.sprite(name)?;
        let conflict = |message| Err(Error::new(ErrorKind::Conflict, message));
        if !self.assets.sprites.contains_key(name) {
            return conflict(format!("the sprite {name:?} is built in and stays; put one of that name to hide it"));
        }
        if matches!(&self.settings.background, Background::Tiled { sprite } if sprite == name) {
            return conflict(format!("the sprite {name:?} is in use as the background; change the background first"));
        }
        self.check_unused("sprite", name, Record::sprite)?;
        self.assets.set_sprite(name, None);
        Ok(())
    }

    pub(super) fn put_font(&mut self, name: Name, font: Font) -> Result<bool, Error> {
        let created = !self.assets.fonts.contains_key(&name);
        check_room(self.assets.fonts.len() + usize::from(created), limits::ASSETS, "fonts")?;
        self.change_font(&name, Some(font)).map(|()| created)
    }

    pub(super) fn delete_font(&mut self, name: &Name) -> Result<(), Error> {
        if !self.assets.fonts.contains_key(name) {
            return Err(unknown(ErrorKind::NotFound, "font", name, self.assets.fonts.keys().map(|name| &**name)));
        }
        self.check_unused("font", name, |record| record.style.font.as_ref())?;
        self.change_font(name, None)
    }

    /// Any font may supply a missing character, so all text is laid out again.
    fn change_font(&mut self, name: &Name, font: Option<Font>) -> Result<(), Error> {
        let old = swap(&mut self.assets.fonts, name, font);
        self.assets.bitmaps.set_fonts(&self.assets.fonts);
        self.relook_all(|record| record.text().is_some()).inspect_err(|_| {
            swap(&mut self.assets.fonts, name, old);
            self.assets.bitmaps.set_fonts(&self.assets.fonts);
        })
    }

    pub(crate) fn check_unused(
        &self,
        what: &str,
        name: &Name,
        field: impl Fn(&Record) -> Option<&Name>,
    ) -> Result<(), Error> {
        let mut records = self.objects.slots().map(|slot| self.objects.record(slot));
        records.find(|record| field(record) == Some(name)).map_or(Ok(()), |Record { id, .. }| {
            let message =
                format!("the {what} {name:?} is in use by the object {id:?}; change or delete its users first");
            Err(Error::new(ErrorKind::Conflict, message))
        })
    }

    /// Gives new looks to all the objects that `affected` picks, or to none.
    fn relook_all(&mut self, affected: impl Fn(&Record) -> bool) -> Result<(), Error> {
        let mut bitmaps = Vec::new();
        for slot in self.objects.slots().filter(|&slot| affected(self.objects.record(slot))) {
            let record = self.objects.record(slot);
            let bitmap = self.assets.bitmap(record, self.seconds(record));
            bitmaps.push((slot, bitmap.map_err(|error| error.at(format_args!("object {:?}", record.id)))?));
        }
        for (slot, bitmap) in bitmaps {
            self.objects.record_mut(slot).bitmap = bitmap;
            self.derive(slot);
        }
        self.stir();
        Ok(())
    }

    pub(crate) fn draw(&mut self, name: Name, stamps: Vec<Stamp>) -> Result<(), Error> {
        let canvas = self.assets.sprite(&name)?.clone();
        let mut marks = Vec::with_capacity(stamps.len());
        for (index, stamp) in stamps.into_iter().enumerate() {
            marks.push(self.mark_of(stamp).map_err(|error| error.at(format_args!("[{index}]")))?);
        }
        let painted = paint(&canvas, &marks)?;
        self.put_sprite(name, painted).map(drop)
    }

    pub(crate) fn mark_of(&mut self, Stamp { erase, patch }: Stamp) -> Result<PlacedBitmap, Error> {
        let mut object = Object::new(MAIN.clone(), Age::new(0, 0, true));
        let id = patch.id.as_ref().map(|_| "id");
        if let Some(name) =
            id.or(patch.fields.iter().map(|field| field.name()).find(|name| !LOOK_FIELDS.contains(name)))
        {
            return Err(Error::invalid("a stamp is only a look and a place; leave this field out").at(name));
        }
        patch.fields.into_iter().for_each(|field| field.write(&mut object));
        let bitmap = self.assets.bitmap(&object.record, 0.0)?;
        let bitmap =
            bitmap.ok_or_else(|| Error::invalid("there is nothing to draw; give a sprite, a text or a shape"))?;
        let position =
            [snap(object.x.0).saturating_add(bitmap.offset[0]), snap(object.y.0).saturating_add(bitmap.offset[1])];
        Ok(PlacedBitmap {
            bitmap,
            position,
            opacity: crate::display::opacity_byte(object.record.extra.opacity.0),
            erase,
        })
    }
}
