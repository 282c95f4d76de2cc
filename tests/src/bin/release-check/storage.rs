//! Checks that a data folder which one server wrote opens and replays in the other.

use std::fs;

use serde_json::json;
use spritecast_tests::{Http, run};
use tempfile::TempDir;

use crate::{
    compatibility,
    corrections::expect_intended,
    pair::expect_same,
    pictures,
    programs::{Programs, Version, argument, newer_object},
    requests::RandomRequests,
};

/// The two versions take turns on one folder, `first` first.
pub fn check(programs: &Programs, first: Version) {
    let folder = TempDir::new().expect("a temporary folder");
    let folder = argument(folder.path());
    let mut version = first;
    let mut server = programs.serve(version, &["empty", "--data", folder]);
    // After SIGKILL the next server has to replay the journal, and after SIGTERM it loads a snapshot.
    for (turn, signal) in (0..).zip(["KILL", "KILL", "TERM", "TERM"]) {
        let key = format!("turn-{turn}");
        let mut requests = RandomRequests::new(Http::clone(&server), turn);
        for _ in 0..12 {
            requests.send_round();
        }
        let spawn = |http: &Http| http.with_header("Idempotency-Key", &key).post("objects", json!({ "x": turn }));
        let receipt = spawn(&server).expect(201).json();
        server.step(3);
        let before = (server.hash(), server.read("scene"), server.frame());
        server.stop(signal);

        let replays =
            Version::BOTH.map(|version| run(programs.server(version).args(["replay", folder])).expect(0).json());
        assert_eq!(replays[0]["hash"], before.0, "the replay of what the {version:?} server wrote");
        let changes = compatibility::in_json("", &replays[0], &replays[1]);
        expect_intended(&format!("the replay of what the {version:?} server wrote"), changes);

        version = version.other();
        server = programs.serve(version, &["empty", "--data", folder]);
        let what = format!("the world that the {version:?} server opened after SIG{signal}");
        expect_same(&format!("the hash of {what}"), [before.0, server.hash()]);
        let after = server.read("scene");
        let (released, present) = if version == Version::Present { (before.1, after) } else { (after, before.1) };
        expect_intended(&format!("the export of {what}"), compatibility::in_json("", &released, &present));
        pictures::expect_alike(&what, &before.2, &server.frame());
        let log = server.process().stderr();
        let is_alarm =
            |line: &str| line.contains("ERROR") || line.contains("WARN") && !line.contains("scripts have failed");
        assert!(!log.lines().any(is_alarm), "the log of {what}: {log}");
        let repeated = spawn(&server).expect(201);
        assert_eq!((repeated.header("idempotent-replayed"), repeated.json()), (Some("true"), receipt), "in {what}");
    }
}

/// The released server refuses a folder while a world in it uses something newer, and opens it otherwise.
pub fn newer_world(programs: &Programs) {
    let folder = TempDir::new().expect("a temporary folder");
    let (file, flags) = (folder.path().join("spritecast.db"), ["empty", "--data", argument(folder.path())]);
    let mut server = programs.serve(Version::Present, &flags);
    server.put("objects/plain", newer_object(false)).expect(201);
    server.kill();
    programs.serve(Version::Released, &flags).get("objects/plain").expect(200);

    for signal in ["KILL", "TERM"] {
        server = programs.serve(Version::Present, &flags);
        server.post("objects", newer_object(true)).expect(201);
        let (hash, _) = (server.hash(), server.stop(signal));
        let before = fs::read(&file).expect("the file is there");
        let refusal = run(programs.server(Version::Released).args(flags).args(["--listen", "127.0.0.1:0"])).expect(1);
        assert!(refusal.stderr.contains("has format 2") && refusal.stderr.contains("newer release"), "{refusal:#?}");
        assert!(fs::read(&file).expect("the file is there") == before, "the released server has changed the file");
        assert_eq!(programs.serve(Version::Present, &flags).hash(), hash);
    }

    server = programs.serve(Version::Present, &flags);
    server.put("", json!({ "paused": true, "objects": [{ "id": "replaced" }] })).expect(200);
    server.stop("TERM").expect(0);
    programs.serve(Version::Released, &flags).get("objects/replaced").expect(200);
}
