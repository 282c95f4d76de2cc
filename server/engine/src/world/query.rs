//! Reading a world. Every answer is an owned value that another thread can serialise.

use spritecast_protocol::WorldRect;

use super::{World, transaction::missing_object};
use crate::{
    Error, ErrorKind, EventPage, EventQuery, Font, ObjectView, Sprite, limits,
    spec::{Name, Screen, Settings},
    store::Slot,
};

/// Which objects a reader wants.
#[derive(Clone, Debug, Default)]
pub struct ObjectQuery {
    /// Only those with this tag.
    pub tag: Option<Name>,
    /// Only those on this screen.
    pub screen: Option<Name>,
    /// Only those whose `rect` overlaps this one. A bare point has to lie in it.
    pub rect: Option<WorldRect>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    /// At most this many.
    pub limit: usize,
}

/// Some objects, in spawn order.
#[derive(Clone, Debug)]
pub struct ObjectPage {
    /// The objects.
    pub objects: Vec<ObjectView>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

impl World {
    /// Its own fields.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The last tick that has begun.
    pub fn current_tick(&self) -> u64 {
        self.tick
    }

    /// The number of its newest event.
    pub fn seq(&self) -> u64 {
        self.events.seq()
    }

    /// Makes the next event's number higher than `seq`. Readers of the numbers in between get a gap.
    pub fn skip_events_to(&mut self, seq: u64) {
        self.events.skip_to(seq, self.tick);
    }

    /// How many objects it has.
    pub fn object_count(&self) -> usize {
        self.objects.count()
    }

    /// How many pairs touch.
    pub fn contact_count(&self) -> usize {
        self.collisions.contacts.count()
    }

    /// Roughly the bytes that it takes.
    pub fn memory(&self) -> usize {
        let indexes = self.collisions.memory() + self.scenery.memory();
        self.objects.memory() + self.assets.memory() + self.events.memory() + self.scripts.memory() + indexes
    }

    /// Refuses commands whose new looks take more than `room` bytes. Lift it before a tick, which a replay must repeat.
    pub fn limit_new_looks(&mut self, room: Option<usize>) {
        self.assets.bitmaps.limit_growth(room);
    }

    /// Drops what is only cached.
    pub fn shrink(&mut self) {
        self.assets.bitmaps.shrink();
    }

    /// Its top-left corner, at most 1920 by 1080.
    pub fn default_view(&self) -> WorldRect {
        let ([width, height], [most_width, most_height]) = (self.size(), limits::DEFAULT_VIEW);
        WorldRect::new(0, 0, width.min(most_width), height.min(most_height))
    }

    /// One object.
    pub fn object(&self, id: &str) -> Result<ObjectView, Error> {
        self.objects.find(id).map(|slot| self.view_of(slot)).ok_or_else(|| missing_object(ErrorKind::NotFound, id))
    }

    /// A page of objects.
    pub fn objects(&self, query: &ObjectQuery) -> ObjectPage {
        let serials = &self.objects.bodies.serial;
        let first = query.after.map_or(0, |after| serials.partition_point(|&serial| serial <= after));
        let mut found = self.objects.slots_from(first as Slot).filter(|&slot| self.matches(slot, query));
        let page: Vec<_> = found.by_ref().take(query.limit).collect();
        let next = found.next().and(page.last()).map(|&last| serials[last as usize]);
        ObjectPage { objects: page.into_iter().map(|slot| self.view_of(slot)).collect(), next }
    }

    pub(crate) fn matches(&self, slot: Slot, query: &ObjectQuery) -> bool {
        let (extra, own) = (|| &self.objects.record(slot).extra, self.objects.bodies.rect(slot));
        query.rect.is_none_or(|rect| rect.overlaps(own) || own.is_empty() && rect.contains(own.x(), own.y()))
            && query.tag.as_ref().is_none_or(|tag| extra().tags.contains(tag))
            && query.screen.as_ref().is_none_or(|screen| extra().screen == *screen)
    }

    pub(crate) fn view_of(&self, slot: Slot) -> ObjectView {
        ObjectView { object: self.objects.get(slot), rect: self.objects.bodies.rect(slot), tick: self.tick }
    }

    /// The pairs that touch as of the last tick, in spawn order.
    pub fn contacts(&self) -> Vec<[Name; 2]> {
        let contacts = self.collisions.contacts.all().into_iter();
        contacts.map(|contact| contact.slots().map(|slot| self.objects.record(slot).id.clone())).collect()
    }

    /// A page of events.
    pub fn events(&self, query: &EventQuery) -> EventPage {
        self.events.read(query, &self.objects)
    }

    /// One sprite, which may be built in.
    pub fn sprite(&self, name: &str) -> Result<Sprite, Error> {
        self.assets.sprite(name).cloned()
    }

    /// Its own sprites, then the built-in ones that they do not hide; each says whether it is built in.
    pub fn sprites(&self) -> Vec<(Name, Sprite, bool)> {
        let own = self.assets.sprites.iter().map(|(name, sprite)| (name.clone(), sprite.clone(), false));
        let showing = Sprite::BUILT_IN_NAMES.into_iter().filter(|&name| !self.assets.sprites.contains_key(name));
        own.chain(showing.filter_map(|name| Some((Name::trusted(name), Sprite::built_in(name)?.clone(), true))))
            .collect()
    }

    /// Its fonts.
    pub fn fonts(&self) -> Vec<(Name, Font)> {
        self.assets.fonts.iter().map(|(name, font)| (name.clone(), font.clone())).collect()
    }

    /// One screen.
    pub fn screen(&self, name: &str) -> Result<Screen, Error> {
        Ok(self.screens.get(self.screens.find(name, ErrorKind::NotFound)?).screen)
    }

    /// Its screens, in order of creation.
    pub fn screens(&self) -> Vec<(Name, Screen)> {
        self.screens.list()
    }
}
