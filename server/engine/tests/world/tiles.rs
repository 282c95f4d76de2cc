//! Tile maps: what they show, what of them blocks, and how their cells are read and changed.

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_engine::PickQuery;
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, sprite, square, with};

const FLIP_X: u32 = 1 << 31;

/// A world whose sprite `sheet` has four frames of 8 by 8: a square, a slope, a post at the left, and a dot.
fn world(objects: impl IntoIterator<Item = Value>) -> Fixture {
    let frames = sprite(32, 8, |x, y| [true, x % 8 + y >= 7, x % 8 < 2, (x % 8, y) == (5, 1)][x as usize / 8]);
    let sprites = json!({"sheet": with(frames, json!({"frame_size": [8, 8]})), "tall": sprite(6, 14, |x, y| x != y)});
    let objects: Vec<_> = objects.into_iter().collect();
    Fixture::new(json!({"background": "transparent", "sprites": sprites, "objects": objects}))
}

fn map(tiles: Value, fields: Value) -> Value {
    with(json!({"id": "map", "tiles": with(json!({"sprite": "sheet"}), tiles)}), fields)
}

/// Whether a dot at this pixel touches the map.
fn is_solid(fixture: &mut Fixture, x: i32, y: i32) -> bool {
    fixture.apply(json!({"object": square("dot", 1, json!({"op": "put", "x": x, "y": y, "collide": "box"}))}));
    let touches = !fixture.step(1).contacts().is_empty();
    fixture.apply(json!({"object": {"op": "delete", "id": "dot"}}));
    touches
}

#[test]
fn what_blocks_and_what_is_picked_is_what_shows_in_every_orientation_and_pose() {
    let mut rng = Rng::with_seed(1);
    let poses =
        [json!({}), json!({"scale": [-2, 3]}), json!({"angle": 90, "x": 40}), json!({"anchor": [0.5, 1], "y": 50})];
    for (round, orientation) in ["orthogonal", "isometric", "staggered", "hexagonal"].repeat(4).into_iter().enumerate()
    {
        let mut cell = || if rng.u8(..4) == 0 { -1 } else { i64::from(rng.u32(..5) | rng.u32(..16) << 28) };
        let tiles = json!({
            "sprite": ["sheet", {"sprite": "tall", "offset": [-3, 2]}], "columns": 4, "cells": ([(); 16].map(|()| cell())),
            "solid": [0, 1, 2, 3, 4], "orientation": orientation, "stagger_axis": (["x", "y"][round / 4 % 2]),
        });
        let mut fixture =
            world([map(tiles, with(json!({"x": 20, "y": 20, "smooth": false}), poses[round / 4].clone()))]);
        let (picture, mut solid) = (fixture.picture(WorldRect::new(0, 0, 100, 100)), 0);
        for (x, y) in (0..300).map(|_| (rng.i32(0..70), rng.i32(0..70))) {
            let shows = picture.row(y as u32)[x as usize].alpha() > 0;
            assert_eq!(is_solid(&mut fixture, x, y), shows, "{orientation} in round {round}, at {x},{y}");
            let point = [x, y].map(|at| crate::fixture::value(at.into()));
            let query = PickQuery {
                point,
                origin: Default::default(),
                zooms: [1.0; 2],
                screen_size: None,
                viewer: None,
                text_box: false,
            };
            assert_eq!(fixture.world.pick(&query).is_some(), shows, "round {round}");
            solid += u32::from(shows);
        }
        assert!(solid > 4, "round {round}");
    }
}

