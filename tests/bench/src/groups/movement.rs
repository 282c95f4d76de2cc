//! Characters and paths on a tile map of 4,096 by 4,096 cells.

use std::{thread::available_parallelism, time::Instant};

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use spritecast_engine::{ObjectQuery, World, spec::Base64};

use super::engine::{ROUNDS, TICKS};
use crate::{
    context::Bench,
    error::Result,
    offline,
    row::{Row, Target, Unit},
    scene::{Object, Scene, TICK_RATE},
};

const SIDE: usize = 4_096;
const CELL: usize = 16;
const CHARACTERS: usize = 10_000;
/// The level is a stack of storeys, each so many rows high.
const STOREY: usize = 16;
/// The side of the square that `route.luau` crosses.
const SQUARE: usize = 256;

/// The frames of the sheet.
const EMPTY: i32 = -1;
const BLOCK: i32 = 0;
const RISING: i32 = 1;
const FALLING: i32 = 2;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let is_solid = |x: u32, y: u32| x < 16 || x < 32 && x + y >= 31 || x >= 32 && y >= x - 32;
    let sheet = RgbaImage::from_fn(48, 16, |x, y| Rgba([90, 140, 60, if is_solid(x, y) { 255 } else { 0 }]));
    sheet.save(bench.folder().join("ground.png")).map_err(|error| error.to_string())?;
    let mut random = fastrand::Rng::with_seed(bench.seed);

    rows.push(characters(bench, &mut random)?);
    let scattered = (0..SQUARE * SQUARE).map(|_| random.u32(..5) == 0).collect();
    rows.push(path(bench, "a path across 256×256 cells, a fifth of them solid", scattered)?);
    rows.push(path(bench, "a path through a maze of 256×256 cells", maze(&mut random))?);
    Ok(())
}

fn level(cells: &[i32], mut objects: Vec<Object>) -> Scene {
    let packed = Base64(cells.iter().flat_map(|cell| cell.to_le_bytes()).collect());
    let tiles =
        json!({ "sprite": "ground", "columns": SIDE, "rows": SIDE, "cells": { "base64": packed }, "solid": [0, 1, 2] });
    objects.insert(0, Object::new("level", json!({ "tiles": tiles })));
    let sprites =
        [("ground".into(), json!({ "file": "ground.png", "frame_size": [CELL, CELL] }))].into_iter().collect();
    let side = (SIDE * CELL) as u32;
    Scene {
        width: side,
        height: side,
        tick_rate: TICK_RATE,
        background: json!("black"),
        sprites,
        scripts: Default::default(),
        objects,
    }
}

