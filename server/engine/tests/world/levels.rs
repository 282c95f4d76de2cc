//! Characters with random input on random levels, checked in every tick against a pixel-by-pixel model of the level.

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_engine::Tuning;

use crate::fixture::{Fixture, sprite, with};

const CELL: i32 = 16;
const COLUMNS: i32 = 48;
const ROWS: i32 = 24;
const CHARACTERS: usize = 6;
const SEEDS: u64 = 8;

const EMPTY: i32 = -1;
const FULL: i32 = 0;
/// The frames of the slopes that rise to the right, from their foot. Each is followed by its mirror image.
const SLOPES: [&[i32]; 2] = [&[1], &[3, 5]];

/// Whether a pixel of a frame is solid.
fn frame_has(frame: i32, x: i32, y: i32) -> bool {
    let (x, height) = (if frame % 2 == 0 { CELL - 1 - x } else { x }, CELL - 1 - y);
    match frame {
        EMPTY => false,
        FULL => true,
        1 | 2 => height <= x,
        3 | 4 => height <= x / 2,
        _ => height <= x / 2 + CELL / 2,
    }
}

/// Hills, cliffs and floating blocks between two walls, with lifts and one-way ledges among them.
struct Level {
    cells: Vec<i32>,
    platforms: Vec<Value>,
}

impl Level {
    fn new(rng: &mut Rng) -> Self {
        let mut level = Self { cells: vec![EMPTY; (COLUMNS * ROWS) as usize], platforms: Vec::new() };
        let (mut column, mut ground) = (1, 19);
        while column < COLUMNS - 1 {
            let (slope, change) = (SLOPES[rng.usize(..2)], rng.i32(-1..=1));
            let next = (ground + change).clamp(15, ROWS - 2);
            let frames = match next - ground {
                _ if rng.u32(..5) == 0 => vec![EMPTY],
                -1 => slope.to_vec(),
                1 => slope.iter().rev().map(|frame| frame + 1).collect(),
                _ => vec![EMPTY, EMPTY],
            };
            for frame in frames {
                level.set(column, ground.max(next) - 1, frame);
                (ground.max(next)..ROWS).for_each(|row| level.set(column, row, FULL));
                column += 1;
            }
            ground = next;
        }
        (0..14).for_each(|_| level.set(rng.i32(0..COLUMNS), rng.i32(9..14), FULL));
        (0..ROWS).for_each(|row| [0, COLUMNS - 1].into_iter().for_each(|column| level.set(column, row, FULL)));
        (0..COLUMNS).for_each(|column| level.set(column, 0, FULL));
        for index in 0..7 {
            let from = [40 + 96 * index, rng.i32(220..340)];
            let to = [from[0] + rng.i32(-1..=1) * 20, from[1] - rng.i32(0..3) * 60];
            let motion = json!({"kind": "path", "points": [from, to], "speed": rng.u32(20..200), "repeat": "pingpong"});
            let platform = json!({"id": format!("lift{index}"), "shape": {"rect": [40, rng.u32(1..9)]}, "x": from[0], "y": from[1]});
            let motion = (from != to).then_some(motion);
            let fields = json!({"collide": "box", "tags": ["level"], "one_way": rng.bool(), "motion": motion});
            level.platforms.push(with(platform, fields));
        }
        level
    }

    fn set(&mut self, column: i32, row: i32, frame: i32) {
        self.cells[(row * COLUMNS + column.min(COLUMNS - 1)) as usize] = frame;
    }

    /// Whether a rectangle has a solid pixel of the ground, or leaves the level.
    fn blocks(&self, [left, top, width, height]: [i32; 4]) -> bool {
        let is_solid = |x: i32, y: i32| {
            let is_inside = (0..COLUMNS * CELL).contains(&x) && (0..ROWS * CELL).contains(&y);
            !is_inside || frame_has(self.cells[(y / CELL * COLUMNS + x / CELL) as usize], x % CELL, y % CELL)
        };
        (top..top + height).any(|y| (left..left + width).any(|x| is_solid(x, y)))
    }

