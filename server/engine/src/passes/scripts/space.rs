//! What a running script can ask about places: neighbours, rays and paths; and how it teleports an object.

use spritecast_values::{Coord, Error, Name};

use super::{ObjectRef, ScriptHost, WriteCost, host::Phase};
use crate::{
    model::{FeatureLevel, Field},
    passes::{
        collision::Collider,
        path::PathSearch,
        ray::{Ray, RayEntry},
    },
    store::{Flags, Objects, Selection, Selections, Slot},
};

type Waypoints = Vec<[f64; 2]>;

/// What a ray has met.
#[derive(Clone, Copy, Debug)]
pub struct RayHit {
    /// The object.
    pub slot: Slot,
    /// Where the ray enters it.
    pub point: [f64; 2],
    /// From the start of the ray to `point`.
    pub distance: f64,
    /// The unit vector out of the surface, or `[0, 0]` if the ray starts inside the object.
    pub normal: [f64; 2],
}

/// Each query returns its work too, in steps of about the time of testing one pair of objects. No cache affects that.
impl ScriptHost<'_> {
    /// Puts an object elsewhere without a move, so that nothing on the way blocks it or is pushed by it.
    pub fn teleport(&mut self, object: ObjectRef, [x, y]: [Coord; 2]) -> Result<WriteCost, Error> {
        self.store.raise_feature_level(FeatureLevel::V2);
        self.write(object, Field::X(x))?;
        let cost = self.write(object, Field::Y(y))?;
        if let (ObjectRef::Stored(slot), Phase::BeforeUpdate) = (object, self.phase) {
            self.store.forget_move(slot);
        }
        Ok(cost)
    }

    /// The objects whose position on their screen is within `radius` of a point, nearest first, and of equals in spawn order.
    pub fn near(&mut self, point: [f64; 2], radius: f64, tag: Option<&str>) -> Selection {
        self.store.raise_feature_level(FeatureLevel::V2);
        self.store.query_near(point, radius, tag)
    }

    /// [`Self::near`] for the first few of `points`, as far as that is quick and finds no more than `limit` objects in all.
    pub fn near_each(&mut self, points: &[[f64; 2]], radius: f64, tag: Option<&str>, limit: usize) -> Selections {
        self.store.query_near_each(points, radius, tag, limit)
    }

    /// The first object on the screen of `caster` that a ray meets, apart from `caster`, its ancestors and its descendants.
    /// With `tags`, only objects with one of them count. Without, sensors do not.
    pub fn raycast(
        &mut self,
        caster: Slot,
        [from, to]: [[f64; 2]; 2],
        tags: Option<&[Name]>,
        max_work: usize,
    ) -> (Option<RayHit>, usize) {
        self.store.raise_feature_level(FeatureLevel::V2);
        let ray = Ray::new(from, to);
        let area = ray.bounds([0.0, 1.0]);
        let is_there = |objects: &Objects, slot| objects.solid_rect(slot).overlaps(area);
        let Selection { slots, touched: mut work } = self.store.query_area(area, is_there, None);
        let (objects, columns) = (self.store.objects(), self.store.columns());
        let counts = |&(_, slot): &(f64, Slot)| {
            let (extra, descends) = (&objects.record(slot).extra, |a, b| columns.ancestry(a).any(|member| member == b));
            columns.flags(slot).contains(Flags::COLLIDES)
                && columns.screen(slot) == columns.screen(caster)
                && !descends(slot, caster)
                && !descends(caster, slot)
                && tags.map_or(!extra.sensor, |tags| extra.tags.iter().any(|tag| tags.contains(tag)))
        };
        let entered = |slot| Some((ray.crossing(objects.solid_rect(slot))?.0.share, slot));
        let mut crossed: Vec<_> = slots.into_iter().filter_map(entered).collect();
        work += crossed.len() * tags.map_or(0, |tags| tags.len() / 4);
        if work > max_work || objects.bitmaps().is_overweight() {
            return (None, work);
        }
        crossed.retain(counts);
        crossed.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut first = None::<(RayEntry, Slot)>;
        for (share, slot) in crossed {
            if work > max_work || first.is_some_and(|(first, _)| first.share <= share) {
                break;
            }
            let found = ray.cast(Collider::of(objects, slot), &mut work, max_work);
            let found = found.filter(|found| !objects.record(slot).extra.one_way || found.toward == [0, 1]);
            if let Some(found) = found.filter(|found| first.is_none_or(|(first, _)| found.share < first.share)) {
                first = Some((found, slot));
            }
        }
        let hit = first.map(|(entry, slot)| {
            let (point, normal) = (ray.point(entry), entry.normal(Collider::of(objects, slot), &mut work).unit());
            RayHit { slot, point, distance: Ray::new(from, point).length(), normal }
        });
        (hit, work)
    }

    /// The centres of the cells on a shortest way between two points of a tile map's screen, if one is found.
    pub fn path(
        &self,
        map: ObjectRef,
        [from, to]: [[f64; 2]; 2],
        diagonal: bool,
        max_work: usize,
    ) -> Result<(Option<Waypoints>, usize), Error> {
        let (Some(start), Some(goal), Some((map, rect))) =
            (self.cell_at(map, from)?, self.cell_at(map, to)?, self.placed_map(map)?)
        else {
            return Ok((None, 0));
        };
        let mut search = PathSearch::new(map, goal, diagonal);
        let centre = |cell| {
            let [x, y] = map.cell_centre(cell);
            [x + f64::from(rect.x()), y + f64::from(rect.y())]
        };
        Ok((search.run(start, max_work).map(|cells| cells.into_iter().map(centre).collect()), search.work))
    }
}
