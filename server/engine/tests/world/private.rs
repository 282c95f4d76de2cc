//! Objects that are shown only to some viewers, and objects that are docked in each viewer's picture.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_engine::{Audience, Clearance, EventQuery, Layers, View, ViewerLayer, spec::Name};
use spritecast_protocol::{Scale, WorldRect, render_plain};

use crate::fixture::{Fixture, described, square, value, with};

const VIEWERS: [&str; 3] = ["ann", "bob", "cy"];

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn view_for(rect: WorldRect, audience: Audience) -> View {
    View { audience, ..rect.into() }
}

fn some_viewers(rng: &mut Rng) -> Value {
    VIEWERS.into_iter().filter(|_| rng.bool()).collect()
}

/// Families of groups, clips and markers on three screens, of which some members are private.
fn random_scene(rng: &mut Rng) -> Value {
    let object = |index: usize| {
        let mut fields = json!({
            "x": rng.i32(-9..40), "y": rng.i32(-9..40), "z": rng.i32(0..3), "vx": rng.i32(0..2) * 40,
            "group": rng.u8(..3) == 0, "clip": rng.u8(..6) == 0, "keep_size": rng.u8(..9) == 0,
            "angle": rng.i32(0..2) * 30, "visible": rng.u8(..12) > 0, "dock": [rng.u8(..2), 0],
            "screen": rng.choice(["main", "main", "hud", "card"]),
        });
        if !index.is_multiple_of(10) && rng.u8(..4) > 0 {
            fields["parent"] = json!(format!("o{}", rng.usize(index - index % 10..index)));
        }
        if rng.u8(..4) == 0 {
            fields["viewers"] = some_viewers(rng);
        }
        let id = format!("o{index}");
        if rng.u8(..8) == 0 { with(json!({"id": id}), fields) } else { square(&id, rng.u32(5..60), fields) }
    };
    let objects: Vec<_> = (0..50).map(object).collect();
    let screens = json!({"hud": {"fixed": true, "z": 2}, "card": {"viewers": some_viewers(rng), "z": rng.i32(-1..3)}});
    json!({"width": 150, "height": 150, "background": {"sprite": "ball"}, "screens": screens, "objects": objects})
}

/// The world without `viewers`, in which what this viewer is not shown is invisible.
fn as_seen_by(fixture: &Fixture, viewer: &str) -> Fixture {
    let mut scene = fixture.export();
    let reveal = |thing: &mut Value| {
        let viewers = thing.as_object_mut().unwrap().remove("viewers");
        if viewers.is_some_and(|ids| !ids.as_array().unwrap().contains(&json!(viewer))) {
            thing["visible"] = json!(false);
        }
    };
    scene["objects"].as_array_mut().unwrap().iter_mut().for_each(reveal);
    scene["screens"].as_object_mut().unwrap().values_mut().for_each(reveal);
    Fixture::new(scene)
}

#[test]
fn a_shared_list_with_a_layer_is_the_viewers_own_list_and_shows_just_what_it_may_see() {
    let mut splices = 0;
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let mut fixture = Fixture::new(random_scene(rng));
        for round in 0..3 {
            let viewers = if rng.bool() { some_viewers(rng) } else { Value::Null };
            fixture.patch(&format!("o{}", rng.usize(..50)), json!({"viewers": viewers})).step(1);
            fixture.apply(json!({"patch_screen": ["card", {"viewers": some_viewers(rng)}]}));
            let rect = WorldRect::new(rng.i32(-20..40), rng.i32(-20..40), 90, 70);
            // Past 24 views they are listed in another way.
            let shared = vec![view_for(rect, Audience::Shared(VIEWERS.map(name).into())); 1 + 15 * round];
            let (list, layers) = fixture.world.display_with_layers(&shared).remove(0);
            assert!(as_seen_by(&fixture, "stranger").picture(rect) == fixture.picture(rect), "seed {seed}");
            for viewer in VIEWERS {
                let own = fixture.world.display(&[view_for(rect, Audience::Viewer(name(viewer)))]).remove(0);
                let spliced = match layers.get(viewer) {
                    Some(ViewerLayer::Items(layer)) => {
                        splices += layer.splices.len();
                        layer.spliced_into(&list.get()).unwrap()
                    }
                    _ => list.clone().into_list(),
                };
                assert_eq!(described(&spliced), described(&own), "seed {seed}, {viewer}");
                let picture = render_plain(&own, Default::default()).unwrap();
                assert!(picture == as_seen_by(&fixture, viewer).picture(rect), "seed {seed}, {viewer}");
            }
            assert_eq!(Fixture::new(fixture.export()).hash(), fixture.hash());
        }
    }
    assert!(splices > 300, "only {splices} splices were tried");
}