    fn scene(&self, as_map: bool, characters: Vec<Value>) -> Value {
        let tiles = sprite(7 * CELL as u32, CELL as u32, |x, y| frame_has(x as i32 / CELL, x as i32 % CELL, y as i32));
        let cell = |(&frame, index): (&i32, i32)| {
            let [x, y] = [index % COLUMNS * CELL, index / COLUMNS * CELL];
            (frame != EMPTY).then(
                || json!({"sprite": "tiles", "frame": frame, "x": x, "y": y, "collide": "pixel", "tags": ["level"]}),
            )
        };
        let map = json!({"sprite": "tiles", "columns": COLUMNS, "cells": self.cells, "solid": [0, 1, 2, 3, 4, 5, 6]});
        let mut objects: Vec<_> = match as_map {
            true => vec![json!({"tiles": map, "tags": ["level"]})],
            false => self.cells.iter().zip(0..).filter_map(cell).collect(),
        };
        objects.extend(characters.into_iter().chain(self.platforms.clone()));
        json!({"sprites": {"tiles": with(tiles, json!({"frame_size": [CELL, CELL]}))}, "objects": objects})
    }
}

/// `hits` says whether they pass through each other.
fn characters(rng: &mut Rng, hits: Option<[&str; 1]>) -> Vec<Value> {
    let character = |index: usize| {
        let size = [[12, 20], [12, 20], [5, 7], [22, 30]][index % 4];
        let place = json!({"id": index, "x": 40 + 110 * index + rng.usize(..60), "y": 40, "ay": 900, "hits": hits});
        with(place, json!({"shape": {"rect": size}, "on_collision": "slide"}))
    };
    (0..CHARACTERS).map(character).collect()
}

/// What the players hold down. It changes now and then.
struct Input(Rng, [i32; CHARACTERS]);

impl Input {
    /// The fields to write to a character before a tick.
    fn next(&mut self, index: usize, is_on_floor: bool) -> Value {
        let Self(rng, speeds) = self;
        if rng.u32(..25) == 0 {
            speeds[index] = rng.choice([0, 70, 70, 130, 130, 400, 2500]).unwrap() * if rng.bool() { 1 } else { -1 };
        }
        match rng.u32(..300) {
            0 => json!({"vx": speeds[index], "vy": rng.i32(-9000..9000)}),
            1..10 if is_on_floor => json!({"vx": speeds[index], "vy": -rng.i32(150..520)}),
            _ => json!({"vx": speeds[index]}),
        }
    }
}

fn overlap(a: [i32; 4], b: [i32; 4]) -> bool {
    (0..2).all(|axis| a[axis] < b[axis] + b[axis + 2] && b[axis] < a[axis] + a[axis + 2])
}

fn moved([x, y, width, height]: [i32; 4], dx: i32, dy: i32) -> [i32; 4] {
    [x + dx, y + dy, width, height]
}

/// The rectangles of a tick's characters and platforms.
struct Frame {
    characters: Vec<[i32; 4]>,
    platforms: Vec<[i32; 4]>,
    on_floor: Vec<bool>,
}

impl Frame {
    fn of(fixture: &Fixture, level: &Level) -> Self {
        let states: Vec<_> = (0..CHARACTERS).map(|index| fixture.get(&index.to_string())["state"].take()).collect();
        Self {
            characters: states.iter().map(|state| crate::fixture::value(state["rect"].clone())).collect(),
            platforms: level.platforms.iter().map(|platform| fixture.rect(platform["id"].as_str().unwrap())).collect(),
            on_floor: states.iter().map(|state| state["on_floor"] == true).collect(),
        }
    }
}

