//! The character controller, one-way platforms and hitboxes; and how `stop` fares in the same places.

use serde_json::{Value, json};
use spritecast_engine::{FeatureLevel, Rules, Tuning};

use crate::fixture::{Fixture, assert_near, sprite, with};

/// A box of 12×20 under gravity, whose feet are at `y` 300 unless `fields` move it.
fn player(rule: &str, fields: Value) -> Value {
    with(json!({"id": "p", "shape": {"rect": [12, 20]}, "x": 100, "y": 280, "ay": 900, "on_collision": rule}), fields)
}

fn block(id: &str, [x, y, width, height]: [i32; 4], fields: Value) -> Value {
    with(json!({"id": id, "shape": {"rect": [width, height]}, "x": x, "y": y, "collide": "box"}), fields)
}

fn floor() -> Value {
    block("floor", [-1000, 300, 4000, 20], json!({}))
}

fn tiled_floor() -> impl Iterator<Item = Value> {
    (0..40).map(|index| block(&format!("t{index}"), [16 * index, 300, 16, 16], json!({})))
}

/// A ramp that rises from the floor at `x` 200 to a plateau.
fn ramp(run: i32, rise: i32, fields: Value) -> Value {
    let points = [[0, 0], [run, -rise], [run + 300, -rise], [run + 300, 0]];
    with(json!({"id": "ramp", "shape": {"polygon": points}, "x": 200, "y": 300, "collide": "pixel"}), fields)
}

impl Fixture {
    /// Which of `on_floor`, `on_wall` and `on_ceiling` hold for the player.
    fn surfaces(&self) -> String {
        let state = &self.get("p")["state"];
        let held =
            ["floor", "wall", "ceiling"].into_iter().filter(|kind| state[format!("on_{kind}")].as_bool().unwrap());
        held.collect::<Vec<_>>().join(" ")
    }

    fn normal(&self) -> [f64; 2] {
        crate::fixture::value(self.get("p")["state"]["normal"].take())
    }

    /// Writes `fields` to the player before each tick, as a held key does.
    fn hold(&mut self, fields: Value, ticks: u32) -> &mut Self {
        (0..ticks).for_each(|_| _ = self.patch("p", fields.clone()).step(1));
        self
    }
}

#[test]
fn a_drop_ends_in_one_landing_on_the_floor_at_any_speed() {
    for speed in [0.0, 5_000.0, 1e9] {
        let thin = block("floor", [0, 300, 400, 1], json!({}));
        let mut fixture = Fixture::of([thin, player("slide", json!({"y": 40, "vy": speed}))]);
        assert_eq!((fixture.surfaces(), fixture.normal()), ("".into(), [0.0; 2]));
        assert_eq!(fixture.step(120).event_lines(), ["collision floor p"]);
        assert_eq!((fixture.position("p"), fixture.velocity("p")), ([100.0, 280.0], [0.0; 2]));
        assert_eq!((fixture.surfaces(), fixture.normal()), ("floor".into(), [0.0, -1.0]));
    }
}

#[test]
fn a_character_ends_flush_against_walls_and_ceilings() {
    for speed in [37.0, 700.0, 1e9] {
        let room = [floor(), block("wall", [160, 0, 1, 300], json!({})), block("roof", [0, 250, 160, 1], json!({}))];
        let mut fixture = Fixture::of(room.into_iter().chain([player("slide", json!({"x": 100.3, "vx": speed}))]));
        assert_eq!(fixture.step(120).event_lines(), ["collision floor p", "collision wall p"]);
        assert_eq!((fixture.position("p"), fixture.velocity("p")), ([148.0, 280.0], [0.0; 2]));
        assert_eq!(fixture.surfaces(), "floor wall");
        fixture.patch("p", json!({"vx": -60, "vy": -6000})).step(1);
        assert_eq!((fixture.position("p"), fixture.velocity("p")), ([147.0, 251.0], [-60.0, 0.0]));
        assert_eq!((fixture.surfaces(), fixture.normal()), ("ceiling".into(), [0.0, 1.0]));
        fixture.hold(json!({"vx": 120}), 2);
        assert_eq!((fixture.surfaces(), fixture.normal()), ("wall".into(), [-1.0, 0.0]));
    }
}

