//! Selects objects by place and by tag, through indexes that are made once queries need them.
//!
//! Neither a result nor its count of work depends on whether an index exists.

mod neighbours;
mod places;
mod tags;

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

pub use self::neighbours::Selections;
pub(super) use self::{neighbours::NeighbourIndex, places::PlaceIndex, tags::TagIndex};
use super::{Objects, Slot, Store};
use crate::model::ObjectQuery;

/// An area with more objects than this, and than a sixteenth of all, is quicker to go through in spawn order.
const MIN_CROWD: usize = 1_024;
/// So many objects near a query's area are tested at a time.
const CANDIDATES: usize = 32;

/// The result of a query.
#[derive(Debug)]
pub struct Selection {
    /// The objects that were selected.
    pub slots: Vec<Slot>,
    /// How many objects had to be considered: those in the query's area or those with its tag, whichever are fewer, and
    /// otherwise all.
    pub touched: usize,
}

impl Store {
    /// The objects that a query selects, in spawn order.
    pub fn query(&mut self, query: &ObjectQuery) -> Selection {
        let &ObjectQuery { ref tag, ref screen, script_error, rect, after, limit, clearance } = query;
        let first = after.map_or(0, |after| self.columns().serial.partition_point(|&serial| serial <= after));
        let is_there = |objects: &Objects, slot| {
            let own = objects.columns().rect(slot);
            rect.is_none_or(|area| area.overlaps(own) || own.is_empty() && area.contains(own.x(), own.y()))
        };
        let is_wanted = |objects: &Objects, slot| {
            let extra = || &objects.record(slot).extra;
            screen.as_ref().is_none_or(|screen| extra().screen == *screen)
                && script_error.is_none_or(|has_failed| extra().script_status.error.is_some() == has_failed)
                && objects.is_readable(slot, clearance)
        };
        self.objects.select(rect, is_there, tag.as_deref(), is_wanted, first as Slot, limit)
    }

    /// The objects with `tag` that pass `is_there`, in spawn order. That test may pass only for an object whose `rect`,
    /// `hitbox` or position meets `area`.
    pub fn query_area(
        &mut self,
        area: WorldRect,
        is_there: impl Fn(&Objects, Slot) -> bool,
        tag: Option<&str>,
    ) -> Selection {
        self.objects.select(Some(area), is_there, tag, |_, _| true, 0, usize::MAX)
    }
}

impl Objects {
    /// The index by tag, which the first call makes.
    fn tag_index(&mut self) -> &TagIndex {
        if self.tags.is_none() {
            self.tags = Some(TagIndex::of(self.slots().map(|slot| (slot, &self.record(slot).extra.tags))));
        }
        self.tags.get_or_insert_default()
    }

    fn has_tag(&self, slot: Slot, tag: &str) -> bool {
        self.record(slot).extra.tags.iter().any(|own| **own == *tag)
    }

    /// Up to `limit` objects from the slot `first` on.
    #[inline]
    fn select(
        &mut self,
        area: Option<WorldRect>,
        is_there: impl Fn(&Self, Slot) -> bool,
        tag: Option<&str>,
        is_wanted: impl Fn(&Self, Slot) -> bool,
        first: Slot,
        limit: usize,
    ) -> Selection {
        if tag.is_some() {
            self.tag_index();
        }
        if area.is_some() {
            self.prepare_places();
        }
        let objects = &*self;
        let tagged = tag.zip(objects.tags.as_ref()).map(|(tag, index)| index.with(tag));
        let most = tagged.map_or(MIN_CROWD.max(objects.count() / 16), |tagged| tagged.len());

        if let Some(mut slots) = area.and_then(|area| objects.collect(area, &is_there, most)) {
            let touched = slots.len();
            let has_tag = |slot| tag.is_none_or(|tag| objects.has_tag(slot, tag));
            slots.retain(|&slot| slot >= first && has_tag(slot) && is_wanted(objects, slot));
            slots.sort_unstable();
            slots.truncate(limit);
            return Selection { slots, touched };
        }
        let passes = |&slot: &Slot| is_there(objects, slot) && is_wanted(objects, slot);
        match tagged {
            Some(tagged) => {
                Selection { slots: tagged.range(first..).copied().filter(passes).take(limit).collect(), touched: most }
            }
            None => Selection {
                slots: objects.slots_from(first).filter(passes).take(limit).collect(),
                touched: objects.count(),
            },
        }
    }

    /// The objects that pass `is_there`, in any order, unless there are more than `most`.
    #[inline]
    fn collect(&self, area: WorldRect, is_there: &impl Fn(&Self, Slot) -> bool, most: usize) -> Option<Vec<Slot>> {
        // Candidates are tested in batches and without a branch, so that the processor fetches many from memory at once.
        let test_from = |first: usize, slots: &mut Vec<Slot>| {
            let mut passed = first;
            for index in first..slots.len() {
                slots[passed] = slots[index];
                passed += usize::from(self.is_live(slots[index]) && is_there(self, slots[index]));
            }
            slots.truncate(passed);
            passed
        };
        let (mut slots, mut passed) = (Vec::with_capacity(CANDIDATES), 0);
        let _ = self.visit_near(area, |slot| {
            slots.push(slot);
            if slots.len() == passed + CANDIDATES {
                passed = test_from(passed, &mut slots);
            }
            if passed > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        (test_from(passed, &mut slots) <= most).then_some(slots)
    }
}