#[test]
fn a_private_object_collides_and_only_control_reads_of_it() {
    let solid = |id, fields| square(id, 10, with(json!({"collide": "box"}), fields));
    let mut fixture = Fixture::of([solid("wall", json!({})), solid("ball", json!({}))]);
    let ops = [
        solid("kid", json!({"op": "spawn", "parent": "ghost"})),
        json!({"op": "spawn", "id": "ghost", "viewers": ["ann"]}),
        json!({"op": "spawn", "id": "brief", "parent": "ghost"}),
        json!({"op": "delete", "id": "brief"}),
    ];
    fixture.apply(json!({"objects": ops})).step(1);
    assert_eq!(fixture.contacts(), ["wall ball", "wall kid", "ball kid"]);
    assert_eq!(fixture.world.contacts(Clearance::Public), [["wall", "ball"].map(name)]);
    assert_eq!(fixture.world.private_object_count(), 2);
    let hidden = fixture.world.object_for("kid", Clearance::Public).unwrap_err();
    fixture.apply(json!({"object": {"op": "delete", "id": "ghost"}}));
    assert_eq!(hidden.to_string(), fixture.world.object("kid").unwrap_err().to_string());
    assert_eq!(fixture.world.private_object_count(), 0);

    let public = fixture.world.events(&EventQuery { limit: 99, clearance: Clearance::Public, ..Default::default() });
    assert_eq!(json!(public.events), json!([{"seq": 5, "tick": 1, "type": "collision", "a": "wall", "b": "ball"}]));
    assert_eq!(fixture.events().len(), 11);
}

#[test]
fn only_a_viewer_who_is_shown_an_object_can_follow_it() {
    let mut fixture = Fixture::of([square("spy", 10, json!({"x": 300, "y": 10, "viewers": ["ann"]}))]);
    let following = |audience| View { follow: Some(name("spy")), ..view_for(WorldRect::new(7, 7, 100, 100), audience) };
    let [ann, bob] = ["ann", "bob"].map(|id| following(Audience::Viewer(name(id))));
    let (shared, unclamped) =
        (following(Audience::Shared(VIEWERS.map(name).into())), View { is_unclamped: true, ..ann.clone() });
    let shown = fixture.world.display_with_layers(&[ann, unclamped, bob, shared]);
    let corners: Vec<_> = shown.iter().map(|(list, _)| [list.view().x(), list.view().y()]).collect();
    assert_eq!(corners, [[255, 0], [255, -35], [7, 7], [7, 7]]);
    assert!(shown[3].1.len() == 1 && matches!(shown[3].1["ann"], ViewerLayer::NeedsOwnList));
}

#[test]
fn a_private_child_takes_no_room() {
    let child = |id, fields| square(id, 10, with(json!({"parent": "row"}), fields));
    let row = json!({"id": "row", "layout": {"direction": "row"}});
    let fixture = Fixture::of([row, child("secret", json!({"viewers": [], "x": 70})), child("last", json!({}))]);
    assert_eq!((fixture.position("secret"), fixture.position("last")), ([70.0, 0.0], [0.0, 0.0]));
    assert_eq!(fixture.get("row")["state"]["width"], 10);
}

