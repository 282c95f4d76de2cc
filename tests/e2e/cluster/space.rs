//! A JetStream with little room: what does not fit is refused, all else goes on, and needless blobs are collected.

use base64::{Engine, engine::general_purpose::URL_SAFE};
use serde_json::{Value, json};
use spritecast_client::Codec;
use spritecast_tests::{Nats, Viewer, noise_png, run, server_command, wait_until};

use super::{BLOBS, JOURNAL, LEASES, messages, node, owner, read_when_owned};

const SMALL: &str = "jetstream { max_file_store: 8MB }";

fn limits(nats: &Nats) -> [i64; 3] {
    [LEASES, JOURNAL, BLOBS].map(|stream| nats.stream(stream)["config"]["max_bytes"].as_i64().unwrap())
}

/// Makes the streams as the first release creates them.
fn remove_limits(nats: &Nats) {
    for stream in [LEASES, JOURNAL, BLOBS] {
        let mut config = nats.stream(stream)["config"].clone();
        config["max_bytes"] = (-1).into();
        assert_eq!(nats.request(&format!("$JS.API.STREAM.UPDATE.{stream}"), config.to_string()).get("error"), None);
    }
}

fn store_chunk(nats: &Nats, name: &str) -> Value {
    nats.request(&format!("$O.spritecast_blobs.C.{name}"), vec![b'x'; 128 << 10])
}

#[test]
#[ignore = "needs nats-server"]
fn an_upload_that_does_not_fit_is_refused_and_all_else_goes_on() {
    let nats = Nats::with(SMALL);
    let [mut a, b] = ["a", "b"].map(|name| node(&nats.url(), name, &[]));
    assert!(limits(&nats).iter().all(|&limit| limit > 0) && limits(&nats).iter().sum::<i64>() < 8 << 20);
    let (other, large) = (b.world("other"), noise_png(1_100));
    other.put("", json!({})).expect(201);
    b.send("PUT", "sprites/small", noise_png(300)).expect(201);
    let (hash, stored) = (b.hash(), messages(&nats, BLOBS));

    let larger_than_the_store = noise_png(1_750);
    for file in [large, larger_than_the_store] {
        b.send("PUT", "sprites/large", &file).expect_problem(503, "no room for this write");
        assert_eq!((&b.hash(), messages(&nats, BLOBS)), (&hash, stored));
    }
    b.put("objects/after", json!({ "sprite": "small" })).expect(201);
    other.put("objects/after", json!({})).expect(201);
    b.world("third").put("", json!({})).expect(201);
    let hash = b.hash();
    a.stop("TERM").expect(0);
    assert_eq!(read_when_owned(&b, "?hash=true")["hash"], hash);

    let flags = ["--listen", "127.0.0.1:0", "--nats", &nats.url(), "--nats-max-bytes", "1GiB"];
    assert!(run(server_command().args(flags)).expect(1).stderr.contains("raise its max_file_store"));
    b.get("objects/after").expect(200);
}

