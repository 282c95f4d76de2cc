//! Which objects touch, compared with a pixel test of every pair.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use serde_json::{Map, Value, json};
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, sprite, square};

#[test]
fn masks_touch_exactly_when_their_last_columns_coincide() {
    let widths = [1, 31, 32, 33, 63, 64, 65, 128];
    let sprites: Map<_, _> = widths.iter().map(|&w| (format!("w{w}"), sprite(w, 1, |x, _| x == w - 1))).collect();
    for (a, b) in widths.iter().flat_map(|&a| widths.map(|b| (a as i32, b as i32))) {
        let object = |id: String, width: i32, x: i32, y: i32| json!({"id": id, "sprite": format!("w{width}"), "x": x, "y": y, "collide": "pixel"});
        let objects = (-130..=130).flat_map(|x| [object(format!("a{x}"), a, 0, x), object(format!("b{x}"), b, x, x)]);
        let mut fixture = Fixture::new(json!({"sprites": sprites, "objects": objects.collect::<Vec<_>>()}));
        assert_eq!(fixture.step(1).contacts(), [format!("a{0} b{0}", a - b)]);
    }
}

#[test]
fn a_contact_of_sleeping_objects_begins_once_and_stays() {
    let crowd = (0..200).map(|n| square(&format!("o{n}"), 4, json!({"x": n * 4, "y": 50, "collide": "box"})));
    let pair = [square("a", 10, json!({"collide": "pixel"})), square("b", 10, json!({"x": 9, "collide": "box"}))];
    let mut fixture = Fixture::of(crowd.chain(pair).chain([json!({"vx": 1})]));
    assert_eq!(
        (fixture.step(100).event_lines(), fixture.contacts()),
        (vec!["collision a b".into()], vec!["a b".into()])
    );
    assert_eq!(fixture.patch("b", json!({"x": 10})).step(1).event_lines(), ["separation a b"]);
}

#[test]
fn a_rotated_object_collides_as_it_is_drawn() {
    let bar = json!({"id": "bar", "shape": {"rect": [100, 4]}, "x": 100, "y": 100, "anchor": [0.5, 0.5], "angle": 45, "collide": "pixel"});
    let probe = |id, y| square(id, 2, json!({"x": 120, "y": y, "collide": "box"}));
    assert_eq!(Fixture::of([bar, probe("on", 120), probe("off", 80)]).step(1).contacts(), ["bar on"]);
}

/// An object of the random world, with what the naive test needs to know about it.
struct Expected {
    id: String,
    solid: Vec<[i32; 2]>,
    tagged: bool,
    has_hits: bool,
    screen: &'static str,
}

fn naive_contacts(fixture: &Fixture, expected: &[Expected]) -> Vec<String> {
    let placed: Vec<_> = (expected.iter().filter(|object| fixture.has(&object.id)))
        .map(|object| {
            let [x, y, width, height] = fixture.rect(&object.id);
            (object, WorldRect::new(x, y, width as u32, height as u32))
        })
        .collect();
    let pixels = |&(object, rect): &(&Expected, WorldRect), both: WorldRect| -> HashSet<_> {
        object.solid.iter().map(|[x, y]| [rect.x() + x, rect.y() + y]).filter(|&[x, y]| both.contains(x, y)).collect()
    };
    let mut contacts = Vec::new();
    for (index, a) in placed.iter().enumerate() {
        for b in placed[index + 1..].iter().filter(|b| a.1.overlaps(b.1)) {
            let allowed = a.0.screen == b.0.screen && (!a.0.has_hits || b.0.tagged) && (!b.0.has_hits || a.0.tagged);
            if allowed && !pixels(a, b.1).is_disjoint(&pixels(b, a.1)) {
                contacts.push(format!("{} {}", a.0.id, b.0.id));
            }
        }
    }
    contacts
}

fn random_world(rng: &mut Rng, count: usize, sides: &[u32]) -> (Value, Vec<Expected>) {
    let (mut sprites, mut masks) = (Map::new(), Vec::new());
    for &side in sides {
        let ([width, height], mut solid) = ([side, rng.u32(1..=side.min(40))], Vec::new());
        let image = sprite(width, height, |x, y| {
            let is_solid = rng.u32(..12) == 0;
            solid.extend(is_solid.then_some([x as i32, y as i32]));
            is_solid
        });
        sprites.insert(format!("s{}", masks.len()), image);
        masks.push((solid, (0..width * height).map(|n| [(n % width) as i32, (n / width) as i32]).collect::<Vec<_>>()));
    }
    let (mut objects, mut expected) = (Vec::new(), Vec::new());
    for n in 0..count {
        let (image, is_box, speed) =
            (rng.usize(..sides.len()).min(rng.usize(..sides.len())), rng.u32(..5) == 0, rng.i32(0..2) * 400);
        let (id, tagged, has_hits, screen) =
            (format!("o{n}"), rng.bool(), rng.u32(..8) == 0, if rng.u32(..8) == 0 { "other" } else { "main" });
        objects.push(json!({
            "id": id, "sprite": format!("s{image}"), "collide": if is_box { "box" } else { "pixel" }, "screen": screen,
            "x": rng.f64() * 500.0 - 100.0, "y": rng.f64() * 400.0 - 100.0, "vx": rng.i32(-speed..=speed), "vy": rng.i32(-speed..=speed),
            "edge": rng.choice(["pass", "bounce", "wrap", "stop", "terminate"]),
            "tags": tagged.then_some(["t"]), "hits": has_hits.then_some(["t"]),
        }));
        expected.push(Expected {
            id,
            solid: if is_box { masks[image].1.clone() } else { masks[image].0.clone() },
            tagged,
            has_hits,
            screen,
        });
    }
    (json!({"width": 300, "height": 200, "sprites": sprites, "screens": {"other": {}}, "objects": objects}), expected)
}

#[test]
fn contacts_and_events_equal_a_pixel_test_of_all_pairs() {
    let worlds: [(usize, &[u32]); 4] =
        [(31, &[90, 20, 140]), (500, &[17, 24, 32]), (400, &[1, 3, 8, 20, 33, 65, 300]), (60, &[32, 40])];
    for (seed, (count, sides)) in worlds.into_iter().enumerate() {
        let mut rng = Rng::with_seed(seed as u64);
        let (scene, expected) = random_world(&mut rng, count, sides);
        let (mut fixture, mut reported, mut seen) = (Fixture::new(scene), BTreeSet::new(), 0);
        for tick in 0..50 {
            let id = &expected[rng.usize(..count)].id;
            let op = if tick % 3 == 0 {
                json!({"op": "delete", "id": id})
            } else {
                json!({"op": "patch", "id": id, "x": rng.i32(0..300)})
            };
            if fixture.has(id) {
                fixture.apply(json!({"object": op}));
            }
            let contacts = naive_contacts(fixture.step(1), &expected);
            assert_eq!(fixture.contacts(), contacts, "seed {seed}, tick {tick}");
            for line in fixture.event_lines() {
                match line.split_once(' ').unwrap() {
                    ("collision", pair) => assert!(reported.insert(pair.to_string())),
                    ("separation", pair) => assert!(reported.remove(pair)),
                    _ => {}
                }
            }
            seen += contacts.len();
            assert_eq!(reported, contacts.into_iter().collect());
        }
        assert!(seen > 10, "seed {seed} tests nothing");
    }
}
