//! Reads a world. Every result is an owned value, so that another thread can serialise it.

use std::sync::Arc;

use std::collections::BTreeMap;

use spritecast_audio::Sound;
use spritecast_graphics::{Font, Sprite};
use spritecast_protocol::{Area, DisplayList, ViewList, WorldRect};
use spritecast_values::{Coord, Error, ErrorKind, Name};

use super::World;
use crate::{
    model::{
        Clearance, Cue, EventPage, EventQuery, Layers, ObjectPage, ObjectQuery, ObjectView, PickQuery, Screen, Script,
        Settings, View, Viewer,
    },
    passes::display,
    store::missing_object,
};

impl World {
    /// The world's own fields.
    pub fn settings(&self) -> &Settings {
        self.store.settings()
    }

    /// The last tick that has begun.
    pub fn current_tick(&self) -> u64 {
        self.store.tick()
    }

    /// The number of the newest event.
    pub fn seq(&self) -> u64 {
        self.events.seq()
    }

    /// The number of objects.
    pub fn object_count(&self) -> usize {
        self.store.objects().count()
    }

    /// How many of them are private.
    pub fn private_object_count(&self) -> usize {
        self.store.objects().privacy().count
    }

    /// The number of private objects whose script has failed.
    pub fn private_script_error_count(&self) -> usize {
        self.store.objects().private_script_errors()
    }

    /// The number of pairs of objects that touch.
    pub fn contact_count(&self) -> usize {
        self.store.contacts().count()
    }

    /// How many objects' contacts the last tick took from a prediction. That only shows why it was quick.
    pub fn predicted_object_count(&self) -> usize {
        self.collisions.predicted_count()
    }

    /// The object with this id.
    pub fn object(&self, id: &str) -> Result<ObjectView, Error> {
        self.object_for(id, Clearance::All)
    }

    /// The same for a reader, to whom an object that it may not read is missing.
    pub fn object_for(&self, id: &str, clearance: Clearance) -> Result<ObjectView, Error> {
        let slot = self.store.objects().find(id).filter(|&slot| self.store.objects().is_readable(slot, clearance));
        Ok(self.store.view(slot.ok_or_else(|| missing_object(ErrorKind::NotFound, id))?))
    }

    /// A page of the objects that a query selects.
    pub fn objects(&mut self, query: &ObjectQuery) -> ObjectPage {
        let one_more = ObjectQuery { limit: query.limit.saturating_add(1), ..query.clone() };
        let mut matching = self.store.query(&one_more).slots.into_iter();
        let page: Vec<_> = matching.by_ref().take(query.limit).collect();
        let next = matching.next().and(page.last()).map(|&last| self.store.columns().serial[last as usize]);
        ObjectPage { objects: page.into_iter().map(|slot| self.store.view(slot)).collect(), next }
    }

    /// The ids of the pairs that touch as of the last tick, in spawn order.
    pub fn contacts(&self, clearance: Clearance) -> Vec<[Name; 2]> {
        let id = |slot| self.store.objects().record(slot).id.clone();
        let pairs = self.store.contacts().all().into_iter().map(|contact| contact.slots());
        let readable = pairs.filter(|pair| pair.iter().all(|&slot| self.store.objects().is_readable(slot, clearance)));
        readable.map(|pair| pair.map(id)).collect()
    }

    /// A page of the events that a query selects.
    pub fn events(&self, query: &EventQuery) -> EventPage {
        self.events.read(query, self.store.objects())
    }

    /// The sprite of this name, which may be built in.
    pub fn sprite(&self, name: &str) -> Result<Sprite, Error> {
        self.store.assets().sprite(name).cloned()
    }

    /// The world's own sprites, then the built-in ones that they do not hide. The flag is true for the built-in ones.
    pub fn sprites(&self) -> Vec<(Name, Sprite, bool)> {
        let own = self.store.assets().sprites();
        let unhidden = Sprite::BUILT_IN_NAMES.into_iter().filter(|&name| !own.contains_key(name));
        let built_in = unhidden.filter_map(|name| Some((Name::trusted(name), Sprite::built_in(name)?.clone(), true)));
        own.iter().map(|(name, sprite)| (name.clone(), sprite.clone(), false)).chain(built_in).collect()
    }

    /// The fonts, in order of their names.
    pub fn fonts(&self) -> Vec<(Name, Font)> {
        self.store.assets().fonts().iter().map(|(name, font)| (name.clone(), font.clone())).collect()
    }

    /// The sound of this name.
    pub fn sound(&self, name: &str) -> Result<Sound, Error> {
        self.store.sounds().get(name, ErrorKind::NotFound).cloned()
    }

    /// The sounds, by name.
    pub fn sounds(&self) -> &BTreeMap<Name, Sound> {
        self.store.sounds().all()
    }

    /// The cues since the last call, oldest first, each with the tick in or after which it was played.
    pub fn take_cues(&mut self) -> impl Iterator<Item = (u64, Cue)> + use<> {
        self.store.take_cues()
    }

    /// The script of this name.
    pub fn script(&self, name: &str) -> Result<Script, Error> {
        self.store.assets().script(name, ErrorKind::NotFound).cloned()
    }

    /// The scripts, in order of their names.
    pub fn scripts(&self) -> Vec<(Name, Script)> {
        self.store.assets().scripts().iter().map(|(name, script)| (name.clone(), script.clone())).collect()
    }

    /// The screen of this name.
    pub fn screen(&self, name: &str) -> Result<Screen, Error> {
        self.store.screens().fields(name)
    }

    /// The screens, in order of creation.
    pub fn screens(&self) -> Vec<(Name, Screen)> {
        self.store.screens().list()
    }

    /// The viewers, in order of their ids.
    pub fn viewers(&self) -> Vec<Viewer> {
        self.viewers.list()
    }

    /// The view of a viewer that asks for none: the world's top-left corner, up to 1920 by 1080 pixels.
    pub fn default_view(&self) -> WorldRect {
        Area::Corner.resolve(self.settings().size())
    }

    /// One display list for each view. Asking for many at once is cheaper than asking for each.
    pub fn display(&mut self, views: &[View]) -> Vec<DisplayList> {
        self.display_with_layers(views).into_iter().map(|(list, _)| list.into_list()).collect()
    }

    /// The same, each with the layers of the viewers who share it.
    pub fn display_with_layers<'a>(
        &mut self,
        views: impl IntoIterator<Item = &'a View>,
    ) -> Vec<(ViewList, Arc<Layers>)> {
        display::lists(&mut self.store, &mut self.display, self.tuning.simd, &Vec::from_iter(views))
    }

    /// The frontmost object with a visible pixel at a point.
    pub fn pick(&mut self, query: &PickQuery) -> Option<Name> {
        let PickQuery { point, origin, zooms, screen_size, ref viewer, text_box } = *query;
        let screen_size = screen_size.unwrap_or(self.default_view().size());
        let (position, origin) = (point.map(Coord::get), origin.map(Coord::get));
        let point = display::ViewPoint { position, origin, zooms, screen_size };
        let find = if text_box { display::object_or_text_at } else { display::object_at };
        let slot = find(&mut self.store, &mut self.display, self.tuning.simd, point, viewer.as_ref())?;
        Some(self.store.objects().record(slot).id.clone())
    }
}
