//! Gradients, dashes, arcs, paths, shadows and added light, and the tweens of paints and arcs.

use serde_json::{Value, json};
use spritecast_engine::FeatureLevel;
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, square, with};

const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

/// A world with one object at 100,100.
fn placed(fields: Value) -> Fixture {
    Fixture::of([with(json!({"id": "a", "x": 100, "y": 100}), fields)])
}

/// The red of the pixels at these offsets from 100,100.
fn reds<const N: usize>(fixture: &mut Fixture, offsets: [[i32; 2]; N]) -> [u8; N] {
    offsets.map(|[x, y]| fixture.pixel(100 + x, 100 + y)[0])
}

#[track_caller]
fn assert_close<const N: usize>(found: [u8; N], wanted: [u8; N]) {
    assert!(found.iter().zip(wanted).all(|(found, wanted)| found.abs_diff(wanted) <= 2), "{found:?} is not {wanted:?}");
}

#[test]
fn a_gradient_lies_in_its_box_as_in_css() {
    let corners = [[0, 0], [199, 0], [0, 99], [199, 99], [100, 50]];
    for (fill, expected) in [
        (json!({"linear": ["black", "white"]}), [1, 1, 254, 254, 129]),
        (json!({"linear": ["black", "white"], "angle": 90}), [1, 254, 1, 254, 128]),
        (json!({"linear": ["black", "white"], "angle": 135}), [1, 170, 85, 254, 128]),
        (json!({"linear": ["black", "#888", "black", [0.75, "white"]], "angle": 90}), [1, 255, 1, 255, 3]),
        (json!({"linear": [[0.6, "white"], [0.2, "black"]], "angle": 90}), [255, 0, 255, 0, 255]),
        (json!({"radial": ["white", "black"]}), [0, 0, 0, 0, 252]),
        (json!({"radial": ["white", "transparent"], "center": [0, 0], "radius": 1}), [254, 1, 1, 0, 74]),
    ] {
        assert_close(reds(&mut placed(json!({"shape": {"rect": [200, 100]}, "fill": fill})), corners), expected);
    }
}

#[test]
fn stops_are_read_in_every_usual_form() {
    let stops = json!(["red", [0.1, "red"], ["red", 0.2], "rgb(255 0 0) 50%", {"color": "red", "offset": 0.6}, {"color": "red", "at": 1}]);
    let read = json!(["red", [0.1, "red"], [0.2, "red"], [0.5, "#ff0000"], [0.6, "red"], [1, "red"]]);
    assert_eq!(placed(json!({"text": "a", "color": {"linear": stops}})).get("a")["color"], json!({"linear": read}));
}

#[test]
fn a_stamp_paints_what_an_object_shows() {
    let paint = json!({"radial": ["gold", [0.7, "#08f8"], "red"]});
    for look in [
        json!({"shape": {"ellipse": [50, 30]}, "fill": paint, "stroke": "white", "stroke_width": 3, "dash": [9, 5]}),
        json!({"shape": {"arc": {"radius": 20, "from": 30, "to": 250}}, "stroke": paint, "stroke_width": 9, "cap": "butt"}),
        json!({"shape": {"path": "M0 0q30 -20 30 20t-20 9z"}, "fill": {"linear": ["red", "blue"], "angle": 40}, "angle": 90}),
        json!({"text": "Wag", "size": 30, "color": {"linear": ["red", "blue"]}}),
    ] {
        let look = with(json!({"x": 30, "y": 30}), look);
        let mut stamped =
            Fixture::new(json!({"sprites": {"s": {"width": 99, "height": 80}}, "objects": [{"sprite": "s"}]}));
        let view = WorldRect::new(0, 0, 99, 80);
        let [stamp, object] =
            [stamped.apply(json!({"draw": ["s", [look]]})).picture(view), Fixture::of([look.clone()]).picture(view)];
        let differences = stamp.bytes().iter().zip(object.bytes()).map(|(a, b)| a.abs_diff(*b));
        assert!(differences.max() < Some(40) && object.pixels().iter().any(|pixel| pixel.0 != BLACK), "{look}");
    }
}