#[test]
fn nothing_falls_through_a_rising_platform() {
    for (rule, speed, one_way, sweep) in [
        ("slide", 40, false, false),
        ("slide", 3000, true, false),
        ("stop", 40, false, false),
        ("stop", 40, true, false),
        ("stop", 3000, false, true),
        ("bounce", 40, false, false),
    ] {
        let lift = block("lift", [80, 300, 60, 4], json!({"vy": -speed, "one_way": one_way}));
        let mut fixture = Fixture::of([player(rule, json!({"sweep": sweep})), lift]);
        for tick in 0..240 {
            let gap = fixture.step(1).rect("lift")[1] - (fixture.rect("p")[1] + 20);
            assert!(gap == 0 || rule == "bounce" && gap > 0, "{rule} at {speed} is {gap} above it in tick {tick}");
        }
    }
}

#[test]
fn a_character_rides_platforms_that_sink_or_move_sideways() {
    for (velocity, one_way) in [([50, 0], false), ([0, 400], false), ([-130, 77], true), ([2000, -900], false)] {
        let lift = block("lift", [80, 300, 60, 4], json!({"vx": velocity[0], "vy": velocity[1], "one_way": one_way}));
        let mut fixture = Fixture::of([player("slide", json!({})), lift]);
        for _ in 0..90 {
            let (own, lift) = (fixture.step(1).rect("p"), fixture.rect("lift"));
            assert_eq!(([own[0] - lift[0], own[1] - lift[1]], fixture.surfaces()), ([20, -20], "floor".into()));
        }
        assert_eq!(fixture.event_lines(), ["collision p lift"]);
    }
}

#[test]
fn a_stack_of_characters_rides_as_one_whatever_their_order() {
    let stacked = |id: &str, y: i32| player("slide", json!({"id": id, "y": y}));
    let lift = block("lift", [80, 300, 60, 4], json!({"vx": 90, "vy": -200}));
    let mut fixture = Fixture::of([stacked("p", 240), stacked("low", 280), stacked("middle", 260), lift]);
    fixture.step(60).patch("lift", json!({"vy": 200})).step(30);
    assert_eq!(["low", "middle", "p"].map(|id| fixture.position(id)), [[235.0, 180.0], [235.0, 160.0], [235.0, 140.0]]);
}

#[test]
fn characters_in_a_row_keep_their_speed_and_never_overlap() {
    let walker = |id: &str, x: i32, vx: i32| player("slide", json!({"id": id, "x": x, "vx": vx}));
    let mut fixture =
        Fixture::of([floor(), walker("p", 100, 120), walker("front", 112, 120), walker("back", 400, -60)]);
    assert_eq!(fixture.step(60).position("p"), [220.0, 280.0]);
    fixture.step(60);
    let [p, front, back] = ["p", "front", "back"].map(|id| fixture.position(id)[0]);
    assert_eq!([front - p, back - front], [12.0; 2]);
}

#[test]
fn a_moving_wall_pushes_a_character_that_has_no_speed_but_not_through_another_wall() {
    let pusher = block("pusher", [0, 200, 4, 100], json!({"vx": 3000}));
    let wall = block("wall", [330, 0, 1, 300], json!({}));
    let mut fixture = Fixture::of([floor(), wall, pusher, player("slide", json!({"ay": 0}))]);
    assert_eq!(fixture.step(6).position("p"), [304.0, 280.0]);
    assert_eq!(fixture.patch("pusher", json!({"vx": 60})).step(14).position("p"), [318.0, 280.0]);
    for _ in 0..60 {
        let [x, y] = fixture.step(1).position("p");
        assert!(x <= 318.0 && y == 280.0, "it was squeezed to {x}, {y}");
    }
}

