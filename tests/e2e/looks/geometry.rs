//! Where a look lies, how it is mirrored, turned and tinted, and what of it is solid.

use image::imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};

use super::*;

fn snap(value: f64) -> f64 {
    (value + 1e-6).floor()
}

#[test]
fn rect_is_the_scaled_box_turned_about_its_pivot_and_rounded_outward() {
    let server = transparent_world();
    upload(&server, "", encode(&pattern(31, 18), ImageFormat::Png));
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..400 {
        let mut pair = |low: f64, high: f64| [(); 2].map(|()| low + (high - low) * random.f64());
        let (at, scale, anchor, pivot) = (pair(-50.0, 50.0), pair(-4.0, 4.0), pair(-0.5, 1.5), pair(-0.5, 1.5));
        let any = pair(-800.0, 800.0)[0];
        let angle = [0.0, any, any / 2000.0, 90.0 * (any / 90.0).round()][round % 4];

        let size = [0, 1].map(|axis| snap([31.0, 18.0][axis] * scale[axis].abs() + 0.5));
        if size.contains(&0.0) {
            continue;
        }
        let (sin, cos) = angle.to_radians().sin_cos();
        let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|corner| {
            let [x, y] = [0, 1].map(|axis| (corner[axis] - pivot[axis]) * size[axis]);
            [x * cos - y * sin, x * sin + y * cos]
        });
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let centre = snap(at[axis]) - snap(anchor[axis] * size[axis]) + pivot[axis] * size[axis];
            let along = corners.map(|corner| centre + corner[axis]).into_iter();
            [snap(along.clone().fold(f64::MAX, f64::min)), -snap(-along.fold(f64::MIN, f64::max))]
        });

        let fields = json!({
            "sprite": "s", "x": at[0], "y": at[1], "scale": scale, "anchor": anchor, "pivot": pivot, "angle": angle,
        });
        assert_eq!(
            place(&server, fields.clone()),
            [left, top, right - left, bottom - top].map(|n| n as i64),
            "{fields}"
        );
        let state = &server.read("objects/o")["state"];
        assert_eq!([&state["width"], &state["height"]].map(|side| side.as_f64().unwrap()), size);
    }
}

#[test]
fn mirrors_and_quarter_turns_move_pixels_unchanged() {
    let server = transparent_world();
    upload(&server, "", encode(&pattern(12, 6), ImageFormat::Png));
    let looks = [
        json!({ "sprite": "s" }),
        json!({ "sprite": "s", "smooth": false }),
        json!({ "text": "Fg", "wrap_width": 25 }),
        json!({ "shape": { "polygon": [[0, 0], [20, 3], [4, 12]] } }),
    ];
    for look in looks {
        let with = |scale: [i32; 2], angle: i32| {
            let mut fields = look.clone();
            (fields["scale"], fields["angle"], fields["pivot"]) = (json!(scale), json!(angle), json!([0, 0]));
            drawn(&server, fields)
        };
        let upright = with([1, 1], 0);
        let tolerance = if look["sprite"].is_null() { 20 } else { 0 };
        let expect = |scale, angle, expected: RgbaImage| {
            let difference = largest_difference(&with(scale, angle), &expected);
            assert!(difference <= tolerance, "{look} at {scale:?} and {angle} is off by {difference}");
        };
        expect([-1, 1], 0, flip_horizontal(&upright));
        expect([1, -1], 0, flip_vertical(&upright));
        expect([1, 1], 90, rotate90(&upright));
        expect([1, 1], 540, rotate180(&upright));
        expect([1, 1], -90, rotate270(&upright));
        expect([-1, 1], 90, rotate90(&flip_horizontal(&upright)));
        expect([-1, -1], 180, upright.clone());
    }
}

#[test]
fn a_quarter_turn_that_ends_between_pixels_is_not_blurred() {
    let server = transparent_world();
    upload(&server, "", encode(&pattern(5, 2), ImageFormat::Png));
    let mut turned = pixels(&drawn(&server, json!({ "sprite": "s", "angle": 90 })));
    turned.retain(|&pixel| pixel != CLEAR);
    assert_eq!(turned, pixels(&rotate90(&pattern(5, 2))));
}

#[test]
fn a_turned_sprite_shows_the_pixel_that_the_angle_puts_there() {
    let server = transparent_world();
    upload(&server, "", encode(&pattern(24, 16), ImageFormat::Png));
    for (angle, smooth) in [(30.0_f64, true), (200.4, true), (0.3, true), (-77.7, false)] {
        let turned = drawn(&server, json!({ "sprite": "s", "angle": angle, "smooth": smooth }));
        let (sin, cos) = angle.to_radians().sin_cos();
        for (x, y, pixel) in turned.enumerate_pixels() {
            let [x, y] =
                [(x, turned.width()), (y, turned.height())].map(|(at, side)| at as f64 + 0.5 - side as f64 / 2.0);
            let (across, down) = (x * cos + y * sin, y * cos - x * sin);
            let outside = (across.abs() - 12.0).max(down.abs() - 8.0);
            let source = [(f64::from(pixel[0]) - 10.0) / 7.0 - 11.5, (f64::from(pixel[1]) - 20.0) / 9.0 - 7.5];
            let miss = (source[0] - across).abs().max((source[1] - down).abs());
            assert!(outside < 0.7 || pixel[3] == 0, "{angle}: {x},{y} is painted");
            assert!(outside > -0.7 || pixel[3] == 255 && miss < if smooth { 0.3 } else { 0.7 }, "{angle}: {x},{y}");
        }
    }
}

