use serde_json::json;
use spritecast_tests::{Server, run, server_command};

#[test]
fn a_token_is_needed_once_one_is_set_and_is_never_logged() {
    let mut server = Server::start(&["empty", "--token", "s3cret-word"]);
    assert_eq!(server.get("").expect_problem(401, "Authorization: Bearer").header("www-authenticate"), Some("Bearer"));
    for wrong in ["s3cret", "s3cret-word2", "S3CRET-WORD"] {
        server.with_token(wrong).get("").expect_problem(401, "not known");
    }
    server.with_header("Authorization", "bearer s3cret-word").post("objects", json!({})).expect(201);
    server.post("objects?token=s3cret-word", json!({})).expect_problem(403, "at most play");
    let finished = server.stop("TERM");
    assert!(!(finished.stdout + &finished.stderr).contains("s3cret"));
}

#[test]
fn a_request_through_a_proxy_is_not_trusted_as_a_local_one() {
    let (strict, open) = (Server::empty(), Server::start(&["empty", "--anonymous", "view"]));
    for (header, value) in [("Forwarded", "for=192.0.2.1"), ("X-Forwarded-For", "192.0.2.1")] {
        strict.with_header(header, value).get("").expect(401);
        strict.with_header(header, value).get("/healthz").expect(200);
        open.with_header(header, value).get("").expect(200);
    }
}

#[test]
fn a_server_that_others_could_reach_does_not_start_without_a_token() {
    let refused = run(server_command().args(["empty", "--listen", "0.0.0.0:0"])).expect(1);
    assert!(refused.stderr.contains("--token") && refused.stdout.is_empty(), "{refused:?}");
    assert!(
        run(server_command().args(["empty", "--listen", "127.0.0.1:0", "--token", " "]))
            .expect(2)
            .stderr
            .contains("empty")
    );
}

#[test]
fn a_page_from_elsewhere_is_refused_unless_its_origin_is_allowed() {
    let server = Server::start(&["empty", "--paused", "--allow-origin", "https://Friend.example/"]);
    for origin in ["https://other.example", "null", "http://127.0.0.1:1", "https://friend.example.org"] {
        let refusal =
            server.with_header("Origin", origin).post("objects", json!({})).expect_problem(403, "--allow-origin");
        assert_eq!(refusal.header("access-control-allow-origin"), None);
    }
    assert_eq!(server.status()["object_count"], 0);
    server.with_header("Origin", server.url()).post("objects", json!({})).expect(201);

    let friend = server.with_header("Origin", "https://friend.example");
    let preflight = friend.with_header("Access-Control-Request-Method", "PATCH").send("OPTIONS", "", "").expect(204);
    assert!(preflight.header("access-control-allow-methods").unwrap().contains("PATCH"));
    assert!(preflight.header("access-control-allow-headers").unwrap().contains("authorization"));
    for reply in [preflight, friend.get("").expect(200), friend.get("objects/none").expect(404)] {
        assert_eq!(reply.header("access-control-allow-origin"), Some("https://friend.example"));
    }
}

#[test]
fn a_local_server_without_a_token_answers_only_under_its_own_names() {
    let server = Server::start(&["empty", "--allow-host", "board.example"]);
    for host in ["localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]:9", "Board.example:8080"] {
        server.with_header("Host", host).get("").expect(200);
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example"] {
        server.with_header("Host", host).get("").expect_problem(403, "--allow-host");
    }
    let guarded = Server::start(&["empty", "--token", "secret"]);
    guarded.with_token("secret").with_header("Host", "other.example").get("").expect(200);
}
