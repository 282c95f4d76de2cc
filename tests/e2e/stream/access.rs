//! Who is let in, and how a stream ends.

use serde_json::json;
use spritecast_client::{Codec, Error, Options, Role, WorldRect};
use spritecast_tests::{Http, Server, Viewer, wait_until};

#[track_caller]
fn expect_refusal(server: &Http, choose: impl FnOnce(Options) -> Options, expected: u16, words: &str) {
    match Viewer::try_with(server, choose).map(drop) {
        Err(Error::Refused { status, detail }) => {
            assert!(status == expected && detail.contains(words), "{status}: {detail}")
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_refusal_says_why() {
    let server = Server::start(&["empty", "--token", "secret"]);
    expect_refusal(&server, |options| options, 401, "token");
    expect_refusal(&server, |options| options.token("guess"), 401, "token");
    expect_refusal(&server, |options| options.token("secret").world("mian"), 404, "mian");
    expect_refusal(&server, |options| options.token("secret").view(WorldRect::new(0, 0, 20_000, 1)), 422, "view");
    server.with_token("secret").get("stream").expect_problem(400, "WebSocket");
    server.with_token("secret").get("stream?codec=h264").expect_problem(422, "sprites");
    let viewer = Viewer::with(&server, |options| options.token("secret"));
    assert_eq!((viewer.role(), viewer.codec()), (Role::Control, Codec::Sprites));
}

#[test]
fn viewers_and_distinct_pixel_views_are_limited_and_leaving_frees_the_place() {
    let server = Server::start(&["empty", "--max-viewers", "3", "--max-pixel-views", "1"]);
    let corner = |options: Options| options.view(WorldRect::new(0, 0, 8, 8));
    let sharing = [(); 2].map(|()| Viewer::new(&server, Codec::Pixels));
    expect_refusal(&server, |options| corner(options).codec(Codec::Pixels), 429, "--max-pixel-views");
    let _third = Viewer::with(&server, corner);
    expect_refusal(&server, corner, 429, "--max-viewers");
    drop(sharing);
    wait_until("a place", || Viewer::try_with(&server, |options| corner(options).codec(Codec::Pixels)).is_ok());
}

#[test]
fn a_viewer_is_told_that_its_world_was_deleted_or_the_server_stops() {
    let mut server = Server::empty();
    server.world("other").put("", json!({})).expect(201);
    let [mut main, mut other] = ["main", "other"].map(|world| Viewer::with(&server, |options| options.world(world)));
    server.world("other").delete("").expect(204);
    assert_eq!(other.wait_for_end().to_string(), "the server closed the stream: the world was deleted");
    server.stop("TERM").expect(0);
    let ending = main.wait_for_end();
    assert!(ending.is_transient() && ending.to_string().contains("shutting down"), "{ending}");
}