/// Checks one character's tick, and returns whether it rode a moving platform.
fn check(level: &Level, [before, after]: [&Frame; 2], index: usize, input: &Value, place: &str) -> bool {
    let (old, new) = (before.characters[index], after.characters[index]);
    let place = format!("{place}, character {index} from {old:?} to {new:?} with {input}");
    assert!(!level.blocks(new), "it is in the ground: {place}");
    let (vx, jumps) = (input["vx"].as_i64().unwrap() as i32, input["vy"].as_i64().is_some_and(|vy| vy < 0));
    let (mut is_near_platform, mut is_supported, mut rode) = (false, level.blocks(moved(new, 0, 1)), false);
    for (platform, (&was, &is)) in level.platforms.iter().zip(before.platforms.iter().zip(&after.platforms)) {
        assert!(platform["one_way"] == true || !overlap(new, is), "it is in {is:?}: {place}");
        let spans = |own: [i32; 4], other: [i32; 4]| overlap(own, [other[0], own[1], other[2], 1]);
        // Only a ceiling can take it off a platform that it stays over.
        let is_squeezed = level.blocks([old[0] - 4, old[1] - 4, old[2] + 8, 4]);
        if spans(old, was) && spans(new, is) && old[1] + old[3] <= was[1] && vx.abs() < 500 && !is_squeezed {
            assert!(new[1] + new[3] <= is[1] || !spans(old, is), "it fell through {is:?}: {place}");
        }
        let stands = spans(new, is) && new[1] + new[3] == is[1];
        (is_supported, rode) = (is_supported || stands, rode || stands && was != is);
        is_near_platform |= overlap(old, [was[0] - 12, was[1] - 12, was[2] + 24, was[3] + 24]);
    }
    assert!(is_supported || !after.on_floor[index], "it stands on nothing: {place}");
    if before.on_floor[index] && !is_near_platform && input.get("vy").is_none() {
        let is_open = [0, -1].into_iter().any(|rise| !level.blocks(moved(old, vx.signum(), rise)));
        assert!(vx == 0 || !is_open || (new[0] - old[0]).signum() == vx.signum(), "it is stuck: {place}");
        assert!(vx != 0 || new == old && after.on_floor[index], "it does not stand still: {place}");
    } else if jumps && vx == 0 && !is_near_platform && input["vy"].as_i64() < Some(-100) {
        assert!(level.blocks(moved(old, 0, -1)) || new[1] < old[1], "it cannot jump: {place}");
    }
    rode
}

#[test]
fn characters_never_end_a_tick_inside_a_wall_never_fall_through_and_never_stick() {
    let (mut rides, mut climbs) = (0, 0);
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let (level, characters) = (Level::new(&mut rng), characters(&mut rng, Some(["level"])));
        let mut twins = [false, true].map(|as_map| Fixture::new(level.scene(as_map, characters.clone())));
        let (mut input, mut before) = (Input(rng, [0; CHARACTERS]), Frame::of(&twins[0], &level));
        for tick in 0..500 {
            let inputs: Vec<_> = (0..CHARACTERS).map(|index| input.next(index, before.on_floor[index])).collect();
            let [after, on_map] = twins.each_mut().map(|fixture| {
                inputs
                    .iter()
                    .enumerate()
                    .for_each(|(index, fields)| _ = fixture.patch(&index.to_string(), fields.clone()));
                Frame::of(fixture.step(1), &level)
            });
            let place = format!("seed {seed}, tick {tick}");
            assert_eq!((&after.characters, &after.on_floor), (&on_map.characters, &on_map.on_floor), "{place}");
            for (index, fields) in inputs.iter().enumerate() {
                let rode = check(&level, [&before, &after], index, fields, &place);
                let rose = after.characters[index][1] < before.characters[index][1];
                rides += u32::from(rode);
                climbs += u32::from(rose && !rode && before.on_floor[index] && after.on_floor[index]);
            }
            before = after;
        }
    }
    assert!(rides > 200 && climbs > 200, "the levels gave only {rides} rides and {climbs} climbs");
}