/// Moves a viewer's pointer to a point, and returns the event.
fn point_at(fixture: &mut Fixture, viewer: &str, [x, y]: [i32; 2]) -> Value {
    let input = json!({"type": "pointer", "action": "move", "x": x, "y": y});
    fixture.apply(json!({"input": [{"viewer": viewer}, input]})).events().pop().unwrap()
}

#[test]
fn the_pointer_passes_through_what_its_viewer_is_not_shown() {
    let objects = [
        square("floor", 50, json!({})),
        square("card", 10, json!({"viewers": ["ann"]})),
        square("ok", 5, json!({"x": 20, "screen": "dialog"})),
    ];
    let screens = json!({"dialog": {"modal": true, "viewers": ["bob"], "z": 1}});
    let mut fixture = Fixture::new(json!({"screens": screens, "objects": objects}));
    let ids = |fixture: &mut Fixture, point| json!(VIEWERS.map(|viewer| point_at(fixture, viewer, point)["id"].take()));
    assert_eq!(ids(&mut fixture, [2, 2]), json!(["card", null, "floor"]));
    assert_eq!(ids(&mut fixture, [22, 2]), json!(["floor", "ok", "floor"]));
    assert_eq!(fixture.patch("floor", json!({"vx": 60})).step(1).position("floor"), [1.0, 0.0], "nothing is paused");
}

#[test]
fn a_docked_family_keeps_its_place_in_pictures_of_any_size() {
    let button = square("button", 4, json!({"screen": "hud", "dock": [1, 0.5], "x": -10, "clip": true}));
    let icon = square("icon", 9, json!({"parent": "button", "x": 2, "fill": "#f00", "dock": [0, 1]}));
    let mut fixture = Fixture::new(json!({"screens": {"hud": {"fixed": true}}, "objects": [button, icon]}));
    for (size, zoom, corner) in [([40, 20], "1", [30, 10]), ([100, 60], "0.6", [50, 18]), ([20, 20], "3", [50, 30])] {
        let (rect, scale) = (WorldRect::new(5, 5, size[0], size[1]), Scale::Zoom(zoom.parse().unwrap()));
        let list = fixture.world.display(&[View { scale: scale.class(), ..rect.into() }]).remove(0);
        let picture = render_plain(&list, scale.camera(rect)).unwrap();
        let row: Vec<_> = picture.row(corner[1])[corner[0] as usize - 1..][..6].iter().map(|it| it.0).collect();
        let [black, white, red] = [[0, 0, 0, 255], [255; 4], [255, 0, 0, 255]];
        assert_eq!(row, [black, white, white, red, red, black], "{size:?} at {zoom}");
    }
    let event = point_at(&mut fixture, "ann", [791, 301]);
    assert_eq!((&event["id"], value::<[f64; 2]>(json!([event["x"], event["y"]]))), (&json!("button"), [-9.0, 1.0]));
}

#[test]
fn a_layer_has_the_same_places_whether_or_not_views_select_from_one_table() {
    let mut rng = Rng::with_seed(5);
    let object = |index: usize| {
        let public =
            json!({"id": format!("o{index}"), "sprite": "ball", "x": rng.i32(0..300), "y": rng.i32(0..200), "vx": 9});
        match index % 4 {
            1 => with(public, json!({"viewers": some_viewers(&mut rng), "z": rng.i32(-1..2)})),
            3 => with(
                public,
                json!({"viewers": some_viewers(&mut rng), "parent": format!("o{}", index - 1), "x": 5, "y": 5}),
            ),
            _ => public,
        }
    };
    let mut fixture =
        Fixture::new(json!({"background": {"sprite": "checker"}, "objects": (0..120).map(object).collect::<Vec<_>>()}));
    let view = |x| view_for(WorldRect::new(9 * x, 20, 90, 120), Audience::Shared(VIEWERS.map(name).into()));
    let views: Vec<_> = (0..30).map(view).collect();
    let (together, mut splices) = (fixture.step(1).world.display_with_layers(&views), 0);
    for (view, (list, layers)) in views.into_iter().zip(together) {
        let (alone, own_layers) = fixture.world.display_with_layers(&[view]).remove(0);
        assert_eq!((described(&list.get()), layers.len()), (described(&alone.get()), own_layers.len()));
        for pair in layers.values().zip(own_layers.values()) {
            let (ViewerLayer::Items(layer), ViewerLayer::Items(own)) = pair else { panic!("{pair:?}") };
            assert_eq!(layer.splices, own.splices);
            splices += layer.splices.len();
        }
    }
    assert!(splices > 150, "{splices}");
}

