//! Viewers and readers keep to a share of the limit, so that `control` can always write.

use serde_json::json;
use spritecast_client::{Codec, Error};
use spritecast_protocol::WorldRect;
use spritecast_tests::{Http, Server, Viewer};

use super::{MIB, WORDS, assert_within_limit, ballast, reserved};

/// A server, and a client of it with the role `control`.
fn public(limit: &str, anonymous: &str) -> (Server, Http) {
    let server =
        Server::start(&["empty", "--paused", "--max-memory", limit, "--anonymous", anonymous, "--token", "secret"]);
    let control = server.with_token("secret");
    (server, control)
}

/// Opens ever smaller views until even the smallest is refused. The largest come first.
fn fill_with_views(server: &Http) -> Vec<Viewer> {
    let mut viewers = Vec::new();
    for side in [6_000, 3_000, 1_500, 750, 375, 180] {
        loop {
            let view = WorldRect::new(viewers.len() as i32, 0, side, side);
            match Viewer::try_with(server, |options| options.codec(Codec::Pixels).view(view).decode(false)) {
                Ok(viewer) => viewers.push(viewer),
                Err(Error::Refused { status: 503, detail }) if detail.contains("share") => break,
                Err(error) => panic!("{error}"),
            }
        }
    }
    viewers
}

#[test]
fn large_views_are_refused_and_then_closed_but_control_is_not() {
    let (server, control) = public("256MiB", "view");
    let mut viewers = fill_with_views(&server);
    let views = reserved(&control, "views");
    assert!((128 * MIB..=144 * MIB).contains(&views), "{views}");
    control.put("sprites/small", json!({"width": 200, "height": 200})).expect(201);
    control.get("frame.png").expect(200);
    assert!(reserved(&control, "views") >= views);

    // This fits only once the largest view has gone.
    control.put("sprites/large", ballast(5_600)).expect(201);
    assert!(viewers[0].wait_for_end().to_string().contains("share"));
    control.step(1);
    viewers.last_mut().unwrap().wait_for_tick(1);
    assert_within_limit(&server, 256 * MIB);
}

#[test]
fn downloads_that_stall_are_refused_and_control_is_not() {
    let (server, control) = public("128MiB", "view");
    let mut stalled = Vec::new();
    for view in ["0,0,2000,2000", "0,0,1500,1500"] {
        let replies = std::iter::repeat_with(|| server.get_unread(&format!("frame.bmp?view={view}")));
        stalled.extend(replies.take(30).take_while(|reply| reply.status == 200));
    }
    server.get("frame.bmp?view=0,0,1500,1500").expect_problem(503, WORDS);
    assert!(reserved(&control, "sending") > 40 * MIB);
    Http::new(server.url()).with_token("secret").put("sprites/a", ballast(2_500)).expect(201);
    assert_within_limit(&server, 128 * MIB);
}

#[test]
fn a_short_list_of_large_objects_is_reserved_for() {
    let (server, control) = public("16MiB", "play");
    let tags: Vec<_> = (0..256).map(|tag| format!("{tag}{}", "\"".repeat(120))).collect();
    for _ in 0..100 {
        control.post("objects", json!({"tags": tags, "hits": tags})).expect(201);
    }
    server.get("objects?limit=100").expect_problem(503, "share");
    server.get("objects?limit=5").expect(200);
}

#[test]
fn bots_and_their_keys_leave_room_for_control() {
    let (server, control) = public("16MiB", "play");
    let blur = |client: &Http, bot: usize| client.post("input", json!({"type": "blur", "name": bot}));
    let refusal = (0..1_000).map(|bot| blur(&server, bot)).find(|reply| reply.status != 200).expect("a refusal");
    refusal.expect_problem(503, "share");

    // Their answers take half of what is kept for keys.
    let (keyed, large) =
        (|client: &Http, key: usize| client.with_header("Idempotency-Key", &key.to_string()), "a".repeat(16_000));
    for key in 0..70 {
        keyed(&control, key).post("objects", json!({"data": [large]})).expect(201);
    }
    blur(&keyed(&server, 70), 0).expect_problem(429, "kept answers");
    keyed(&control, 70).put("sprites/a", json!({"width": 500, "height": 500})).expect(201);
}

#[test]
fn the_keys_of_one_world_leave_room_for_those_of_another() {
    let (_server, control) = public("16MiB", "play");
    let write = |world: &Http, key: usize| {
        world.with_header("Idempotency-Key", &key.to_string()).put("objects/a", json!({"data": ["a".repeat(16_000)]}))
    };
    let refusal = (0..200).map(|key| write(&control, key)).find(|reply| reply.status >= 300).expect("a refusal");
    refusal.expect_problem(429, "kept answers");
    let other = control.world("other");
    other.put("", json!({})).expect(201);
    write(&other, 0).expect(201);
}