#[test]
fn characters_that_meet_stay_out_of_the_ground_and_go_on_alike_after_an_export_on_other_threads() {
    for seed in 0..SEEDS / 2 {
        let mut rng = Rng::with_seed(100 + seed);
        let (level, characters) = (Level::new(&mut rng), characters(&mut rng, None));
        let mut fixture = Fixture::new(level.scene(seed % 2 == 0, characters));
        let mut input = Input(rng, [0; CHARACTERS]);
        for round in 0..5 {
            let mut reloaded = Fixture::with_tuning(fixture.export(), Tuning { threads: 4, ..Tuning::default() });
            for _ in 0..100 {
                let frame = Frame::of(&fixture, &level);
                assert!(!frame.characters.iter().any(|&rect| level.blocks(rect)), "seed {seed}, round {round}");
                for index in 0..CHARACTERS {
                    let fields = input.next(index, frame.on_floor[index]);
                    fixture.patch(&index.to_string(), fields.clone());
                    reloaded.patch(&index.to_string(), fields);
                }
                assert_eq!(reloaded.step(1).event_lines(), fixture.step(1).event_lines(), "seed {seed}, round {round}");
            }
            assert_eq!(reloaded.hash(), fixture.hash(), "seed {seed}, round {round}");
        }
    }
}

/// The children of a character are never moved ahead of their turns, so a crowd of those is the plain twin.
#[test]
fn a_crowd_whose_moves_are_worked_out_ahead_on_threads_goes_as_one_that_moves_in_turn() {
    const STOREYS: usize = 40;
    let mut rng = Rng::with_seed(7);
    let level = Level::new(&mut rng);
    let character = |index: usize| {
        let (x, y) = (30 + 23 * (index / STOREYS), 500 * (index % STOREYS) + rng.usize(100..200));
        let motion = json!({"vx": rng.i32(-2..=2) * 70, "ay": 900, "on_collision": "slide"});
        with(json!({"id": index, "x": x, "y": y, "shape": {"rect": [12, 20]}}), motion)
    };
    let crowd: Vec<_> = (0..30 * STOREYS).map(character).collect();
    let [mut ahead, mut in_turn] = [(Value::Null, 4), (json!("still"), 1)].map(|(parent, threads)| {
        let mut scene = level.scene(true, Vec::new());
        let map = scene["objects"][0].take();
        let storeys = (0..STOREYS).map(|storey| with(map.clone(), json!({"y": 500 * storey})));
        let still = json!({"id": "still", "hitbox": [-90, -90, 1, 1], "on_collision": "slide"});
        let crowd = crowd.iter().map(|fields| with(fields.clone(), json!({"parent": parent})));
        scene["objects"] = storeys.chain([still]).chain(crowd).collect();
        Fixture::with_tuning(scene, Tuning { threads, ..Tuning::default() })
    });
    for round in 0..12 {
        assert_eq!(ahead.step(10).event_lines(), in_turn.step(10).event_lines(), "round {round}");
        for id in (0..crowd.len()).map(|index| index.to_string()) {
            assert_eq!(ahead.rect(&id), in_turn.rect(&id), "round {round}, {id}");
            if rng.u8(..4) == 0 {
                let fields = json!({"vx": rng.i32(-2..=2) * 70, "vy": -200 * rng.i32(0..2)});
                ahead.patch(&id, fields.clone());
                in_turn.patch(&id, fields);
            }
        }
    }
    assert!(ahead.world.contact_count() > crowd.len(), "the characters have not met");
}

