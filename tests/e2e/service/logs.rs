use serde_json::{Value, json};
use spritecast_tests::{Server, Viewer, run, server_command};

fn objects(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

#[test]
fn every_line_is_json_and_none_holds_a_token() {
    let mut server = Server::start(&["empty", "--token", "hush", "--log-format", "json", "--log-level", "debug"]);
    server.with_token("hush").put("objects/a", json!({})).expect(201);
    server.get("objects/b?token=hush").expect(404);
    server.get("?token=hush-not").expect(401);
    drop(Viewer::with(&server, |options| options.token("hush")));
    let log = server.stop("TERM").expect(0).stderr;
    assert!(!log.contains("hush"), "{log}");
    let lines = objects(&log);
    assert!(
        lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|field| line[field].is_string())),
        "{log}"
    );
    let request = lines.iter().find(|line| line["status"] == 404).expect("requests are logged");
    assert_eq!((&request["method"], &request["path"]), (&json!("GET"), &json!("/v1/worlds/main/objects/b")));
}

#[test]
fn a_failure_to_start_is_json_too() {
    let log =
        run(server_command().args(["absent.toml", "--listen", "127.0.0.1:0", "--log-format", "json"])).expect(1).stderr;
    let [line] = &objects(&log)[..] else { panic!("{log}") };
    assert!(line["level"] == "ERROR" && line["message"].as_str().unwrap().contains("absent.toml"), "{log}");
}

#[test]
fn text_has_no_colours_in_a_file_and_keeps_to_its_level() {
    for (level, lines) in [("info", 2), ("warn", 0)] {
        let mut server = Server::start(&["empty", "--log-level", level]);
        server.get("").expect(200);
        let log = server.stop("TERM").stderr;
        assert!(log.lines().count() == lines && !log.contains('\u{1b}'), "{log}");
    }
}
