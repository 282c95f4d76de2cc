//! The flags of a cluster, and how a node joins one.

use std::{net::TcpListener, thread};

use serde_json::json;
use spritecast_tests::{Nats, ProcessOutput, Server, run, server_command, wait_until};

use super::{node, node_names, owner};

fn attempt(flags: &[&str]) -> ProcessOutput {
    run(server_command().args(["empty", "--listen", "127.0.0.1:0"]).args(flags))
}

#[test]
fn flags_that_do_not_go_together_are_a_wrong_call() {
    // The server never connects to this address. The test holds the port so that it belongs to nobody else.
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, folder) = (format!("nats://{}", socket.local_addr().unwrap()), tempfile::tempdir().unwrap());
    for (flags, words) in [
        (&["--nats", &url, "--data", folder.path().to_str().unwrap()][..], "--data"),
        (&["--nats", &url, "--watch"], "--watch"),
        (&["--nats", &url.replace("nats:", "http:")], "write one as in nats://"),
        (&["--nats", &url, "--node", "a/b"], "--node"),
        (&["--nats", &(url.replace("//", "//user:hunter2@") + "x")], "write one as in nats://"),
        (&["--nats", &url, "--nats-max-bytes", "1MB"], "4MiB or more"),
        (&["--relay"], "--nats"),
        (&["--node", "a"], "--nats"),
        (&["--nats-creds", "file"], "--nats"),
    ] {
        let finished = attempt(flags).expect(2);
        assert!(finished.stderr.contains(words) && !finished.stderr.contains("hunter2"), "{finished:#?}");
    }
}

#[test]
fn a_server_alone_knows_of_no_nodes() {
    let server =
        Server::spawn(server_command().args(["empty", "--listen", "127.0.0.1:0"]).env("SPRITECAST_RELAY", "false"));
    server.get("/v1/nodes").expect_problem(404, "--nats");
    assert_eq!(server.status().get("node"), None);
}

#[test]
#[ignore = "needs nats-server"]
fn a_nats_that_is_away_or_unfit_is_one_clear_failure() {
    let (mut away, small) = (Nats::start(), Nats::with("max_payload: 4096"));
    let plain = Nats::with("accounts { plain { users: [{ user: u, password: p }] } }");
    away.kill();
    let cases = [
        (away.url().replace("//", "//user:hunter2@"), "start it, or correct --nats"),
        (small.url(), "max_payload"),
        (plain.url().replace("//", "//u:p@"), "has no JetStream"),
        (plain.url().replace("//", "//u:hunter2@"), "password in the URL"),
    ];
    thread::scope(|scope| {
        for (url, words) in cases {
            scope.spawn(move || {
                let ProcessOutput { stdout, stderr, .. } = attempt(&["--nats", &url]).expect(1);
                assert!(stderr.contains(words) && !stderr.contains("hunter2") && stdout.is_empty(), "{stderr}");
            });
        }
    });
}

#[test]
#[ignore = "needs nats-server"]
fn the_first_scene_becomes_main_and_a_name_belongs_to_one_node() {
    let nats = Nats::start();
    let url = nats.url();
    let relay = Server::start(&["demo", "--nats", &url, "--relay"]);
    relay.get("").expect(404);
    let mut first = node(&url, "a", &[]);
    first.put("objects/mark", json!({})).expect(201);
    let later = Server::start(&["demo", "--nats", &url]);
    assert_eq!((owner(&later), &later.status()["object_count"]), ("a".into(), &json!(1)));

    assert!(attempt(&["--nats", &url, "--node", "a"]).expect(1).stderr.contains("another name"));
    first.restart();
    assert_eq!(node_names(&first).len(), 3);
    assert!(node_names(&first).iter().any(|name| name.ends_with(later.address().rsplit(':').next().unwrap())));
}

#[test]
#[ignore = "needs nats-server"]
fn nodes_that_start_together_agree_on_one_main() {
    let nats = Nats::start();
    let url = &nats.url();
    let nodes = thread::scope(|scope| {
        ["a", "b", "c"].map(|name| scope.spawn(move || node(url, name, &[]))).map(|it| it.join().unwrap())
    });
    let owners = nodes.each_ref().map(|node| node.status()["node"].clone());
    assert!(owners.iter().all(|owner| *owner == owners[0]), "{owners:?}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_deleted_main_does_not_come_back_with_the_next_node() {
    let nats = Nats::start();
    let mut first = node(&nats.url(), "a", &[]);
    first.delete("").expect(204);
    wait_until("its assignment to go", || first.read("/v1/nodes")["nodes"][0]["worlds"] == 0);
    node(&nats.url(), "b", &[]).stop("TERM").expect(0);
    first.get("").expect(404);
    first.stop("TERM").expect(0);
    first.restart();
    first.get("").expect(404);
    first.put("", json!({})).expect(201);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_warns_of_a_nats_that_can_lose_data_in_a_crash() {
    let nats = Nats::start();
    let log = node(&nats.url(), "a", &[]).stop("TERM").stderr;
    assert_eq!(log.contains("upgrade it to 2.10.23 or later"), nats.version() < vec![2, 10, 23], "{log}");
}
