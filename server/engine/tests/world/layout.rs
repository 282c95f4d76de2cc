//! Rows and columns, and rectangles that fit their children.

use serde_json::{Value, json};
use spritecast_engine::FeatureLevel;

use crate::fixture::{Fixture, with};

fn child(id: &str, parent: &str, size: [u32; 2]) -> Value {
    json!({"id": id, "parent": parent, "shape": {"rect": size}})
}

/// A panel at 100,50 with the children `a` (20×10) and `b` (30×40).
fn panel(fields: Value) -> Fixture {
    let panel = with(json!({"id": "panel", "x": 100, "y": 50}), fields);
    Fixture::of([panel, child("a", "panel", [20, 10]), child("b", "panel", [30, 40])])
}

fn rects(fixture: &Fixture) -> [[i32; 4]; 3] {
    ["panel", "a", "b"].map(|id| fixture.rect(id))
}

#[test]
fn a_row_or_a_column_places_its_children_and_a_fitted_rect_surrounds_them() {
    let fitted = |layout| rects(&panel(json!({"shape": {"rect": "fit"}, "layout": layout})));
    assert_eq!(
        fitted(json!({"direction": "row", "gap": 5, "padding": 2, "align": "center"})),
        [[100, 50, 59, 44], [102, 67, 20, 10], [127, 52, 30, 40]]
    );
    assert_eq!(
        fitted(json!({"direction": "column", "padding": [1, 3], "align": "right"})),
        [[100, 50, 32, 56], [111, 53, 20, 10], [101, 63, 30, 40]]
    );
}

#[test]
fn a_fixed_side_gives_its_spare_room_to_align_and_justify() {
    let lefts = |justify| {
        let fixture = panel(json!({"shape": {"rect": [100, "fit"]}, "padding": 5, "layout": {"justify": justify}}));
        assert_eq!(fixture.rect("panel"), [100, 50, 100, 50]);
        ["a", "b"].map(|id| fixture.rect(id)[0])
    };
    assert_eq!(
        ["start", "center", "end", "space_between"].map(lefts),
        [[105, 125], [125, 145], [145, 165], [105, 165]]
    );
}

#[test]
fn anchors_of_parent_and_child_move_no_child_out_of_its_place() {
    let mut fixture = panel(json!({"shape": {"rect": "fit"}, "anchor": [0.5, 1], "layout": {"direction": "column"}}));
    fixture.patch("a", json!({"anchor": [0.5, 0.5], "x": 999})).patch("b", json!({"scale": [1, 0.5]}));
    assert_eq!(rects(&fixture), [[85, 20, 30, 30], [85, 20, 20, 10], [85, 30, 30, 20]]);
}

#[test]
fn without_a_layout_a_fitted_rect_covers_its_children_as_they_move() {
    let mut fixture = panel(json!({}));
    fixture.patch("a", json!({"x": 15, "vx": 60})).patch("panel", json!({"shape": {"rect": "fit"}, "padding": 4}));
    assert_eq!(fixture.rect("panel"), [100, 50, 39, 44]);
    assert_eq!(fixture.step(10).rect("panel"), [100, 50, 49, 44]);
    assert_eq!(fixture.get("panel")["shape"], json!({"rect": "fit"}));
}

#[test]
fn a_hidden_or_departed_child_leaves_no_gap() {
    for change in [json!({"visible": false}), json!({"parent": null}), json!({"terminate": true})] {
        let mut fixture = panel(json!({"shape": {"rect": "fit"}, "layout": {"gap": 5}}));
        fixture.patch("a", change).step(1);
        assert_eq!(["panel", "b"].map(|id| fixture.rect(id)), [[100, 50, 30, 40]; 2]);
    }
}

#[test]
fn a_container_past_the_size_of_a_look_is_cut_and_still_places_its_children() {
    let mut fixture = panel(json!({"shape": {"rect": "fit"}, "layout": {"gap": 9_000}}));
    assert_eq!(rects(&fixture), [[100, 50, 8_192, 40], [100, 50, 20, 10], [9_120, 50, 30, 40]]);
    assert_eq!(fixture.patch("panel", json!({"layout": {}})).rect("panel"), [100, 50, 50, 40]);
}

#[test]
fn a_layout_or_a_fitted_side_needs_the_second_release() {
    let level = |fields| panel(fields).world.feature_level();
    assert_eq!(level(json!({"shape": {"rect": [9, 9]}, "layout": null})), FeatureLevel::V1);
    assert_eq!([json!({"layout": {}}), json!({"shape": {"rect": [9, "fit"]}})].map(level), [FeatureLevel::V2; 2]);
}

fn random_fields(random: &mut fastrand::Rng) -> Value {
    let mut side = || if random.bool() { json!("fit") } else { json!(random.u32(1..60)) };
    let rect = [side(), side()];
    let (number, direction) = (random.u32(..12), if random.bool() { "row" } else { "column" });
    match random.u32(..14) {
        0..=2 => json!({"shape": {"rect": rect}}),
        3 | 4 => json!({"layout": {"direction": direction, "gap": number, "padding": number / 3, "align": "center"}}),
        5 => json!({"layout": null, "shape": null}),
        6 => json!({"text": "m".repeat(number as usize)}),
        7 => json!({"visible": number > 3}),
        8 => json!({"vx": number * 20, "anchor": [0.5, 1]}),
        9 => json!({"tween": {"to": {"scale": f64::from(number) / 6.0}, "duration": 0.1}, "group": number > 6}),
        10 => json!({"ttl": 0.05}),
        _ => json!({"parent": (number < 8).then_some(number / 2)}),
    }
}

/// A world that is loaded lays out every container from nothing, which makes it the twin of one that follows changes.
#[test]
fn after_any_writes_and_ticks_the_layout_is_that_of_a_fresh_world() {
    for seed in 0..12 {
        let (mut random, mut fixture) = (fastrand::Rng::with_seed(seed), Fixture::of([]));
        for _ in 0..120 {
            let op = with(json!({"op": "upsert", "id": random.u32(..12)}), random_fields(&mut random));
            // A parent may be missing, or form a loop.
            fixture.try_apply(json!({"object": op})).ok();
            fixture.step(random.u64(..2));
            let fresh = Fixture::new(fixture.export());
            for id in (0..12).map(|id| id.to_string()).filter(|id| fixture.has(id)) {
                assert_eq!(fixture.get(&id), fresh.get(&id), "seed {seed}, after {op}");
            }
        }
    }
}