#[test]
fn one_pixel_deep_in_a_floor_of_tiles_it_walks_on() {
    for (rule, sweep, y) in [("stop", false, 281), ("stop", true, 281), ("bounce", false, 281), ("slide", false, 280)] {
        for (x, vx) in [(100, 60), (400, -60)] {
            let start = json!({"x": x, "y": 281, "vx": vx, "sweep": sweep});
            let mut fixture = Fixture::of(tiled_floor().chain([player(rule, start)]));
            let [end_x, end_y, ..] = fixture.step(180).rect("p");
            assert!(end_x == x + 3 * vx && (end_y == y || rule == "bounce" && end_y < y), "{rule}: {end_x}, {end_y}");
        }
    }
}

#[test]
fn what_overlaps_already_goes_no_deeper_and_still_meets_walls() {
    for sweep in [false, true] {
        let wall = block("wall", [300, 200, 16, 100], json!({}));
        let sunk = player("stop", json!({"x": 20, "y": 289, "sweep": sweep}));
        let mut fixture = Fixture::of([floor(), wall, sunk]);
        assert_eq!(fixture.hold(json!({"vx": 240, "vy": 300}), 120).rect("p")[..2], [288, 289]);
        // In a corner, neither side gives way.
        fixture.patch("p", json!({"x": 291}));
        assert_eq!(fixture.hold(json!({"vx": 60, "vy": 60}), 30).rect("p")[..2], [291, 289]);
        assert_eq!(fixture.hold(json!({"vx": 0, "vy": -75}), 30).rect("p")[..2], [291, 259]);
    }
}

#[test]
fn pushing_at_a_wall_does_not_slow_a_fall() {
    for (rule, sweep) in [("stop", false), ("stop", true), ("slide", false)] {
        let wall = block("wall", [112, 0, 16, 2000], json!({}));
        let mut fixture = Fixture::of([wall, player(rule, json!({"y": 0, "sweep": sweep}))]);
        assert_near(fixture.hold(json!({"vx": 120}), 60).position("p"), [100.0, 457.5]);
    }
}

#[test]
fn the_first_rules_keep_their_faults_for_replays() {
    let first = |objects: Vec<Value>| {
        Fixture::with_tuning(json!({"objects": objects}), Tuning { rules: Rules::FIRST, ..Tuning::default() })
    };
    let mut sunk = first(tiled_floor().chain([player("stop", json!({"y": 281, "vx": 60}))]).collect());
    assert!(sunk.step(180).position("p")[0] < 110.0);
    let mut lifted = first(vec![player("stop", json!({})), block("lift", [80, 300, 60, 4], json!({"vy": -40}))]);
    assert!(lifted.step(120).position("p")[1] > 300.0);
    let mut swept =
        first(vec![block("wall", [112, 0, 16, 2000], json!({})), player("stop", json!({"y": 0, "sweep": true}))]);
    assert!(swept.hold(json!({"vx": 120}), 60).position("p")[1] < 150.0);
}

#[test]
fn a_character_walks_up_and_down_slopes_to_45_degrees_without_leaving_the_ground() {
    for (run, speed, one_way) in
        [(300, 60, false), (120, 90, true), (61, 200, false), (60, 60, false), (60, 1200, true)]
    {
        let mut fixture =
            Fixture::of([floor(), ramp(run, 60, json!({"one_way": one_way})), player("slide", json!({}))]);
        let length = f64::from(run * run + 3600).sqrt();
        for (vx, end) in [(speed, [460.0, 220.0]), (-speed, [100.0, 280.0])] {
            let end = if run == 300 && vx > 0 { [520.0, 220.0] } else { end };
            fixture.patch("p", json!({"vx": vx}));
            let ticks = ((end[0] - fixture.position("p")[0]) / f64::from(vx) * 60.0).round() as u32;
            for _ in 0..ticks {
                assert_eq!(fixture.step(1).surfaces(), "floor", "at {:?} on a run of {run}", fixture.position("p"));
                if (215..185 + run).contains(&(fixture.rect("p")[0] + 12)) {
                    let [x, y] = fixture.normal();
                    assert!((x + 60.0 / length).abs() < 0.05 && (y + f64::from(run) / length).abs() < 0.05, "{x}, {y}");
                }
            }
            assert_near(fixture.position("p"), end);
        }
    }
}