#[test]
#[ignore = "needs nats-server"]
fn snapshots_of_a_middling_size_leave_the_journals_their_room() {
    let nats = Nats::start();
    let mut a = node(&nats.url(), "a", &["--nats-max-bytes", "8MiB"]);
    let (names, mut random) = ((0..20).map(|n| format!("w{n}")), fastrand::Rng::with_seed(1));
    for name in names.clone() {
        let data =
            |_| json!({ "data": std::iter::repeat_with(|| random.alphanumeric()).take(8_000).collect::<String>() });
        a.world(&name).put("", json!({ "paused": true })).expect(201);
        a.world(&name).post("objects", (0..15).map(data).collect()).expect(201);
    }
    let b = node(&nats.url(), "b", &[]);
    a.stop("TERM").expect(0);
    names.for_each(|name| assert_eq!(read_when_owned(&b.world(&name), "")["object_count"], 15));

    // Each of the snapshots takes some 90 kB, so the journals have taken one or two.
    let (held, limit) = (nats.stream(JOURNAL)["state"]["bytes"].as_i64().unwrap(), limits(&nats)[1]);
    assert!((80_000..limit / 4).contains(&held), "{held} of {limit}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_store_that_is_filled_to_the_brim_loses_nothing_and_can_be_emptied_or_enlarged() {
    let nats = Nats::start();
    let mut a = node(&nats.url(), "a", &["--nats-max-bytes", "4MiB"]);
    let (greedy, mut random, mut written) = (a.world("greedy"), fastrand::Rng::with_seed(1), 0);
    greedy.put("", json!({ "paused": true })).expect(201);
    a.put("objects/oldest", json!({})).expect(201);
    for (count, length) in [(30, 8_000), (5, 8_000), (1, 8_000), (1, 500), (1, 0)] {
        loop {
            let data = |_| json!({ "data": std::iter::repeat_with(|| random.alphanumeric()).take(length).collect::<String>() });
            let reply = greedy.post("objects", (0..count).map(data).collect());
            if reply.status != 201 {
                reply.expect_problem(503, "raise --nats-max-bytes");
                break;
            }
            written += count;
        }
    }
    // What viewers do cannot be refused, and is stored without stalling their world.
    let mut viewer = Viewer::new(&a, Codec::Sprites);
    let last_stored = || nats.stream(JOURNAL)["state"]["last_seq"].as_u64().unwrap();
    for code in ["KeyA", "KeyB", "KeyC", "KeyD"] {
        let before = last_stored();
        viewer.run("a key", async |client| client.send_key(code, true).await);
        wait_until("the key to be stored", || last_stored() > before);
    }
    drop(viewer);
    let log = a.stop("TERM").expect(0).stderr;
    assert!(!log.lines().any(|line| line.contains("no room") && line.contains("main")), "{log}");
    a.restart();
    assert_eq!(read_when_owned(&greedy, "")["object_count"], written);
    read_when_owned(&a, "objects/oldest");

    let sprite = noise_png(500);
    a.send("PUT", "sprites/first", &sprite).expect(503);
    greedy.delete("").expect(204);
    wait_until("its room to be free", || messages(&nats, BLOBS) == 0);
    a.send("PUT", "sprites/first", &sprite).expect(201);
    let larger = noise_png(800);
    a.send("PUT", "sprites/second", &larger).expect(503);
    let _relay = node(&nats.url(), "r", &["--relay", "--nats-max-bytes", "64MiB"]);
    a.send("PUT", "sprites/second", &larger).expect(201);
}

#[test]
#[ignore = "needs nats-server"]
fn streams_without_limits_get_them_even_if_a_failed_upload_has_filled_the_store() {
    let nats = Nats::with(SMALL);
    let mut a = node(&nats.url(), "a", &[]);
    a.send("PUT", "sprites/kept", noise_png(200)).expect(201);
    let hash = a.hash();
    a.stop("TERM").expect(0);
    remove_limits(&nats);
    while store_chunk(&nats, "RandomNameOfTheClient0").get("error").is_none() {}

    a.restart();
    assert_eq!(read_when_owned(&a, "?hash=true")["hash"], hash);
    assert!(limits(&nats).iter().all(|&limit| limit > 0) && messages(&nats, BLOBS) < 10);
    a.send("PUT", "sprites/more", noise_png(400)).expect(201);
}

#[test]
#[ignore = "needs nats-server"]
fn blobs_that_a_dead_node_has_left_are_collected() {
    let nats = Nats::start();
    let [mut a, mut b] = ["a", "b"].map(|name| node(&nats.url(), name, &[]));
    a.send("PUT", "sprites/kept", noise_png(200)).expect(201);
    // An unfinished and a finished upload, of `main` and of a world that has been deleted.
    let mut orphans = Vec::new();
    for token in ["bWFpbg", "Z29uZQ"] {
        let [unfinished, finished] = [1, 2].map(|id| format!("{token}-{id:016x}"));
        let name = format!("{token}/{:016x}", 2);
        let metadata = json!({ "name": name, "bucket": "spritecast_blobs", "nuid": finished, "size": 128 << 10 });
        orphans.extend([store_chunk(&nats, &unfinished), store_chunk(&nats, &finished)]);
        orphans.push(nats.request(&format!("$O.spritecast_blobs.M.{}", URL_SAFE.encode(name)), metadata.to_string()));
    }
    let is_stored = |orphan: &Value| {
        let wanted = json!({ "seq": orphan["seq"] }).to_string();
        nats.request(&format!("$JS.API.STREAM.MSG.GET.{BLOBS}"), wanted).get("message").is_some()
    };
    assert!(orphans.iter().all(is_stored));

    let hash = a.hash();
    a.stop("TERM").expect(0);
    assert_eq!(owner(&b), "b");
    wait_until("the orphans to go", || !orphans.iter().any(is_stored));
    a.restart();
    b.stop("TERM").expect(0);
    assert_eq!(read_when_owned(&a, "?hash=true")["hash"], hash);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_may_not_change_the_streams_warns_and_serves() {
    let mut nats = Nats::start();
    node(&nats.url(), "a", &[]).stop("TERM").expect(0);
    remove_limits(&nats);
    let user = r#"{ user: u, password: p, permissions: { publish: { deny: "$JS.API.STREAM.UPDATE.>" } } }"#;
    nats.restart_with(&format!("authorization {{ users: [{user}] }}"));
    let mut b = node(&nats.url().replace("//", "//u:p@"), "b", &[]);
    assert_eq!(owner(&b), "b");
    assert!(b.stop("TERM").stderr.contains("the limits of the streams could not be"));
}