#[test]
fn only_solid_frames_block_with_their_pixels_their_shapes_or_their_boxes() {
    let shapes = json!({"3": [[[0, 4], [8, 4], [8, 8], [0, 8]]]});
    let tiles = json!({"columns": 5, "cells": [0, 1, FLIP_X + 2, 3, -1], "solid": [1, 2, 3], "shapes": shapes});
    let mut fixture = world([map(tiles.clone(), json!({}))]);
    let points = [[3, 3], [8, 0], [15, 0], [16, 3], [23, 3], [29, 1], [24, 4], [35, 4]];
    let solid = |fixture: &mut Fixture| points.map(|[x, y]| u8::from(is_solid(fixture, x, y)));
    assert_eq!(solid(&mut fixture), [0, 0, 1, 0, 1, 0, 1, 0]);
    assert_eq!(solid(fixture.patch("map", json!({"collide": "box"}))), [0, 1, 1, 1, 1, 1, 1, 0]);
    assert_eq!(solid(fixture.patch("map", json!({"collide": "none"}))), [0; 8]);
    let mut turned = world([map(tiles.clone(), json!({"angle": 45, "pivot": [0, 0], "x": 50}))]);
    assert_eq!([[50, 5], [68, 20], [65, 24]].map(|[x, y]| is_solid(&mut turned, x, y)), [false, false, true]);
    assert!(world([map(tiles.clone(), json!({})), map(tiles, json!({"id": "twin"}))]).step(1).contacts().is_empty());
}

#[test]
fn a_box_lands_on_a_large_map_and_falls_once_its_cell_is_cleared() {
    let falling = square("box", 8, json!({"x": 40_000, "y": 39_950, "vy": 120, "on_collision": "stop", "sweep": true}));
    let mut fixture = world([map(json!({"columns": 8_000, "rows": 8_000, "solid": [0]}), json!({})), falling]);
    let edit =
        |cell: i32| json!({"edit_tiles": ["map", [{"column": 4_990, "row": 5_000, "columns": 20, "cell": cell}]]});
    assert_eq!(fixture.apply(edit(0)).step(40).position("box"), [40_000.0, 39_992.0]);
    assert_eq!(fixture.event_lines()[0], "collision map box");
    assert!(fixture.world.memory() < 200_000, "{} bytes", fixture.world.memory());
    assert_eq!(fixture.apply(edit(-1)).patch("box", json!({"vy": 120})).step(10).position("box")[1], 40_012.0);
}

#[test]
fn a_large_map_is_read_without_its_cells_and_keeps_them_when_that_is_written_back() {
    let cells: Vec<_> = (0..100 * 50).map(|index| index % 7 % 5 - 1).collect();
    let bytes: Vec<_> = cells.iter().flat_map(|cell: &i32| cell.to_le_bytes()).collect();
    let packed = json!({"columns": 100, "rows": 50, "cells": {"base64": BASE64_STANDARD.encode(bytes)}});
    let mut fixture = world([map(packed, json!({}))]);
    let (hash, read) = (world([map(json!({"columns": 100, "cells": cells}), json!({}))]).hash(), fixture.get("map"));
    assert_eq!(read["tiles"], json!({"sprite": "sheet", "columns": 100, "rows": 50}));
    for op in ["put", "patch"] {
        assert_eq!(fixture.apply(json!({"object": with(read.clone(), json!({"op": op}))})).hash(), hash);
    }
    assert_eq!(fixture.export()["objects"][0]["tiles"]["cells"]["compression"], "zstd");
    assert_eq!(Fixture::new(fixture.export()).hash(), hash);
    let edit = |cell: i32| json!({"edit_tiles": ["map", [{"column": 99, "row": 49, "cell": cell}]]});
    assert_ne!(fixture.apply(edit(3)).hash(), hash);
    assert_eq!(fixture.apply(edit(cells[4_999])).hash(), hash);
}

#[test]
fn tiles_are_animated_on_the_clock_of_their_map() {
    let tiles = json!({"columns": 2, "cells": [0, 2], "animations": {"0": [[0, 0.1], [3, 0.05]]}});
    let mut fixture = world([map(tiles, json!({}))]);
    let shown = [5, 1, 2, 1].map(|ticks| [fixture.step(ticks).pixel(0, 0)[3], fixture.pixel(8, 0)[3]]);
    assert_eq!(shown, [[255, 255], [0, 255], [0, 255], [255, 255]]);
}