#[test]
fn an_arc_runs_clockwise_from_the_top_in_the_box_of_its_circle() {
    let around = [[28, -28], [28, 28], [-28, 28], [-28, -28], [10, -10]];
    for (from, to, fill, expected) in [
        (0, 90, "none", [255, 0, 0, 0, 0]),
        (-90, 180, "none", [255, 255, 0, 255, 0]),
        (0, -180, "none", [0, 0, 255, 255, 0]),
        (10, 999, "none", [255, 255, 255, 255, 0]),
        (45, 45, "white", [0; 5]),
        (0, 90, "white", [255, 0, 0, 0, 255]),
    ] {
        let shape = json!({"arc": {"radius": 40, "from": from, "to": to}});
        let mut fixture = placed(json!({"shape": shape, "stroke": "white", "stroke_width": 8, "fill": fill}));
        assert_eq!((reds(&mut fixture, around), fixture.rect("a")), (expected, [56, 56, 88, 88]), "{shape}");
    }
}

#[test]
fn a_path_has_every_command_of_svg() {
    for (data, rect, inside, outside) in [
        ("M10 10H50V30h-40z", [110, 110, 40, 20], [12, 12], [9, 9]),
        ("m0,0 40,0 0,40Z", [100, 100, 40, 40], [30, 10], [10, 30]),
        ("M0 0Q20 40 40 0T80 0Z", [100, 80, 80, 40], [60, -10], [60, 10]),
        ("M0 0C0 40 40 40 40 0s40-40 40 0z", [100, 70, 80, 60], [20, 20], [20, -20]),
        ("M0 0A20 20 0 0 1 40 0Z", [100, 80, 40, 20], [20, -10], [20, 10]),
        ("M0 0a1 2 0 0040 0z", [100, 100, 40, 40], [20, 30], [20, -10]),
        ("M0 0A20 20 0 1 1 20 20Z", [100, 80, 40, 40], [30, -10], [3, 12]),
        ("M0 0A20 10 90 0 1 0 40Z", [100, 100, 10, 40], [5, 20], [15, 20]),
        ("M0 0A0 9 0 0 1 40 0V9Z M900 900", [100, 100, 40, 9], [35, 2], [20, -2]),
        ("M0 0h40v40h-40zM10 10v20h20v-20z", [100, 100, 40, 40], [5, 5], [20, 20]),
    ] {
        let mut fixture = placed(json!({"shape": {"path": data}}));
        assert_eq!((fixture.rect("a"), reds(&mut fixture, [inside, outside])), (rect, [255, 0]), "{data}");
        assert_eq!(fixture.get("a")["shape"]["path"], data);
    }
    assert_eq!(placed(json!({"shape": {"path": "M0 .5H9"}})).pixel(104, 100), WHITE);
}

#[test]
fn dashes_end_flat_and_their_gaps_are_solid() {
    let line =
        |fields| with(json!({"shape": {"line": [[0, 0], [100, 0]]}, "stroke_width": 4, "collide": "pixel"}), fields);
    let along = [0, 9, 10, 15, 16, 25, 26].map(|x| [x, 0]);
    assert_eq!(reds(&mut placed(line(json!({"dash": [10, 6]}))), along), [255, 255, 0, 0, 255, 255, 0]);
    assert_eq!(reds(&mut placed(line(json!({"dash": 10}))), along), [255, 255, 0, 0, 0, 255, 255]);
    assert_eq!(reds(&mut placed(line(json!({"dash": [0, 10]}))), along), [255, 255, 255, 0, 0, 0, 0]);
    assert_eq!(reds(&mut placed(line(json!({"dash": [0, 0]}))), along), [255; 7]);
    let mut crossed =
        Fixture::of([line(json!({"id": "a", "dash": [10, 6]})), square("b", 1, json!({"x": 12, "collide": "box"}))]);
    assert_eq!(crossed.step(1).contacts(), ["a b"]);
}

#[test]
fn a_shadow_shows_even_where_its_look_does_not() {
    let shadow = json!({"color": "white", "blur": 8, "offset": [60, 0]});
    for fields in
        [json!({}), json!({"screen": "hud"}), json!({"keep_size": true}), json!({"parent": "group", "x": -15})]
    {
        let object = with(square("a", 20, json!({"x": -30, "y": 10, "shadow": shadow})), fields.clone());
        let objects = [json!({"id": "group", "group": true, "scale": [1.01, 1], "x": -15}), object];
        let mut fixture = Fixture::new(json!({"screens": {"hud": {"fixed": true}}, "objects": objects}));
        let picture = fixture.picture(WorldRect::new(0, 0, 80, 40));
        let [outside, edge, middle] = [10, 30, 40].map(|x| picture.row(20)[x].0[0]);
        assert!(outside == 0 && (100..160).contains(&edge) && middle > 245, "{fields}: {outside} {edge} {middle}");
        assert_eq!(fixture.rect("a")[3], 20);
    }
}