#[test]
fn a_hud_that_is_kept_between_ticks_follows_every_change() {
    let mut kept = 0;
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let object = |index: usize| {
            let place = json!({"x": rng.i32(-30..90), "y": rng.i32(0..60), "screen": rng.choice(["hud", "top"])});
            let fields = match index % 4 {
                0 => with(place, json!({"viewers": some_viewers(rng)})),
                1 => with(place, json!({"parent": format!("o{}", index - 1)})),
                2 => with(place, json!({"viewers": [rng.choice(VIEWERS)]})),
                _ => with(place, json!({"screen": rng.choice(["main", "main", "hud"])})),
            };
            square(&format!("o{index}"), 20, fields)
        };
        let objects: Vec<_> = (0..16).map(object).collect();
        let screens = json!({"hud": {"fixed": true, "z": 1}, "top": {"fixed": true, "z": 2}});
        let mut fixture = Fixture::new(json!({"screens": screens, "objects": objects}));
        let mut last = None::<Arc<Layers>>;
        for _ in 0..60 {
            let (id, number) = (format!("o{}", rng.usize(..16)), rng.i32(0..3));
            let fields = [
                json!({"x": 30 * number}),
                json!({"vx": number / 2 * 90}),
                json!({"z": number}),
                json!({"opacity": f64::from(number) / 2.0}),
                json!({"visible": number > 0}),
                json!({"viewers": some_viewers(rng)}),
                json!({"layout": {"direction": "row", "gap": 9 * number}}),
            ];
            let screen = [json!({"z": 2 * number - 1}), json!({"visible": number > 0}), json!({"paused": number == 0})];
            match rng.u8(..4) {
                0 | 1 => _ = fixture.patch(&id, rng.choice(fields).unwrap()),
                2 => _ = fixture.apply(json!({"patch_screen": ["hud", rng.choice(screen)]})),
                _ => {}
            }
            let rect = WorldRect::new(rng.i32(0..9), 0, if rng.u8(..9) == 0 { 40 } else { 90 }, 70);
            for viewer in VIEWERS {
                let view = view_for(rect, Audience::Shared([name(viewer)].into()));
                let (list, layers) = fixture.step(1).world.display_with_layers([&view]).remove(0);
                let own = fixture.world.display(&[view_for(rect, Audience::Viewer(name(viewer)))]).remove(0);
                let Some(ViewerLayer::Items(layer)) = layers.get(viewer) else {
                    assert_eq!(described(&list.get()), described(&own), "seed {seed}, {viewer}");
                    continue;
                };
                assert_eq!(
                    described(&layer.spliced_into(&list.get()).unwrap()),
                    described(&own),
                    "seed {seed}, {viewer}"
                );
                if viewer == VIEWERS[0] {
                    let was_kept = |last: Arc<Layers>| matches!(&last[viewer], ViewerLayer::Items(old) if Arc::ptr_eq(&old.list, &layer.list));
                    kept += usize::from(last.replace(layers.clone()).is_some_and(was_kept));
                }
            }
        }
    }
    assert!(kept > 60, "{kept}");
}
