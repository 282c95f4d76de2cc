//! Drives every route and script call, and compares the counted bytes with the allocator's and with the process's.

use std::{collections::BTreeSet, thread};

use spritecast_tests::{
    Http, Server,
    load::{MixedLoad, SCRIPTS},
    server_command, wait_until,
};

use super::{MIB, assert_within_limit, ballast, limited, reserved};

/// The counted bytes that a kind of load adds in a round, unless that would take more than [`STEPS`].
const GROWTH: f64 = 2.0 * MIB as f64;
const STEPS: usize = 2;
const ROUNDS: usize = 10;
/// What threads and requests may leave behind in a round.
const NOISE: f64 = MIB as f64;

/// The counted bytes, and the allocated ones.
fn counts(server: &Http) -> [f64; 2] {
    let page = server.get("/metrics").expect(200).text();
    ["spritecast_memory_bytes{", "spritecast_allocated_bytes "].map(|series| {
        let lines = page.lines().filter(|line| line.starts_with(series));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    })
}

/// Runs a round of steps, and returns what it has added to the [`counts`].
fn growth(server: &Http, mut step: impl FnMut()) -> [f64; 2] {
    let (before, mut growth) = (counts(server), [0.0; 2]);
    for _ in 0..STEPS {
        step();
        let now = counts(server);
        growth = [0, 1].map(|index| now[index] - before[index]);
        if growth[0] > GROWTH {
            break;
        }
    }
    growth
}

/// The routes of the API that have not answered with a success.
fn unused_routes(server: &Http) -> BTreeSet<String> {
    let (description, metrics) = (server.read("/openapi.json"), server.get("/metrics").text());
    let mut unused = BTreeSet::new();
    for (path, methods) in description["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let labels = format!(r#"method="{method}",route="{}",status=""#, path.replace("{file}", "{*file}"));
            // Without a cluster, 404 is the right answer about its nodes.
            let statuses: &[_] = if path == "/v1/nodes" { &["404"] } else { &["1", "2"] };
            if !statuses.iter().any(|status| metrics.contains(&format!("{labels}{status}"))) {
                unused.insert(format!("{method} {path}"));
            }
        }
    }
    unused
}

#[test]
fn the_load_uses_every_script_call() {
    let declarations = include_str!("../../../../docs/spritecast.d.luau");
    let members = declarations.split_once("declare world: {").unwrap().1.split_once("\n}").unwrap().0;
    let names: Vec<_> = members.lines().filter_map(|line| line.strip_prefix("\tread ")?.split(':').next()).collect();
    assert!(names.contains(&"spawn"));
    for name in names {
        assert!(SCRIPTS.iter().any(|script| script.contains(&format!("world.{name}"))), "no load uses world.{name}");
    }
}

#[test]
fn the_counted_bytes_cover_the_allocated_ones_on_every_route() {
    let mut command = server_command();
    // In KiB. It makes each thread report to the allocator's statistics sooner.
    command.env("MIMALLOC_STATS_MERGE_THRESHOLD", "16").args(["empty", "--paused", "--listen", "127.0.0.1:0"]);
    let server = Server::spawn(command.args(["--max-memory", "1GiB"]));
    let mut load = MixedLoad::new(&server, "load", 1);
    // The first use of a route fills tables that last as long as the process.
    load.read_and_delete();

    let (start, mut wrong) = (counts(&server), Vec::new());
    for &(name, step) in MixedLoad::KINDS {
        load.begin_world();
        // The allocator reports its pages late, which can spoil a round. A wrong count spoils every round.
        let mut is_covered = || {
            let [counted, allocated] = growth(&server, || step(&mut load));
            println!("{name}: {counted} counted, {allocated} allocated");
            allocated < 1.2 * counted + NOISE
        };
        if !(0..ROUNDS).any(|_| is_covered()) {
            wrong.push(name);
        }
    }
    assert!(wrong.is_empty(), "too little is counted for {wrong:?}");
    assert_eq!(load.refusals(), 0);
    let [counted, allocated] = [0, 1].map(|index| counts(&server)[index] - start[index]);
    assert!(counted < 2.0 * allocated, "{counted} bytes are counted, and only {allocated} allocated");
    assert_eq!(unused_routes(&server), BTreeSet::new(), "add these routes to the mixed load");

    load.leave();
    wait_until("all to be given back", || counts(&server)[0] < start[0] + 2.0 * MIB as f64);
}

#[test]
fn a_server_that_is_full_of_mixed_load_stays_within_a_quarter_more_than_its_limit() {
    let server = limited("128MiB");
    server.put("sprites/ballast", ballast(3_600)).expect(201);
    thread::scope(|scope| {
        for seed in 0..2 {
            let mut load = MixedLoad::new(&server, &format!("load{seed}-"), seed);
            scope.spawn(move || {
                while load.refusals() < 4 {
                    load.random_step();
                }
            });
        }
    });
    assert!(reserved(&server, "worlds") > 60 * MIB);
    assert_within_limit(&server, 128 * MIB);
}