#[test]
fn a_character_stands_still_on_a_slope_but_slips_off_a_steep_one() {
    let mut gentle = Fixture::of([floor(), ramp(100, 100, json!({})), player("slide", json!({"x": 240, "y": 100}))]);
    assert_eq!((gentle.step(120).position("p")[0], gentle.surfaces()), (240.0, "floor".into()));
    for run in [58, 30, 10] {
        let dropped = player("slide", json!({"x": 188 + run * 2 / 3, "y": 100}));
        let mut steep = Fixture::of([floor(), ramp(run, 100, json!({})), dropped]);
        while steep.step(1).rect("p")[1] < 265 {
            assert!(steep.surfaces() != "floor" && steep.world.current_tick() < 100, "on a run of {run}");
        }
        assert!(steep.hold(json!({"vx": 120}), 120).position("p")[1] > 270.0 && steep.surfaces() == "floor wall");
    }
}

#[test]
fn a_character_walks_over_seams_and_enlarged_pixels_but_not_up_a_wall() {
    let uneven = (0..20).map(|index| block(&format!("t{index}"), [32 * index, 300 + index % 3, 32, 16], json!({})));
    let mut fixture = Fixture::of(uneven.chain([player("slide", json!({"vx": 120}))]));
    (0..200).for_each(|_| assert_eq!(fixture.step(1).surfaces(), "floor"));
    assert_near([fixture.position("p")[0], 0.0], [500.0, 0.0]);

    let stairs = json!({"sprite": "slope", "scale": 4, "smooth": false, "x": 200, "y": 236, "collide": "pixel"});
    let objects =
        [floor(), stairs, block("top", [264, 236, 99, 9], json!({})), block("curb", [300, 231, 9, 5], json!({}))];
    let objects = [&objects[..], &[player("slide", json!({"vx": 120}))]].concat();
    let mut fixture =
        Fixture::new(json!({"sprites": {"slope": sprite(16, 16, |x, y| x + y >= 15)}, "objects": objects}));
    (0..90).for_each(|_| assert_eq!(fixture.step(1).surfaces(), "floor"));
    assert_eq!((fixture.step(30).position("p"), fixture.surfaces()), ([288.0, 216.0], "floor wall".into()));
}

#[test]
fn a_character_is_pushed_out_of_an_overlap_by_the_shortest_way() {
    for (start, end) in [
        ([300, 283], [300, 280]),
        ([191, 350], [188, 350]),
        ([380, 400], [400, 400]),
        ([300, 430], [300, 500]),
        ([300, 350], [300, 280]),
    ] {
        let start = json!({"x": start[0], "y": start[1], "ay": 0});
        let mut fixture = Fixture::of([block("rock", [200, 300, 200, 200], json!({})), player("slide", start)]);
        assert_eq!(fixture.step(1).rect("p")[..2], end);
        // The world goes idle, but only once nothing is left to catch up.
        let mut reloaded = Fixture::new(fixture.export());
        assert_eq!(fixture.step(3).hash(), reloaded.step(3).hash());
        assert!(fixture.world.is_idle());
    }
    let corner = [floor(), block("wall", [105, 0, 100, 300], json!({})), player("slide", json!({"y": 282, "ay": 0}))];
    assert_eq!(Fixture::of(corner).step(1).position("p"), [93.0, 280.0]);
}

