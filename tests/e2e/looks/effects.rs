//! Gradients, dashes, arcs, paths, shadows, added light and trails, as viewers get them.

use fastrand::Rng;
use spritecast_client::Options;
use spritecast_tests::{CODECS, Viewer};

use super::*;

fn one_of<const N: usize>(rng: &mut Rng, choices: [Value; N]) -> Value {
    choices[rng.usize(..N)].clone()
}

fn color(rng: &mut Rng) -> String {
    format!("#{:06x}{:02x}", rng.u32(..1 << 24), [255, 120][rng.usize(..2)])
}

fn paint(rng: &mut Rng) -> Value {
    let stops = json!([color(rng), [rng.f64(), color(rng)], color(rng)]);
    let paints = [json!(color(rng)), json!({"linear": stops, "angle": rng.u32(..360)}), json!({"radial": stops})];
    one_of(rng, paints)
}

/// An operation on one of ten objects, or on its trail.
fn operation(rng: &mut Rng) -> Value {
    let id = rng.u32(..10);
    let arc = json!({"arc": {"radius": rng.u32(1..30), "from": rng.i32(-400..400), "to": rng.i32(-400..400)}});
    let shapes =
        [arc.clone(), json!({"rect": [40, 25], "radius": 6}), json!({"path": "M0 0q30-20 30 20a9 14 30 11-20 9z"})];
    let shadow = json!({"color": color(rng), "blur": rng.u32(..20), "offset": [rng.i32(-20..20), rng.i32(-20..20)]});
    let changes = [
        json!({"shape": one_of(rng, shapes), "fill": paint(rng), "stroke": paint(rng), "stroke_width": rng.u32(1..7)}),
        json!({"text": "Glow", "color": paint(rng)}),
        json!({"sprite": "ball", "opacity": 0.7}),
        json!({"dash": [rng.u32(..9), rng.u32(2..9)], "cap": rng.choice([None, Some("round"), Some("butt")])}),
        json!({"shadow": shadow}),
        json!({"blend": rng.choice(["add", "normal"]), "group": rng.bool()}),
        json!({"vx": rng.i32(-200..200), "vy": rng.i32(-200..200), "edge": "bounce", "spin": rng.u32(..2) * 90}),
        json!({"shape": arc, "tween": {"to": {"to": 90, "stroke": paint(rng), "tint": color(rng)}, "duration": 0.2}}),
        json!({"id": format!("t{id}"), "stroke": paint(rng), "stroke_width": 3, "blend": rng.choice(["add", "normal"])}),
    ];
    let mut change = one_of(rng, changes);
    change["op"] = "patch".into();
    change.as_object_mut().unwrap().entry("id").or_insert(format!("o{id}").into());
    change
}

#[test]
fn every_codec_shows_random_effects_at_every_zoom() {
    for (seed, background) in [(1, "#123"), (2, "transparent")] {
        let mut rng = Rng::with_seed(seed);
        let pair = |id| {
            let parent = json!({"id": format!("o{id}"), "x": rng.u32(..120), "y": rng.u32(..80), "vx": 50});
            [parent, json!({"id": format!("t{id}"), "parent": format!("o{id}"), "trail": 0.3})]
        };
        let objects: Vec<_> = (0..10).flat_map(pair).collect();
        let server =
            Server::with_scene(json!({"width": 120, "height": 80, "background": background, "objects": objects}));
        let options = Options::new(server.url()).unwrap();
        let codecs: Vec<_> =
            CODECS.map(|codec| options.clone().codec(codec)).into_iter().chain([options.vector()]).collect();
        let mut zooms = [1.0, 0.3 + rng.f64() / 2.0, 1.1 + rng.f64()].map(|zoom| {
            let viewers = codecs.iter().map(|options| Viewer::with(&server, |_| options.clone().zoom(zoom)));
            (zoom, viewers.collect::<Vec<_>>())
        });
        for round in 0..30 {
            server
                .post("batch", (0..if round == 0 { 40 } else { 3 }).map(|_| operation(&mut rng)).collect())
                .expect(200);
            let tick = server.step(rng.u64(1..4))["tick"].as_u64().unwrap();
            for (zoom, viewers) in &mut zooms {
                let picture = server.get(&format!("frame.png?zoom={zoom}")).expect(200).picture();
                for viewer in viewers {
                    viewer.wait_for_tick(tick);
                    viewer.expect(&picture);
                }
            }
            let part = server.get("frame.png?view=50,30,20,20").expect(200).picture();
            assert!(part == imageops::crop_imm(&server.frame(), 50, 30, 20, 20).to_image(), "seed {seed}, tick {tick}");
        }
    }
}