#[test]
fn a_faulty_map_or_edit_is_refused_and_changes_nothing() {
    let mut fixture = world([map(json!({"columns": 2, "cells": [0, 3]}), json!({})), json!({"id": "point"})]);
    let hash = fixture.hash();
    let put = |tiles| json!({"object": map(tiles, json!({"op": "put"}))});
    let edit = |block| json!({"edit_tiles": ["map", [{"column": 0, "row": 0, "cell": 1}, block]]});
    for (command, words) in [
        (put(json!({"columns": 2, "cells": [0, 1, 2]})), "3 cells do not fill 2 rows of 2"),
        (put(json!({"columns": 2, "cells": [0, 4]})), "tiles.cells: there is no frame 4; use 0 to 3"),
        (put(json!({"columns": 1, "cells": [-2]})), "-2 is no cell"),
        (put(json!({"columns": 1, "cells": [0], "solid": [9]})), "tiles.solid: there is no frame 9"),
        (put(json!({"columns": 1, "cells": [0], "sprite": "shet"})), r#"did you mean "sheet"?"#),
        (put(json!({"columns": 1})), "give rows"),
        (put(json!({"columns": 60_000, "rows": 60_000})), "past the limit"),
        (put(json!({"columns": 60_000, "rows": 1, "cell_size": [99, 9]})), "past the limit of 1048576 pixels"),
        (put(json!({"columns": 2, "rows": 1, "cells": {"base64": "AAAAAA=="}})), "ends before the last cell"),
        (put(json!({"columns": 1, "rows": 1, "cells": {"base64": "AAAAAA==", "compression": "zstd"}})), "unpacked"),
        (edit(json!({"column": 1, "row": 0, "cells": [1, 1]})), "[1]: 2x1 cells from column 1, row 0 do not lie"),
        (edit(json!({"column": 1, "row": 0, "cell": 7})), "there is no frame 7"),
        (edit(json!({"column": 1, "row": 0})), "give either cell or cells"),
        (json!({"edit_tiles": ["point", []]}), "is no tile map"),
        (json!({"delete_sprite": "sheet"}), r#"in use by the object "map""#),
        (json!({"draw": ["tall", [{"tiles": {"sprite": "sheet", "columns": 1, "cells": [0]}}]]}), "cannot be a stamp"),
    ] {
        let error = fixture.try_apply(command).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(fixture.hash(), hash);
    }
}

#[test]
fn parallax_moves_a_family_with_the_view_unless_that_holds_the_whole_world() {
    let far = json!({"x": 400, "y": 300, "parallax": [0.25, 1], "clip": true});
    let mut fixture = world([
        map(json!({"columns": 1, "cells": [0]}), far),
        square("child", 20, json!({"parent": "map", "x": 4, "fill": "red"})),
    ]);
    let mut shown = |view: WorldRect| {
        let picture = fixture.picture(view);
        let row = picture.row((300 - view.y()) as u32);
        (row.iter().position(|pixel| pixel.alpha() > 0), row.iter().filter(|pixel| pixel.0 == [255, 0, 0, 255]).count())
    };
    assert_eq!(shown(WorldRect::new(350, 300, 100, 1)), (Some(50), 4));
    assert_eq!(shown(WorldRect::new(510, 300, 100, 1)), (Some(10), 4));
    assert_eq!(shown(WorldRect::new(0, 0, 900, 600)), (Some(400), 4));
    fixture.patch("map", json!({"parallax_origin": [440, 0]}));
    assert_eq!(
        fixture.picture(WorldRect::new(350, 300, 100, 1)).pixels().iter().position(|pixel| pixel.alpha() > 0),
        Some(20)
    );
    assert_eq!(fixture.rect("map"), [400, 300, 8, 8]);
}