#[test]
fn a_one_way_platform_blocks_only_from_above() {
    for (rule, sweep) in [("slide", false), ("stop", false), ("stop", true)] {
        let ledge = json!({"id": "ledge", "shape": {"rect": [100, 8]}, "x": 150, "y": 285, "one_way": true});
        let mut fixture = Fixture::of([floor(), ledge, player(rule, json!({"vx": 120, "sweep": sweep}))]);
        assert_eq!(fixture.step(40).rect("p")[..2], [180, 280], "{rule} passes it from the side");
        assert_eq!(fixture.patch("p", json!({"vx": 0, "vy": -140})).step(60).rect("p")[1], 280, "{rule} falls back");
        assert_eq!(fixture.patch("p", json!({"vy": -300})).step(90).rect("p")[1], 265, "{rule} lands on it");
        assert_eq!(fixture.patch("p", json!({"y": 266})).step(60).rect("p")[1], 280, "{rule} drops through");
    }
}

#[test]
fn a_character_drops_through_a_one_way_platform_that_sinks() {
    for speed in [20, 60, 100, 400] {
        let lift = block("lift", [80, 300, 80, 8], json!({"one_way": true, "vy": speed}));
        let mut fixture = Fixture::of([lift, player("slide", json!({}))]);
        let y = fixture.step(5).rect("p")[1];
        let feet = fixture.patch("p", json!({"y": y + 1})).step(60).rect("p")[1] + 20;
        assert!(feet > fixture.rect("lift")[1] + 8, "it is still on a lift at {speed}");
    }
}

#[test]
fn a_character_between_a_lift_and_a_ceiling_leaves_by_the_side() {
    let (lift, ceiling) = (block("lift", [60, 300, 100, 8], json!({"vy": -40})), [0, 240, 400, 20]);
    let mut fixture = Fixture::of([lift, block("ceiling", ceiling, json!({})), player("slide", json!({}))]);
    assert_eq!(fixture.step(30).rect("p")[..2], [100, 260]);
    assert_eq!(fixture.step(2).rect("p")[..2], [48, 260]);
}

#[test]
fn without_gravity_a_character_is_not_pulled_down_a_slope() {
    let walker = player("slide", json!({"x": 310, "y": 180, "ay": 0, "vx": -60}));
    assert_eq!(Fixture::of([ramp(100, 100, json!({})), walker]).step(120).rect("p")[..2], [190, 180]);
}

#[test]
fn a_character_stays_on_a_platform_that_requests_raise() {
    for one_way in [false, true] {
        let mut fixture =
            Fixture::of([block("lift", [80, 300, 60, 4], json!({"one_way": one_way})), player("slide", json!({}))]);
        for y in (200..=300).rev().step_by(4) {
            assert_eq!(fixture.patch("lift", json!({"y": y})).step(1).rect("p")[1], y - 20);
        }
    }
}

#[test]
fn a_hitbox_is_solid_whatever_the_look_does() {
    let sheet = with(sprite(64, 32, |x, y| y < 20 + x / 6), json!({"frame_size": [32, 32], "fps": 20}));
    let hero = json!({"sprite": "hero", "shape": null, "hitbox": [10, 4, 12, 20], "y": 200, "vx": 120, "spin": 50, "scale": [-2, 2]});
    let objects =
        [json!({"id": "floor", "hitbox": [0, 300, 800, 9]}), json!({"id": "wall", "x": 200, "hitbox": [0, 0, 1, 300]})];
    let objects = [&objects[..], &[player("slide", hero)]].concat();
    let mut fixture = Fixture::new(json!({"sprites": {"hero": sheet}, "objects": objects}));
    assert_eq!(fixture.step(120).event_lines(), ["collision floor p", "collision wall p"]);
    assert_eq!((fixture.position("p"), &fixture.get("p")["hitbox"]), ([178.0, 276.0], &json!([10, 4, 12, 20])));
    assert!(fixture.patch("p", json!({"collide": "none"})).step(1).contacts().is_empty());
}