/// Hills on which a quarter of the ground slopes, with characters that walk both ways and can meet.
fn characters(bench: &Bench, random: &mut fastrand::Rng) -> Result<Row> {
    let mut cells = vec![EMPTY; SIDE * SIDE];
    for top in (0..SIDE).step_by(STOREY) {
        let mut ground = STOREY - 3;
        for column in 0..SIDE {
            let next = match random.u32(..8) {
                0 => (ground - 1).max(STOREY - 8),
                1 => (ground + 1).min(STOREY - 1),
                _ => ground,
            };
            let slope = [RISING, EMPTY, FALLING][next + 1 - ground];
            cells[(top + ground.max(next) - 1) * SIDE + column] = slope;
            (ground.max(next)..STOREY).for_each(|row| cells[(top + row) * SIDE + column] = BLOCK);
            ground = next;
        }
    }
    let character = |index: usize| {
        let fields = json!({ "shape": { "rect": [12, 20] }, "ay": 900, "on_collision": "slide" });
        let (x, y) = (random.usize(1_000..SIDE * CELL - 1_000), (random.usize(..SIDE / STOREY) * STOREY + 6) * CELL);
        let vx = f64::from(random.i32(60..150) * if random.bool() { 1 } else { -1 });
        Object { x: x as f64, y: y as f64, vx, ..Object::new(&format!("c{index}"), fields) }
    };
    let scene = bench.save("characters", &level(&cells, (0..CHARACTERS).map(character).collect()))?;
    let mut world = offline::load(&scene)?;
    world.skip(TICK_RATE.into());
    let alone = Unit::Milliseconds.show(best_tick_ms(bench, &mut world));

    world = offline::load_on(&scene, available_parallelism()?.get())?;
    world.skip(TICK_RATE.into());
    let round = |_| {
        let (start, ticks) = (Instant::now(), bench.count(TICKS));
        world.skip(ticks.into());
        1e3 * start.elapsed().as_secs_f64() / f64::from(ticks)
    };
    let best = (0..bench.count(ROUNDS)).map(round).fold(f64::INFINITY, f64::min);
    let row = Row::new("10,000 characters walk on 4,096×4,096 cells, a tick", best, Unit::Milliseconds);

    let all = world.objects(&ObjectQuery { limit: usize::MAX, ..ObjectQuery::default() }).objects;
    let is_walking =
        |object: &Value| object["state"]["on_floor"] == true && object["vx"].as_f64().is_some_and(|vx| vx != 0.0);
    let walking = all.iter().filter(|object| is_walking(&json!(object))).count();
    let row = row.target(Target::Under(4.0)).note(format!(
        "by the clock, on all cores; {alone} on one. {}% still walk at the end; the others have met",
        100 * walking / CHARACTERS
    ));
    Ok(if walking < CHARACTERS / 2 { row.flaw("most have stopped".into()) } else { row })
}

/// A tick in which a script finds one path from corner to corner of a square with these solid cells.
fn path(bench: &Bench, what: &str, solid: Vec<bool>) -> Result<Row> {
    let mut cells = vec![BLOCK; SIDE * SIDE];
    for (index, &is_solid) in solid.iter().enumerate() {
        let (column, row) = (index % SQUARE, index / SQUARE);
        let is_near_an_end = column.max(row) < 3 || column.min(row) >= SQUARE - 3;
        cells[(1_000 + row) * SIDE + 1_000 + column] = if is_solid && !is_near_an_end { BLOCK } else { EMPTY };
    }
    let corner = (1_000 * CELL) as f64;
    let router = Object { x: corner, y: corner, ..Object::new("router", json!({ "script": "route" })) };
    let scripts =
        [("route".into(), json!({ "source": include_str!("../../scripts/route.luau") }))].into_iter().collect();
    let mut world = offline::load(&bench.save("path", &Scene { scripts, ..level(&cells, vec![router]) })?)?;
    world.skip(10);
    let row = Row::new(what, best_tick_ms(bench, &mut world), Unit::Milliseconds).target(Target::Under(2.0));
    Ok(match json!(world.object("router")?)["data"]["length"].as_u64() {
        Some(length @ 1..) => row.note(format!("{length} cells long, as a script's list")),
        _ => row.flaw("no path was found".into()),
    })
}

/// The walls of a maze with one way between any two rooms, dug depth first.
fn maze(random: &mut fastrand::Rng) -> Vec<bool> {
    let (mut solid, mut trail) = (vec![true; SQUARE * SQUARE], vec![[0_usize; 2]]);
    while let Some(&[x, y]) = trail.last() {
        solid[y * SQUARE + x] = false;
        let rooms = [[x + 2, y], [x, y + 2], [x.wrapping_sub(2), y], [x, y.wrapping_sub(2)]];
        let undug: Vec<_> = rooms.into_iter().filter(|&[x, y]| x.max(y) < SQUARE && solid[y * SQUARE + x]).collect();
        match random.choice(undug) {
            Some(next) => {
                solid[(y + next[1]) / 2 * SQUARE + (x + next[0]) / 2] = false;
                trail.push(next);
            }
            None => _ = trail.pop(),
        }
    }
    solid
}

fn best_tick_ms(bench: &Bench, world: &mut World) -> f64 {
    (0..bench.count(ROUNDS)).map(|_| offline::tick_ms(world, bench.count(TICKS))).fold(f64::INFINITY, f64::min)
}