/// The bytes that a `vector` viewer gets for each of these objects in the second second of their world.
fn bytes_a_second(count: u64, objects: impl Fn(u64) -> Vec<Value>) -> u64 {
    let server = Server::with_scene(json!({"objects": (0..count).flat_map(objects).collect::<Vec<_>>()}));
    let mut viewer = Viewer::with(&server, |options| options.vector().zoom(0.1));
    let mut second = || {
        for _ in 0..60 {
            viewer.wait_for_tick(server.step(1)["tick"].as_u64().unwrap());
        }
        viewer.stats().bytes
    };
    let first = second();
    (second() - first) / count
}

#[test]
fn gauges_and_trails_are_cheap_on_the_wire() {
    let gauge = bytes_a_second(50, |n| {
        let (shape, paint) = (json!({"arc": {"radius": 50, "to": 0}}), json!({"linear": ["teal", "gold"]}));
        vec![
            json!({"x": 10 * n, "y": 99, "shape": shape, "stroke": paint, "tween": {"to": {"to": 250 + n}, "duration": 3}}),
        ]
    });
    let trail = bytes_a_second(50, |n| {
        let orbit = json!({"kind": "orbit", "center": [400, 300], "radius": 50, "period": 30, "phase": 7 * n});
        vec![json!({"id": n.to_string(), "motion": orbit}), json!({"parent": n.to_string(), "trail": 0.9})]
    });
    assert!(gauge < 450 && trail < 170, "{gauge} and {trail} bytes");
}

#[test]
fn bad_values_are_refused_with_their_place_and_cure() {
    let server = transparent_world();
    let line = json!({"line": [[0, 0], [60_000, 0]]});
    for (fields, words) in [
        (json!({"fill": {"linear": ["red", "bleu"]}}), "fill.linear[1]: \"bleu\" is not a colour"),
        (json!({"fill": {"linear": [[30, "red"]]}}), "from 0 to 1"),
        (json!({"fill": {"linear": []}}), "a list of 1 to 256"),
        (json!({"stroke": {"liner": ["red"]}}), "did you mean \"linear\""),
        (json!({"color": {"radial": ["red"], "angle": 9}}), "only a linear gradient has an angle"),
        (json!({"fill": "linear-gradient(red, blue)"}), "not written as CSS"),
        (json!({"fill": 7}), "or a gradient such as"),
        (json!({"shape": line, "dash": 0.001}), "dash: it is past the limit of 10000 dashes"),
        (json!({"dash": [-1]}), "dash[0]: "),
        (json!({"shadow": "0 2px 4px black"}), "a shadow, such as"),
        (json!({"shadow": {"offset": [1e6, 0]}}), "shadow.offset: "),
        (json!({"blend": "multiply"}), "normal, add"),
        (json!({"shape": {"arc": {"to": 90}}}), "shape.arc.radius: this field is missing"),
        (json!({"shape": {"path": "L1 1"}}), "shape.path: command 1"),
        (json!({"shape": {"path": "M0 0L1 1L2"}}), "command 3"),
        (json!({"shape": {"path": "M0 0"}}), "no line and no curve"),
        (json!({"shape": {"path": "M0 0A1e300 1e-300 0 1 1 9 9l1e99 0"}}), "past the limit"),
        (json!({"shape": {"path": "M0 0C1e9 -1e9 -1e9 1e9 9 9"}, "dash": 8000, "stroke": "red"}), "past the limit"),
        (json!({"shape": {"path": format!("M0 0{}", "h1".repeat(10_000))}}), "10000 lines and curves"),
        (json!({"shape": {"line": [[0, 0]]}}), "shape.line: a list of 1 does not fit"),
        (json!({"sprite": "ball", "trail": 1}), "trail: only a line can be a trail"),
        (json!({"sprite": "ball", "tween": {"to": {"to": 9}, "duration": 1}}), "only an arc has this"),
    ] {
        server.post("objects", fields).expect_problem(422, words);
    }
}

#[test]
fn a_script_writes_and_reads_effects() {
    let source = "return { on_spawn = function(self)
        self.shape = { arc = { radius = 9, to = 90 } }
        self.stroke = { linear = { 'red', { 0.5, 'blue' } }, angle = 90 }
        self.shadow, self.dash, self.blend = { blur = 2, offset = { 1, 1 } }, { 2, 1 }, 'add'
        self.fill = self.stroke
        world.spawn({ id = 't', parent = self.id, trail = 1 })
    end }";
    let objects = json!([{"id": "a", "script": "s", "vx": 60}]);
    let server = Server::with_scene(json!({"scripts": {"s": {"source": source}}, "objects": objects}));
    server.step(10);
    let object = server.read("objects/a");
    let expected =
        json!([{"linear": ["red", [0.5, "blue"]], "angle": 90}, {"blur": 2, "offset": [1, 1]}, [2, 1], "add"]);
    assert_eq!(json!(["fill", "shadow", "dash", "blend"].map(|field| &object[field])), expected);
    assert!(server.read("objects/t")["state"]["rect"][2].as_u64() >= Some(10));
}
