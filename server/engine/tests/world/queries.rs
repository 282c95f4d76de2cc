//! Queries by place and tag, rays and paths, each beside a twin that looks at every object, pixel or cell.

use std::{cell::RefCell, collections::BTreeMap};

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_engine::{
    Error, ObjectQuery, Reserve, Script, Tuning,
    script::{Argument, Handler, HandlerCall, ObjectRef, ScriptHost, ScriptRuntime, ScriptVm, Slot, WrittenObjects},
    spec::{Coord, Name},
};
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, sprite, square, value, with};

type Update = Box<dyn FnOnce(&mut ScriptHost<'_>, Slot)>;

thread_local!(static UPDATE: RefCell<Option<Update>> = const { RefCell::new(None) });

/// A language whose `update` runs what a test has left in [`UPDATE`].
#[derive(Debug)]
struct Closures;

impl ScriptRuntime for Closures {
    fn compile(&self, source: &str, _: Reserve<'_>) -> Result<Script, Error> {
        Ok(Script::compiled(source, vec![1]))
    }

    fn load(&self, _: &BTreeMap<Name, Script>, _: [u32; 2]) -> Result<Box<dyn ScriptVm>, Error> {
        Ok(Box::new(Self))
    }
}

impl ScriptVm for Closures {
    fn has_handler(&self, handler: Handler) -> bool {
        handler == Handler::Update
    }

    fn handler_id(&self, _: &str, handler: Handler) -> Option<u32> {
        self.has_handler(handler).then_some(0)
    }

    fn invalidate(&mut self, _: WrittenObjects) {}

    fn run(&mut self, host: &mut ScriptHost<'_>, calls: &[HandlerCall], _: Argument<'_>) {
        UPDATE.take().expect("a test has left an update")(host, calls[0].slot);
    }

    fn shrink(&mut self) {}

    fn memory(&self) -> usize {
        0
    }
}

fn scripted(sprites: Value, mut objects: Vec<Value>) -> Fixture {
    objects.push(json!({"id": "caller", "script": "s", "x": -5000}));
    let scene = json!({"sprites": sprites, "scripts": {"s": {"source": "s"}}, "objects": objects});
    Fixture::with_tuning(scene, Tuning { scripts: &Closures, ..Tuning::default() })
}

/// Runs a tick, with this as the script's `update`.
fn tick_with(fixture: &mut Fixture, update: impl FnOnce(&mut ScriptHost<'_>, Slot) + 'static) {
    UPDATE.set(Some(Box::new(update)));
    assert!(fixture.step(1).has("caller") && UPDATE.take().is_none());
}

fn random_object(rng: &mut Rng, id: u32, movers: u32) -> Value {
    let tags = ["often", "seldom"].into_iter().filter(|&tag| rng.u32(..if tag == "often" { 2 } else { 40 }) == 0);
    let tags: Vec<_> = tags.collect();
    let object = json!({"id": id, "x": rng.f64() * 600.0, "y": rng.i32(0..600), "tags": tags, "vx": u32::from(id < movers) * 200});
    match rng.u32(..6) {
        0 => object,
        1 => with(object, json!({"shape": {"rect": [rng.u32(1..200), 9]}, "anchor": [3, -4]})),
        2 if id > 9 => with(object, json!({"parent": rng.u32(..9), "x": 7.5, "y": -30, "shape": {"rect": [5, 5]}})),
        _ => with(object, json!({"shape": {"rect": [8, 8]}})),
    }
}

/// Asks for random places while it moves objects, and compares each answer with a test of every object.
fn compare_queries(host: &mut ScriptHost<'_>, rng: &mut Rng) {
    let all = host.query(&ObjectQuery { limit: usize::MAX, ..ObjectQuery::default() }).slots;
    let read = |host: &ScriptHost<'_>, slot, name| host.read(ObjectRef::Stored(slot), name).unwrap();
    let tags: Vec<Vec<String>> = all.iter().map(|&slot| value(read(host, slot, "tags"))).collect();
    let parents: Vec<_> =
        all.iter().map(|&slot| read(host, slot, "parent").as_str().and_then(|id| host.find(id))).collect();
    let rect_of = |host: &ScriptHost<'_>, slot| {
        let [x, y, width, height]: [i32; 4] = value(read(host, slot, "state")["rect"].take());
        WorldRect::new(x, y, width as u32, height as u32)
    };
    let mut rects: Vec<_> = all.iter().map(|&slot| rect_of(host, slot)).collect();
    for _ in 0..60 {
        let moved = all[rng.usize(..all.len())];
        let ([x, y, ..], reach) = (host.stored_kinematics(moved), if rng.bool() { 3 } else { 200 });
        host.teleport(ObjectRef::Stored(moved), [x, y].map(|at| Coord(at + f64::from(rng.i32(-reach..reach)))))
            .unwrap();
        for index in (0..all.len()).filter(|&index| all[index] == moved || parents[index] == Some(moved)) {
            rects[index] = rect_of(host, all[index]);
        }

        let tag = rng.choice([None, Some("often"), Some("seldom"), Some("never")]).unwrap();
        let tagged = || (0..all.len()).filter(|&index| tag.is_none_or(|tag| tags[index].iter().any(|own| own == tag)));
        let area = WorldRect::new(rng.i32(-50..600), rng.i32(-50..600), rng.u32(..200), rng.u32(..200));
        let is_there = |rect: WorldRect| area.overlaps(rect) || rect.is_empty() && area.contains(rect.x(), rect.y());
        let query =
            ObjectQuery { rect: Some(area), tag: tag.map(Name::trusted), limit: usize::MAX, ..ObjectQuery::default() };
        let found = host.query(&query);
        assert_eq!(
            found.slots,
            tagged().filter(|&index| is_there(rects[index])).map(|index| all[index]).collect::<Vec<_>>()
        );
        assert_eq!(found.touched, tagged().count().min(rects.iter().filter(|&&rect| is_there(rect)).count()));

        // Many searches in a row make a grid of their own, and so does the first search after the next move.
        for _ in 0..if rng.u32(..8) == 0 { 40 } else { 1 } {
            let (point, radius) = ([rng.f64() * 700.0 - 50.0, rng.f64() * 700.0 - 50.0], rng.f64() * 90.0);
            let squared_distance = |index: usize| {
                let origin = parents[index]
                    .map_or([0.0; 4], |parent| host.stored_kinematics(parent).map(|at| (at + 1e-6).floor()));
                let [dx, dy] = [0, 1].map(|axis| host.stored_kinematics(all[index])[axis] + origin[axis] - point[axis]);
                dx * dx + dy * dy
            };
            let mut near: Vec<_> = tagged().filter(|&index| squared_distance(index) <= radius * radius).collect();
            near.sort_by(|&a, &b| squared_distance(a).total_cmp(&squared_distance(b)));
            let inside = (0..all.len()).filter(|&index| squared_distance(index) <= radius * radius).count();
            let found = host.near(point, radius, tag);
            assert_eq!(found.touched, tagged().count().min(inside));
            assert_eq!(found.slots, near.into_iter().map(|index| all[index]).collect::<Vec<_>>());
            let both = host.near_each(&[point; 2], radius, tag, 2 * inside);
            assert_eq!(both.slots, found.slots.repeat(both.searches.len()));
            assert!(both.searches.iter().all(|search| search.touched == found.touched));
        }
    }
}

#[test]
fn the_indexes_find_what_a_test_of_every_object_finds() {
    // With few movers most objects fall asleep, and the index lasts from tick to tick.
    for movers in [5, 300] {
        let mut rng = Rng::with_seed(movers.into());
        let mut fixture = scripted(json!({}), (0..300).map(|id| random_object(&mut rng, id, movers)).collect());
        for round in 0..26 {
            let [put, deleted] = [rng.u32(10..330), rng.u32(10..330)];
            fixture.apply(json!({"object": with(random_object(&mut rng, put, movers), json!({"op": "put"}))}));
            let _ = fixture.try_apply(json!({"object": {"op": "delete", "id": deleted}}));
            let refused = json!([{"op": "spawn", "x": 300, "y": 300, "tags": ["often"]}, {"op": "delete", "id": put}, {"op": "patch", "id": "none"}]);
            fixture.try_apply(json!({"objects": refused})).unwrap_err();
            if round == 22 {
                fixture.apply(json!({"objects": vec![json!({"op": "spawn", "tags": ["gone"]}); 300]}));
                fixture.apply(json!({"clear": "gone"}));
            }
            let mut rng = rng.fork();
            tick_with(&mut fixture, move |host, _| {
                if !(2..17).contains(&round) {
                    compare_queries(host, &mut rng);
                }
            });
        }
    }
}

/// The share of a ray at which it enters a pixel, if it does.
fn share_at([from, to]: [[f64; 2]; 2], pixel: [i32; 2]) -> Option<f64> {
    let [x, y] = [0, 1].map(|axis| {
        let [a, b] = [0, 1].map(|side| (f64::from(pixel[axis] + side) - from[axis]) / (to[axis] - from[axis]));
        [a.min(b), a.max(b)]
    });
    let enters = x[0].max(y[0]).max(0.0);
    (enters < x[1].min(y[1]) && enters <= 1.0).then_some(enters)
}

#[test]
fn a_ray_meets_the_first_of_all_solid_pixels() {
    let mut rng = Rng::with_seed(3);
    let frame_has = |x: u32, y: u32| x < 8 || (x * 7 + y * 3) % 11 < 2;
    let cells: Vec<i32> = (0..400).map(|_| rng.choice([-1, -1, -1, -1, -1, -1, -1, -1, 0, 1]).unwrap()).collect();
    let mut pixels = Vec::new();
    let mut add = |frame: i32, [left, top]: [i32; 2]| {
        let all = (0..8).flat_map(|y| (0..8).map(move |x| [x, y]));
        let solid = all.filter(|&[x, y]| frame >= 0 && frame_has((8 * frame + x) as u32, y as u32));
        pixels.extend(solid.map(|[x, y]| [left + x, top + y]));
    };
    cells.iter().zip(0..).for_each(|(&frame, index)| add(frame, [13 + index % 20 * 8, -7 + index / 20 * 8]));
    let mut objects =
        vec![json!({"x": 13, "y": -7, "tiles": {"sprite": "sheet", "columns": 20, "cells": cells, "solid": [0, 1]}})];
    for _ in 0..30 {
        let (frame, [x, y]) = (rng.i32(0..2), [rng.i32(-40..220), rng.i32(-40..220)]);
        add(frame, [x, y]);
        objects.push(json!({"sprite": "sheet", "frame": frame, "x": x, "y": y, "collide": "pixel"}));
    }
    let mut fixture =
        scripted(json!({"sheet": with(sprite(16, 8, frame_has), json!({"frame_size": [8, 8]}))}), objects);
    tick_with(&mut fixture, move |host, caller| {
        let mut hits = 0;
        for index in 0..400 {
            let mut ends = [0; 2].map(|_| [0; 2].map(|_| rng.f64() * 300.0 - 60.0));
            if index % 4 < 2 {
                ends[1][index % 4] = ends[0][index % 4];
            }
            let first = pixels.iter().filter_map(|&pixel| share_at(ends, pixel)).min_by(f64::total_cmp);
            let (hit, _) = host.raycast(caller, ends, None, usize::MAX);
            assert_eq!(hit.is_some(), first.is_some(), "{ends:?}");
            if let Some((hit, share)) = hit.zip(first) {
                let point = [0, 1].map(|axis| ends[0][axis] + (ends[1][axis] - ends[0][axis]) * share);
                crate::fixture::assert_near(hit.point, point);
                hits += 1;
            }
        }
        assert!((100..390).contains(&hits), "{hits}");
    });
}

#[test]
fn a_path_is_as_short_as_relaxing_every_cell_makes_it() {
    const SIZE: [i32; 2] = [45, 37];
    for seed in 0..6 {
        let (mut rng, diagonal) = (Rng::with_seed(seed), seed % 3 != 0);
        let cells: Vec<i32> = (0..SIZE[0] * SIZE[1]).map(|_| i32::from(rng.u64(..100) < 10 + 6 * seed)).collect();
        let map = json!({"id": "map", "x": 100, "scale": 2, "tiles": {"sprite": "sheet", "columns": SIZE[0], "cells": cells, "solid": [1]}});
        let sheet = with(sprite(8, 4, |_, _| true), json!({"frame_size": [4, 4]}));
        let mut fixture = scripted(json!({"sheet": sheet}), vec![map]);
        tick_with(&mut fixture, move |host, _| {
            let index = |[x, y]: [i32; 2]| (y * SIZE[0] + x) as usize;
            let is_free =
                |at: [i32; 2]| (0..2).all(|axis| (0..SIZE[axis]).contains(&at[axis])) && cells[index(at)] == 0;
            let step_cost = |[x0, y0]: [i32; 2], to @ [x1, y1]: [i32; 2]| match [(x1 - x0).abs(), (y1 - y0).abs()] {
                [0, 1] | [1, 0] if is_free(to) => Some(12),
                [1, 1] if diagonal && is_free(to) && is_free([x0, y1]) && is_free([x1, y0]) => Some(17),
                _ => None,
            };
            let start = [20, 18];
            let (mut costs, mut changed) = (vec![None; cells.len()], std::collections::VecDeque::from([start]));
            costs[index(start)] = Some(0);
            while let Some(from) = changed.pop_front() {
                for to in (0..9).map(|step| [from[0] + step % 3 - 1, from[1] + step / 3 - 1]) {
                    let Some(cost) = step_cost(from, to).map(|step| costs[index(from)].unwrap() + step) else {
                        continue;
                    };
                    if costs[index(to)].is_none_or(|old| cost < old) {
                        costs[index(to)] = Some(cost);
                        changed.push_back(to);
                    }
                }
            }
            let map = ObjectRef::Stored(host.find("map").unwrap());
            let centre = |[x, y]: [i32; 2]| [f64::from(104 + 8 * x), f64::from(4 + 8 * y)];
            for goal in (0..40).map(|_| SIZE.map(|side| rng.i32(0..side))).chain([start]) {
                let (points, _) = host.path(map, [start, goal].map(centre), diagonal, usize::MAX).unwrap();
                let cost = points.map(|points| {
                    assert_eq!([points[0], points[points.len() - 1]], [start, goal].map(centre));
                    let path: Vec<_> = points.iter().map(|&[x, y]| [(x as i32 - 100) / 8, y as i32 / 8]).collect();
                    path.windows(2).map(|pair| step_cost(pair[0], pair[1]).expect("a step is allowed")).sum::<u32>()
                });
                assert_eq!(cost, costs[index(goal)], "seed {seed}, to {goal:?}");
            }
        });
    }
}

#[test]
fn a_teleport_ends_as_a_patch_does() {
    for rule in ["stop", "slide", "wait"] {
        let objects = vec![
            square("p", 10, json!({"on_collision": rule, "sweep": true, "vx": 60})),
            square("wall", 10, json!({"x": 100, "y": 50, "collide": "box"})),
            square("goal", 40, json!({"x": 200, "y": 100, "collide": "box"})),
        ];
        let [mut teleported, mut patched] = [0; 2].map(|_| scripted(json!({}), objects.clone()));
        tick_with(&mut teleported, |host, _| {
            host.teleport(ObjectRef::Stored(host.find("p").unwrap()), [Coord(205.0), Coord(102.0)]).unwrap();
        });
        tick_with(patched.patch("p", json!({"x": 205, "y": 102})), |_, _| {});
        assert_eq!((teleported.get("p"), teleported.contacts()), (patched.get("p"), patched.contacts()));
        assert!(teleported.position("p")[0] >= 205.0);
    }
}
