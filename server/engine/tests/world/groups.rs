//! Parents and children, screens, and what views show of them.

use serde_json::json;
use spritecast_engine::View;
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, square, value};

const BLACK: [u8; 4] = [0, 0, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const WHITE: [u8; 4] = [255; 4];

#[test]
fn children_follow_the_snapped_position_of_their_parent_and_are_removed_with_it() {
    let mut fixture = Fixture::of([
        square("parent", 10, json!({"x": 10.6, "vx": 60, "collide": "box", "ttl": 0.1})),
        square("child", 4, json!({"parent": "parent", "x": 0.6, "collide": "box"})),
        square("grandchild", 4, json!({"parent": "child", "y": 1, "vy": 60, "collide": "box"})),
    ]);
    assert_eq!(fixture.step(2).rect("grandchild"), [12, 3, 4, 4]);
    assert_eq!(
        fixture.step(4).event_lines(),
        ["terminated parent ttl", "terminated child parent", "terminated grandchild parent"]
    );
}

#[test]
fn a_parent_loop_is_refused() {
    let mut fixture = Fixture::of([json!({"id": "a"}), json!({"id": "b", "parent": "a"})]);
    let error = fixture.try_apply(json!({"object": {"op": "patch", "id": "a", "parent": "b"}})).unwrap_err();
    assert!(error.to_string().starts_with("parent: \"a\" would be its own ancestor"), "{error}");
}

#[test]
fn a_family_is_drawn_together_and_clipped_faded_and_hidden_by_its_parent() {
    let mut fixture = Fixture::of([
        square("parent", 10, json!({"clip": true})),
        square("high", 20, json!({"parent": "parent", "x": 4, "z": 99, "fill": "red"})),
        square("low", 20, json!({"parent": "parent", "x": 2, "z": -1, "fill": "blue"})),
        square("next", 2, json!({"x": 7})),
    ]);
    assert_eq!([1, 3, 5, 7, 9, 10].map(|x| fixture.pixel(x, 0)), [WHITE, BLUE, RED, WHITE, RED, BLACK]);
    assert_eq!(fixture.patch("next", json!({"z": -0.5})).pixel(7, 0), RED);
    assert_eq!(fixture.patch("parent", json!({"clip": false, "opacity": 0.5})).pixel(23, 0), [128, 0, 0, 255]);
    assert_eq!(fixture.patch("parent", json!({"visible": false})).pixel(23, 0), BLACK);
}

#[test]
fn a_modal_screen_pauses_those_below_while_it_is_visible() {
    let screens = json!({"menu": {"modal": true}, "sky": {"z": 1}});
    let objects =
        [json!({"id": "a", "vx": 60, "ttl": 0.1}), json!({"id": "b", "vx": 60, "screen": "sky"}), json!({"id": "c"})];
    let mut fixture = Fixture::new(json!({"screens": screens, "objects": objects}));
    fixture.patch("c", json!({"terminate": true})).step(10);
    assert_eq!(([fixture.position("a")[0], fixture.position("b")[0]], fixture.has("c")), ([0.0, 10.0], false));
    fixture.apply(json!({"patch_screen": ["menu", {"visible": false}]})).step(5);
    assert_eq!((fixture.position("a")[0], &fixture.get("a")["state"]["age"]), (5.0, &json!(5)));
    assert_eq!(
        fixture.apply(json!({"delete_screen": "sky"})).event_lines(),
        ["terminated c request", "terminated b screen"]
    );
}

#[test]
fn only_a_fixed_screen_shows_outside_the_world() {
    let objects = [square("hud", 1, json!({"screen": "hud", "fill": "red"})), square("a", 9, json!({"x": -5, "z": 5}))];
    let mut fixture = Fixture::new(json!({"screens": {"hud": {"fixed": true}}, "objects": objects}));
    let row = |fixture: &mut Fixture, x| {
        fixture.picture(WorldRect::new(x, 0, 3, 1)).pixels().iter().map(|pixel| pixel.0).collect::<Vec<_>>()
    };
    assert_eq!([row(&mut fixture, -2), row(&mut fixture, 2)], [[RED, [0; 4], WHITE], [RED, WHITE, BLACK]]);
}

#[test]
fn a_view_follows_an_object_as_far_as_the_world_goes() {
    let mut fixture = Fixture::of([square("a", 10, json!({"x": 300, "y": 590}))]);
    let views =
        ["a", "nobody"].map(|id| View { follow: Some(value(json!(id))), ..WorldRect::new(7, 7, 100, 100).into() });
    let corners: Vec<_> = fixture.world.display(&views).iter().map(|list| [list.view.x(), list.view.y()]).collect();
    assert_eq!(corners, [[255, 500], [7, 7]]);
}

#[test]
fn a_stride_predicts_a_straight_flight() {
    let mut fixture = Fixture::of([square("a", 4, json!({"x": 400.37, "y": 9.9, "vx": -73.13, "vy": 41.9}))]);
    let item = fixture.world.display(&[WorldRect::new(0, 0, 800, 600).into()])[0].items[0];
    for ticks in 1..100 {
        let predicted = [0, 1]
            .map(|n| item.position[n] + ((i32::from(item.motion[n].fraction) + ticks * item.motion[n].velocity) >> 16));
        assert_eq!(fixture.step(1).rect("a")[..2], predicted);
    }
}

#[test]
fn the_rect_of_a_subpixel_member_is_where_a_scaled_group_draws_it() {
    let mut fixture = Fixture::of([
        json!({"id": "group", "group": true, "subpixel": true, "scale": 20}),
        json!({"id": "between", "parent": "group", "x": 0.25}),
        square("member", 2, json!({"parent": "between", "x": 1.5, "y": 0.5, "scale": 0.75})),
    ]);
    assert_eq!(fixture.rect("member"), [35, 10, 30, 30]);
    assert_eq!([34, 35, 64, 65].map(|x| fixture.pixel(x, 20)), [BLACK, WHITE, WHITE, BLACK]);
}

#[test]
fn a_member_that_its_group_makes_huge_collides_by_its_box_and_stops_no_other_contacts() {
    let mut fixture = Fixture::of([
        json!({"id": "group", "group": true, "scale": 1_000}),
        json!({"id": "huge", "parent": "group", "shape": {"ellipse": [50, 50]}, "collide": "pixel"}),
        square("a", 9, json!({"collide": "pixel"})),
        square("b", 9, json!({"collide": "pixel", "x": 5})),
    ]);
    assert_eq!(fixture.step(1).contacts(), ["huge a", "huge b", "a b"]);
    assert_eq!(fixture.patch("group", json!({"scale": 10})).step(1).contacts(), ["a b"]);
}
