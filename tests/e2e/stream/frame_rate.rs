//! A viewer may ask for fewer frames than the world has ticks.

use std::time::Instant;

use serde_json::json;
use spritecast_client::Update;
use spritecast_tests::Viewer;

use super::busy_world;

#[test]
fn a_viewer_gets_no_more_frames_than_it_asks_for_and_ends_on_the_right_picture() {
    let server = busy_world(5);
    let start = Instant::now();
    let mut slow = Viewer::with(&server, |options| options.vector().fps(10));
    server.patch("", json!({"paused": false, "tick_rate": 120})).expect(200);
    slow.until("tick 60", |client, update| update == Update::Frame && client.tick() >= 60);
    let (frames, allowed) = (slow.stats().frames, 2.0 + 10.0 * start.elapsed().as_secs_f64());
    assert!(frames as f64 <= allowed, "{frames} frames, of {allowed}");
    server.patch("", json!({"paused": true})).expect(200);
    slow.wait_for_tick(server.step(1)["tick"].as_u64().unwrap());
    slow.expect(&server.frame());
    server.get("stream?fps=0").expect_problem(422, "fps");
}