/// The child of a character never takes the shortcut, and a level of objects has no terrain, so those are the plain twins.
#[test]
fn lone_characters_go_alike_by_the_shortcut_on_terrain_and_among_objects() {
    let mut on_slopes = 0;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(200 + seed);
        let level = Level { platforms: Vec::new(), ..Level::new(&mut rng) };
        let gravity = [900, 900, 5_000, 0][seed as usize % 4];
        let edge = ["pass", "stop"][seed as usize / 4 % 2];
        let size = [rng.u32(2..70), rng.u32(2..50)];
        let hero =
            json!({"id": "hero", "x": 300, "y": 40, "shape": {"rect": size}, "ay": gravity, "on_collision": "slide"});
        let mut twins = [(true, false), (true, true), (false, false)].map(|(as_map, is_child)| {
            let still = json!({"id": "still", "hitbox": [-90, -90, 1, 1], "on_collision": "slide"});
            let hero = with(hero.clone(), if is_child { json!({"parent": "still"}) } else { json!({"edge": edge}) });
            Fixture::new(level.scene(as_map, vec![still, hero]))
        });
        let (mut input, mut is_on_floor) = (Input(rng, [0; CHARACTERS]), false);
        for tick in 0..1_500 {
            let mut fields = input.next(0, is_on_floor);
            if tick % 400 == 399 {
                fields["hitbox"] = json!([0, 0, input.0.u32(1..30), input.0.u32(1..30)]);
            }
            let [shortcut, on_terrain, among_objects] = twins.each_mut().map(|fixture| {
                fixture.patch("hero", fields.clone());
                let hero = fixture.step(1).get("hero");
                let state = ["on_floor", "on_wall", "on_ceiling", "normal"].map(|name| hero["state"][name].clone());
                (fixture.position("hero"), fixture.velocity("hero"), state)
            });
            assert_eq!(shortcut, on_terrain, "seed {seed}, tick {tick}");
            assert_eq!(shortcut, among_objects, "seed {seed}, tick {tick}");
            assert_eq!(twins[0].contacts(), twins[1].contacts(), "seed {seed}, tick {tick}");
            is_on_floor = shortcut.2[0] == true;
            on_slopes += u32::from(is_on_floor && shortcut.2[3][0] != 0);
        }
    }
    assert!(on_slopes > 200, "only {on_slopes} ticks were on slopes");
}

#[test]
fn a_character_notices_at_once_that_the_cells_or_the_pose_of_its_map_have_changed() {
    let tiles = with(sprite(16, 16, |_, _| true), json!({"frame_size": [16, 16]}));
    let map = |cells: [i32; 3]| json!({"tiles": {"sprite": "tiles", "columns": 1, "cells": cells, "solid": [0]}});
    let hero = json!({"id": "hero", "x": 2, "y": -40, "shape": {"rect": [8, 8]}, "ay": 900, "on_collision": "slide"});
    let mut fixture =
        Fixture::new(json!({"sprites": {"tiles": tiles}, "objects": [with(map([0; 3]), json!({"id": "map"})), hero]}));
    let changes = [
        (json!({}), 0),
        (map([-1, 0, 0]), 16),
        (json!({"scale": [1, 2]}), 32),
        (map([-1, -1, 0]), 64),
        (json!({"y": 5}), 69),
    ];
    for (fields, ground) in changes {
        fixture.patch("map", fields.clone());
        assert_eq!(fixture.step(30).rect("hero"), [2, ground - 8, 8, 8], "after {fields}");
    }
    // Two new images between ticks may well leave the second at the address of the one before.
    for rows in [2, 4, 6] {
        let erase =
            |rows: i32| json!({"draw": ["tiles", [{"shape": {"rect": [16, rows]}, "fill": "white", "erase": true}]]});
        fixture.apply(erase(rows - 1)).apply(erase(rows));
        assert_eq!(fixture.step(30).rect("hero"), [2, 61 + 2 * rows, 8, 8], "without {rows} rows");
    }
}

#[test]
fn a_character_that_stands_alone_is_touched_by_what_a_later_one_brings_along_unplanned() {
    let tiles = with(sprite(16, 64, |_, _| true), json!({"frame_size": [16, 64]}));
    let map = json!({"id": "map", "tiles": {"sprite": "tiles", "columns": 20, "cells": vec![0; 20], "solid": [0]}});
    let walker = |id: &str, x: i32, y: i32| json!({"id": id, "x": x, "y": y, "hitbox": [0, 0, 8, 8], "ay": 900, "on_collision": "slide"});
    let lamp = json!({"id": "lamp", "parent": "buried", "x": -80, "hitbox": [0, 0, 4, 4], "sensor": true});
    let objects = [map, walker("alone", 20, -8), walker("buried", 100, 15), lamp];
    let mut fixture = Fixture::new(json!({"sprites": {"tiles": tiles}, "objects": objects}));
    assert_eq!(fixture.step(1).position("buried"), [100.0, -8.0]);
    assert_eq!(fixture.contacts(), ["map alone", "map buried", "alone lamp"]);
}