#[test]
fn pixel_art_is_enlarged_without_new_colours_and_a_photo_is_averaged() {
    let server = transparent_world();
    upload(&server, "", encode(&pattern(4, 3), ImageFormat::Png));
    let enlarged = drawn(&server, json!({ "sprite": "s", "scale": 3, "smooth": false }));
    assert_eq!(enlarged, RgbaImage::from_fn(12, 9, |x, y| pattern(4, 3)[(x / 3, y / 3)]));
    let shrunk = drawn(&server, json!({ "sprite": "checker", "scale": 0.05 }));
    assert!(largest_difference(&shrunk, &RgbaImage::from_pixel(2, 2, Rgba([128, 0, 0, 255]))) <= 8);
}

#[test]
fn tint_and_opacity_multiply() {
    let server = transparent_world();
    server.patch("", json!({ "background": "black" })).expect(200);
    let dot = json!({ "shape": { "rect": [1, 1] }, "fill": "rgb(200 100 50)", "tint": "#ff8000", "opacity": 0.2 });
    assert_eq!(pixels(&drawn(&server, dot)), [[40, 10, 0, 255]]);
}

/// Whether a pixel at this place touches the object `o`.
fn is_solid(server: &Http, x: u32, y: u32) -> bool {
    server.put("objects/probe", json!({ "shape": { "rect": [1, 1] }, "x": x, "y": y, "collide": "box" }));
    server.step(1);
    server.read("contacts")["contacts"] != json!([])
}

#[test]
fn a_turned_and_scaled_look_collides_as_it_is_drawn() {
    let server = transparent_world();
    let mut corner = pattern(5, 4);
    imageops::replace(&mut corner, &RgbaImage::new(3, 3), 2, 0);
    upload(&server, "", encode(&corner, ImageFormat::Png));
    let fields = json!({ "sprite": "s", "x": 9, "y": 9, "scale": [-2, 1.5], "angle": 33.3, "collide": "pixel" });
    let [left, top, width, height] = place(&server, fields).map(|number| number as u32);
    let frame = server.frame();
    for (x, y) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
        // A mask is made apart from the picture, so the two may differ in the faint pixels of an edge.
        let is_near_paint = (0..9).any(|at| frame[(x + at % 3 - 1, y + at / 3 - 1)][3] > 0);
        assert!(if is_solid(&server, x, y) { is_near_paint } else { frame[(x, y)][3] < 64 }, "{x},{y}");
    }
}

#[test]
fn a_closed_shape_is_solid_inside_however_it_is_painted() {
    let server = transparent_world();
    let corners = json!([[0, 0], [40, 0], [40, 40], [0, 40]]);
    let cases = [
        (json!({ "shape": { "rect": [40, 40] }, "stroke": "red" }), true),
        (json!({ "shape": { "ellipse": [40, 40] }, "fill": "transparent", "angle": 10 }), true),
        (json!({ "shape": { "polygon": corners }, "stroke": "red" }), true),
        (json!({ "shape": { "line": corners }, "stroke": "red" }), false),
        (json!({ "sprite": "ball", "tint": "transparent", "opacity": 0 }), true),
    ];
    for (mut fields, solid) in cases {
        fields["collide"] = "pixel".into();
        place(&server, fields.clone());
        assert_eq!(is_solid(&server, 20, 20), solid, "{fields}");
    }
}

#[test]
fn shapes_cover_their_area_and_points_take_no_anchor() {
    let server = transparent_world();
    let area = |fields| drawn(&server, fields).pixels().map(|pixel| f64::from(pixel[3]) / 255.0).sum::<f64>();
    let pi = std::f64::consts::PI;
    let cases = [
        (json!({ "shape": { "rect": [30, 20] }, "angle": 17 }), 600.0),
        (json!({ "shape": { "rect": [30, 20] }, "stroke": "red", "stroke_width": 2 }), 600.0 - 26.0 * 16.0),
        (json!({ "shape": { "rect": [30, 20], "radius": 5 } }), 600.0 - (4.0 - pi) * 25.0),
        (json!({ "shape": { "ellipse": [60, 40] } }), pi * 600.0),
        (json!({ "shape": { "polygon": [[0, 0], [40, 10], [0, 30]] }, "scale": 2 }), 2400.0),
        (json!({ "shape": { "line": [[0, 0], [30, 40]] }, "stroke_width": 4 }), 200.0 + pi * 4.0),
    ];
    for (fields, expected) in cases {
        let covered = area(fields.clone());
        assert!((covered / expected - 1.0).abs() < 0.005, "{fields} covers {covered}, not {expected}");
    }
    assert_eq!(pixels(&drawn(&server, json!({ "shape": { "rect": [2, 1] } }))), [WHITE; 2]);
    let triangle = json!({ "shape": { "polygon": [[-5, -8], [20, 0], [0, 10]] }, "x": 50, "y": 50, "anchor": [1, 1] });
    assert_eq!(place(&server, triangle), [45, 42, 25, 18]);
}

#[test]
fn looks_of_no_size_are_harmless() {
    let server = transparent_world();
    let looks = [
        json!({ "sprite": "ball", "scale": 0 }),
        json!({ "sprite": "ball", "scale": [1e-300, 1] }),
        json!({ "shape": { "rect": [0, 10] }, "stroke": "red" }),
        json!({ "shape": { "ellipse": [0, 0] } }),
        json!({ "shape": { "polygon": [[3, 3], [3, 3], [3, 3]] } }),
        json!({ "shape": { "line": [[0, 0], [9, 9]] }, "stroke_width": 0 }),
        json!({ "text": "a", "size": 0, "padding": 3, "stroke": "red" }),
        json!({ "text": "a b", "wrap_width": 0 }),
    ];
    for mut fields in looks {
        (fields["spin"], fields["collide"]) = (700.into(), "pixel".into());
        place(&server, fields.clone());
        server.step(3);
        assert!(server.frame().iter().all(|&channel| channel == 0), "{fields}");
    }
}
