//! Adds, replaces and removes sprites, fonts and scripts, and redraws the objects that use them.

use std::collections::BTreeMap;

use spritecast_graphics::{Font, PlacedBitmap, Sprite, TextRules, paint_bitmaps, paint_cost};
use spritecast_values::{Error, ErrorKind, Name};

use crate::{
    model::{Background, FeatureLevel, FieldRole, Object, Record, Script, Stamp, limits, opacity_byte},
    store::{Store, bitmaps::AddedBitmaps, check_limit},
};

impl Store {
    /// Adds or replaces a sprite, and returns whether its name is new.
    pub fn put_sprite(&mut self, name: Name, sprite: Sprite) -> Result<bool, Error> {
        let created = !self.assets.sprites().contains_key(&name);
        check_limit(self.assets.sprites().len() + usize::from(created), limits::ASSETS, "sprites")?;
        self.raise_feature_level(FeatureLevel::of_sprite(&sprite));
        let old = self.assets.set_sprite(&name, Some(sprite));
        if let Err(error) = self.redraw_where(|record| record.uses_sprite(&name)) {
            self.assets.set_sprite(&name, old);
            return Err(error);
        }
        Ok(created)
    }

    pub fn delete_sprite(&mut self, name: &Name) -> Result<(), Error> {
        self.assets.sprite(name)?;
        let conflict = |message| Err(Error::new(ErrorKind::Conflict, message));
        if !self.assets.sprites().contains_key(name) {
            return conflict(format!("the sprite {name:?} is built in and stays; put one of that name to hide it"));
        }
        if matches!(&self.settings.background, Background::Tiled { sprite } if sprite == name) {
            return conflict(format!("the sprite {name:?} is in use as the background; change the background first"));
        }
        self.check_unused("sprite", name, |record| record.uses_sprite(name))?;
        self.assets.set_sprite(name, None);
        Ok(())
    }

    /// Validates a stamp, and draws its look.
    pub fn prepare_stamp(&mut self, Stamp { erase, patch }: Stamp) -> Result<PlacedBitmap, Error> {
        let unusable = patch.fields.iter().find(|field| field.role() == FieldRole::Other).map(|field| field.name());
        if let Some(name) = patch.id.as_ref().map(|_| "id").or(unusable) {
            return Err(Error::invalid("a stamp is only a look and a place; leave this field out").at(name));
        }
        self.raise_feature_level(FeatureLevel::of_write(&patch.fields));
        let mut object = Object::defaults().clone();
        patch.fields.into_iter().for_each(|field| field.assign(&mut object));
        if object.record.tiles().is_some() {
            return Err(Error::invalid("a tile map cannot be a stamp; give a sprite, a text or a shape").at("tiles"));
        }
        if object.record.fitted_sides() != [false; 2] {
            return Err(Error::invalid("a stamp has no children to fit; give its size in numbers").at("shape.rect"));
        }
        let bitmap = self.checked_bitmap(&object.record, 0.0)?;
        let bitmap =
            bitmap.ok_or_else(|| Error::invalid("there is nothing to draw; give a sprite, a text or a shape"))?;
        let (position, opacity) = (object.top_left(&bitmap), opacity_byte(object.record.extra.opacity.0));
        Ok(PlacedBitmap { bitmap, position, opacity, erase })
    }

    /// Paints prepared stamps onto a sprite, in order.
    pub fn paint(&mut self, name: Name, stamps: &[PlacedBitmap]) -> Result<(), Error> {
        let canvas = self.assets.sprite(&name)?;
        // A request has been allowed a copy of the sprite. The tiles of a large one may grow past that.
        self.assets.cache.check_growth(paint_cost(canvas, stamps).saturating_sub(canvas.memory()))?;
        let painted = paint_bitmaps(canvas, stamps)?;
        self.put_sprite(name, painted).map(drop)
    }

    /// Adds or replaces a font, and returns whether its name is new.
    pub fn put_font(&mut self, name: Name, font: Font) -> Result<bool, Error> {
        let created = !self.assets.fonts().contains_key(&name);
        check_limit(self.assets.fonts().len() + usize::from(created), limits::ASSETS, "fonts")?;
        self.change_font(&name, Some(font))?;
        Ok(created)
    }

    pub fn delete_font(&mut self, name: &Name) -> Result<(), Error> {
        self.assets.font(name, ErrorKind::NotFound)?;
        self.check_unused("font", name, |record| record.names_font(name))?;
        self.change_font(name, None)
    }

    /// Any font may supply a character that another lacks, so all text is laid out again.
    fn change_font(&mut self, name: &Name, font: Option<Font>) -> Result<(), Error> {
        let old = self.assets.set_font(name, font);
        let redrawn = self.redraw_where(|record| record.text().is_some());
        if redrawn.is_err() {
            self.assets.set_font(name, old);
        }
        redrawn
    }

    /// Lays out all text again if the rules have changed, and returns whether it did. If a text would then be past a
    /// limit, all keep their bitmaps until they are written.
    pub fn set_text_rules(&mut self, rules: TextRules) -> bool {
        self.assets.set_text_rules(rules)
            && self.objects.slots().any(|slot| self.objects.record(slot).text().is_some())
            && self.redraw_where(|record| record.text().is_some()).is_ok()
    }

    /// Fails if a script does not exist, or if an object uses it.
    pub fn check_script_deletable(&self, name: &Name) -> Result<(), Error> {
        self.assets.script(name, ErrorKind::NotFound)?;
        self.check_unused("script", name, |record| record.extra.script.as_ref() == Some(name))
    }

    /// Replaces all scripts. Those that are left out must have passed [`Self::check_script_deletable`].
    pub fn set_scripts(&mut self, scripts: BTreeMap<Name, Script>) {
        for script in scripts.values() {
            self.raise_feature_level(FeatureLevel::of_script(script));
            self.keeps_time |= script.names_member("time");
        }
        self.assets.scripts = scripts;
    }

    /// Fails if some object uses this asset. `what` is the kind of asset.
    fn check_unused(&self, what: &str, name: &Name, is_user: impl Fn(&Record) -> bool) -> Result<(), Error> {
        let mut records = self.objects.slots().map(|slot| self.objects.record(slot));
        let Some(Record { id, .. }) = records.find(|record| is_user(record)) else { return Ok(()) };
        let message = format!("the {what} {name:?} is in use by the object {id:?}; change or delete its users first");
        Err(Error::new(ErrorKind::Conflict, message))
    }

    /// Gives new bitmaps to all the objects that `is_affected` selects, or on an error to none.
    fn redraw_where(&mut self, is_affected: impl Fn(&Record) -> bool) -> Result<(), Error> {
        let (mut bitmaps, mut added) = (Vec::new(), AddedBitmaps::default());
        for slot in self.objects.slots().filter(|&slot| is_affected(self.objects.record(slot))) {
            let record = self.objects.record(slot);
            let bitmap = self.assets.bitmap(record, record.animation_seconds(self.time));
            let bitmap = bitmap.and_then(|new| self.objects.admit_bitmap(&mut added, slot, new.as_ref()).map(|()| new));
            bitmaps.push((slot, bitmap.map_err(|error| error.at(format_args!("object {:?}", record.id)))?));
        }
        for (slot, bitmap) in bitmaps {
            self.raise_feature_level(FeatureLevel::of_size(bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.size)));
            self.objects.record_mut(slot).bitmap = bitmap;
            self.derive(slot);
        }
        self.changed = true;
        Ok(())
    }
}