#[test]
fn added_looks_lighten_and_a_group_is_added_as_one_picture() {
    let mut fixture = Fixture::of([
        square("back", 30, json!({"fill": "#400080"})),
        square("light", 10, json!({"fill": "#f02000", "blend": "add"})),
        square("group", 10, json!({"x": 20, "fill": "#101010", "group": true, "blend": "add"})),
        square("member", 5, json!({"parent": "group", "fill": "#002000"})),
    ]);
    let found = [[2, 2], [22, 2], [28, 8]].map(|[x, y]| fixture.pixel(x, y));
    assert_eq!(found, [[255, 32, 128, 255], [64, 32, 128, 255], [80, 16, 144, 255]]);
}

#[test]
fn paints_and_arcs_are_tweened() {
    let [two, three] =
        [json!({"linear": ["black", "red"], "angle": 0}), json!({"linear": ["white", "red", "blue"], "angle": 90})];
    let mixed = json!({"linear": [[0, "#808080"], [0.75, "#ff0000"], [1, "#800080"]], "angle": 45});
    let arc = |to: u32| json!({"arc": {"radius": 9, "from": 0, "to": to}});
    for (start, target, field, halfway, end) in [
        (json!({"fill": "red"}), json!({"fill": "blue"}), "fill", json!("#800080"), json!("blue")),
        (json!({}), json!({"fill": "transparent"}), "fill", json!("#ffffff80"), json!("transparent")),
        (json!({"fill": "red"}), json!({"stroke": "lime"}), "stroke", json!("#00ff0080"), json!("lime")),
        (json!({"shape": null, "text": "a"}), json!({"color": "black"}), "color", json!("#808080"), json!("black")),
        (json!({}), json!({"tint": "red"}), "tint", json!("#ff8080"), json!("red")),
        (json!({"fill": two}), json!({"fill": three}), "fill", mixed, three.clone()),
        (json!({"shape": arc(100)}), json!({"to": 200}), "shape", arc(150), arc(200)),
    ] {
        let tween = json!({"tween": {"to": target, "duration": 4.0 / 60.0}});
        let mut fixture = Fixture::of([with(square("a", 9, start), tween)]);
        assert_eq!((&fixture.step(2).get("a")[field], fixture.world.feature_level()), (&halfway, FeatureLevel::V2));
        let mut resumed = Fixture::new(fixture.export());
        assert_eq!(resumed.step(1).hash(), fixture.step(1).hash());
        assert_eq!(fixture.step(1).get("a")[field], end);
        assert_eq!(resumed.patch("a", json!({field: halfway})).get("a")["tween"], Value::Null);
    }
}

#[test]
fn each_new_field_needs_the_second_release() {
    for fields in [
        json!({"fill": {"linear": ["red"]}}),
        json!({"shape": {"arc": {"radius": 1}}}),
        json!({"shape": {"path": "M0 0h1"}}),
        json!({"dash": 1}),
        json!({"cap": "butt"}),
        json!({"shadow": {}}),
        json!({"blend": "add"}),
        json!({"trail": 1}),
    ] {
        assert_eq!(placed(fields.clone()).world.feature_level(), FeatureLevel::V2, "{fields}");
    }
    assert_eq!(placed(json!({"fill": "red", "blend": "normal", "dash": null})).world.feature_level(), FeatureLevel::V1);
}

#[test]
fn a_scaled_line_stays_in_its_rect() {
    for step in 1..20 {
        let scale = 0.3 + f64::from(step) * 0.037;
        let mut fixture = placed(json!({"shape": {"polygon": [[7, 5], [40, 5], [40, 33], [7, 33]]}, "scale": scale}));
        let [x, y, width, height] = fixture.rect("a");
        assert_eq!([fixture.pixel(x + 3, y + 3), fixture.pixel(x + 3, y + height)], [WHITE, BLACK], "{scale}");
        assert_eq!(fixture.picture(WorldRect::new(x, y + 3, 99, 1)).row(0)[width as usize].0, BLACK, "{scale}");
    }
}
