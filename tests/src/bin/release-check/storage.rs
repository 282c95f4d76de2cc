//! Checks that a data folder which one server wrote opens and replays in the other.

use serde_json::json;
use spritecast_tests::{Http, run};
use tempfile::TempDir;

use crate::{
    pair::expect_same,
    programs::{Programs, Version, argument},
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
        expect_same(&format!("the replay of what the {version:?} server wrote"), replays);

        version = version.other();
        server = programs.serve(version, &["empty", "--data", folder]);
        let what = format!("the world that the {version:?} server opened after SIG{signal}");
        expect_same(&format!("the hash of {what}"), [before.0, server.hash()]);
        expect_same(&format!("the export of {what}"), [before.1, server.read("scene")]);
        assert!(before.2 == server.frame(), "difference in the picture of {what}");
        let log = server.process().stderr();
        assert!(!log.contains("WARN") && !log.contains("ERROR"), "the log of {what}: {log}");
        let repeated = spawn(&server).expect(201);
        assert_eq!((repeated.header("idempotent-replayed"), repeated.json()), (Some("true"), receipt), "in {what}");
    }
}
