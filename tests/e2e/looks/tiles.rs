//! Tile maps through the API, the codecs and scripts.

use spritecast_client::{Codec, Options, Update};
use spritecast_protocol::WorldRect;
use spritecast_tests::{Viewer, encode_png};

use super::*;

/// A world of 16,000 pixels a side, all of it the map `o` of the sheet `s`, which has two opaque frames of 8 by 8.
fn serve_map(flags: &[&str]) -> Server {
    let server = Server::start(&[&["empty", "--paused"], flags].concat());
    server.patch("", json!({ "width": 16_000, "height": 16_000, "background": "transparent" })).expect(200);
    server.send("PUT", "sprites/s?frame_size=8,8", encode_png(&pattern(16, 8))).expect(201);
    place(&server, json!({ "tiles": { "sprite": "s", "columns": 2_000, "rows": 2_000 } }));
    let stripe = |index: u32| json!({ "column": 7 * index, "row": 0, "columns": 3, "rows": 300, "cell": 1 });
    let all = json!({ "column": 0, "row": 0, "columns": 300, "rows": 300, "cell": 0 });
    server.patch("objects/o/tiles", [all].into_iter().chain((0..40).map(stripe)).collect()).expect(200);
    server
}

#[test]
fn every_codec_shows_a_map_without_seams_at_any_zoom() {
    let server = serve_map(&[]);
    for (side, zoom) in [(30, 3.3), (100, 1.0), (130, 0.77), (700, 0.13), (2_300, 0.03)] {
        let frame = server.get(&format!("frame.png?view=5,3,{side},{side}&zoom={zoom}")).expect(200).picture();
        assert!(frame.pixels().all(|pixel| pixel[3] == 255), "a seam at {zoom}");
        let view = |options: Options| options.view(WorldRect::new(5, 3, side, side)).zoom(zoom);
        for codec in [Codec::Pixels, Codec::Sprites] {
            Viewer::with(&server, |options| view(options).codec(codec)).expect(&frame);
        }
        Viewer::with(&server, |options| view(options).vector()).expect(&frame);
    }
}

#[test]
fn an_edit_costs_a_viewer_only_its_cells_and_outlasts_a_crash() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = serve_map(&["--data", folder.path().to_str().unwrap()]);
    let mut viewer = Viewer::with(&server, |options| options.view(WorldRect::new(0, 0, 400, 300)).vector());
    let before = viewer.stats().bytes;
    assert!(before < 5_000, "{before} bytes");
    let block = json!({ "column": 3, "row": 2, "columns": 2, "rows": 2, "cells": [-1, 1, 1, -1] });
    server.patch("objects/o/tiles", block.clone()).expect(200);
    viewer.until("the edit", |_, update| update == Update::Frame);
    assert!(viewer.stats().bytes - before < 80, "{} bytes", viewer.stats().bytes - before);
    assert_eq!([viewer.image()[(24, 16)].0, viewer.image()[(32, 16)].0], [CLEAR, pattern(16, 8)[(8, 0)].0]);
    server.get("objects/o/tiles").expect_problem(422, "take them in parts");

    let hash = server.hash();
    server.restart();
    assert_eq!((server.hash(), server.read("objects/o/tiles?column=3&row=2&columns=2&rows=2")), (hash.clone(), block));
    let export = server.read("scene");
    server.world("copy").put("", export.clone()).expect(201);
    assert_eq!(server.world("copy").hash(), hash);
    server.put("objects/twin", json!({ "tiles": export["objects"][0]["tiles"] })).expect(201);
    assert_eq!(server.read("objects/twin/tiles?column=4&row=2")["cells"], json!([1]));
}

#[test]
fn scripts_read_and_change_cells() {
    let source = "return { on_spawn = function(self)
        local copy = world.spawn{ tiles = { sprite = 'red', columns = 2, rows = 1, solid = {} } }
        copy:set_tile(1, 0, 0)
        self:set_tile(0, 1.5, 1)
        self:set_tile(1, 0, nil)
        local _, message = pcall(self.set_tile, self, 2, 0, 0)
        world.emit('seen', {
            { self:tile(0, 1), self:tile(1, 0), self:tile(2, 0) == nil, copy:tile(1, 0) },
            { self:cell_at(95, 45) }, { self:cell_center(1, 0) }, message,
        })
    end }";
    let tiles = json!({ "sprite": ["red", "blue"], "columns": 2, "cells": [0, 0, 0, 0] });
    let objects = json!([{ "id": "o", "x": 50, "tiles": tiles, "script": "s" }]);
    let server = Server::with_scene(json!({ "scripts": { "s": { "source": source } }, "objects": objects }));
    server.step(1);
    let events = server.read("events?type=script,script_error");
    let seen = events["events"][0]["data"].as_array().unwrap_or_else(|| panic!("{events}"));
    assert_eq!(seen[..3], [json!([1, -1, true, 0]), json!([1, 1]), json!([110, 20])]);
    assert!(seen[3].as_str().unwrap().contains("use columns 0 to 1"), "{}", seen[3]);
    assert_eq!(server.read("objects/o")["tiles"]["cells"], json!([0, -1, 1, 0]));
}