#[test]
fn a_hitbox_decides_contacts_and_follows_its_groups() {
    let group = json!({"id": "group", "group": true, "scale": 2, "x": 100});
    let member = json!({"id": "a", "parent": "group", "x": 10, "shape": {"rect": [90, 90]}, "hitbox": [-5, 0, 10, 10]});
    let mut fixture = Fixture::of([group, member, block("b", [0, 0, 1, 1], json!({}))]);
    for (x, touches) in [(109, false), (110, true), (129, true), (130, false)] {
        assert_eq!(fixture.patch("b", json!({"x": x})).step(1).contacts().len(), usize::from(touches), "at {x}");
    }
    for hitbox in [json!([0, 0, 0, 5]), json!([0, 0, 5]), json!([0, 0, 2e6, 5])] {
        let error = fixture.try_apply(json!({"object": {"op": "patch", "id": "a", "hitbox": hitbox}})).unwrap_err();
        assert!(error.to_string().contains("hitbox"), "{error}");
    }
}

#[test]
fn a_round_character_and_one_in_a_scaled_group_land_and_climb() {
    let ball = player("slide", json!({"shape": {"ellipse": [20, 20]}, "y": 200, "vx": 120}));
    let mut fixture = Fixture::of([floor(), ramp(120, 60, json!({})), ball]);
    assert_near(fixture.step(150).position("p"), [400.0, 220.0]);

    let member = |object| with(object, json!({"parent": "level"}));
    let level = [json!({"id": "level", "group": true, "scale": 2, "vx": 33, "vy": -20}), member(floor())];
    let members =
        [block("wall", [200, 0, 9, 300], json!({})), player("slide", json!({"y": 200, "vx": 120}))].map(member);
    let mut fixture = Fixture::of(level.into_iter().chain(members));
    assert_eq!((fixture.step(90).position("p"), fixture.surfaces()), ([188.0, 280.0], "floor wall".into()));
}

#[test]
fn edges_sensors_and_wraps_work_for_a_character() {
    let mut fixture = Fixture::of([player("slide", json!({"edge": "stop", "vx": -200}))]);
    assert_eq!((fixture.step(90).rect("p"), fixture.surfaces()), ([0, 580, 12, 20], "floor wall".into()));

    let coin = block("coin", [150, 290, 2, 2], json!({"sensor": true, "on_collision": "terminate"}));
    let runner = player("slide", json!({"vx": 6000, "sweep": true, "edge": "wrap"}));
    let mut fixture = Fixture::of([floor(), coin, block("post", [50, 200, 2, 100], json!({})), runner]);
    assert!(!fixture.step(1).has("coin"));
    assert_eq!(fixture.step(6).position("p")[0], -12.0, "the post is not on the way of a wrap");
    assert_eq!(fixture.step(1).position("p"), [38.0, 280.0]);
}

#[test]
fn a_crowd_past_the_limit_of_work_stays_above_its_floor() {
    let crowd = (0..600).map(|index| player("slide", json!({"id": index, "vy": 3000})));
    let mut fixture =
        Fixture::of([floor()].into_iter().chain(crowd).chain([player("slide", json!({"x": 900, "y": 0, "vy": 6000}))]));
    assert!(fixture.step(3).event_lines().contains(&"overload".into()));
    assert!((0..600).all(|index| fixture.rect(&index.to_string())[1] <= 280));
    assert_eq!(fixture.position("p"), [900.0, 280.0]);
}

#[test]
fn only_a_character_has_its_state_and_the_new_fields_need_the_new_release() {
    let mut fixture = Fixture::of([floor(), player("stop", json!({"one_way": false, "hitbox": null}))]);
    assert_eq!(
        (fixture.step(2).get("p")["state"].get("on_floor"), fixture.world.feature_level()),
        (None, FeatureLevel::V1)
    );
    for fields in [json!({"on_collision": "slide"}), json!({"one_way": true}), json!({"hitbox": [0, 0, 1, 1]})] {
        assert_eq!(Fixture::of([player("stop", fields)]).world.feature_level(), FeatureLevel::V2);
    }
    assert_eq!(fixture.patch("p", json!({"on_collision": "slide"})).step(1).surfaces(), "floor");
    assert_eq!(Fixture::new(fixture.export()).get("p"), fixture.get("p"));
}
