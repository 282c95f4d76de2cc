//! `--nats`: real nodes on real NATS servers. `.ci/steps` also runs the other tests through a node that owns nothing.

mod access;
mod backup;
mod failures;
mod handover;
mod joining;
mod large;
mod losses;
mod private;
mod relays;
mod routing;
mod sessions;
mod space;
mod traffic;

use std::collections::BTreeSet;

use serde_json::Value;
use spritecast_tests::{Http, Nats, Server, wait_for};

const JOURNAL: &str = "spritecast_journal";
const LEASES: &str = "KV_spritecast_leases";
const BLOBS: &str = "OBJ_spritecast_blobs";

/// A node, whose `main` is empty and paused if it is the first.
fn node(url: &str, name: &str, flags: &[&str]) -> Server {
    Server::start(&[&["empty", "--paused", "--nats", url, "--node", name], flags].concat())
}

/// The nodes `a`, `b` and `c`, of which `a` owns `main`.
fn three_nodes(nats: &Nats) -> [Server; 3] {
    ["a", "b", "c"].map(|name| node(&nats.url(), name, &[]))
}

/// A read that waits for the world to have an owner.
#[track_caller]
fn read_when_owned(world: &Http, path: &str) -> Value {
    wait_for("an owner", || Some(world.get(path)).filter(|reply| reply.status != 503)).expect(200).json()
}

#[track_caller]
fn owner(world: &Http) -> String {
    read_when_owned(world, "")["node"].as_str().unwrap().into()
}

/// The index of a world's owner among [`three_nodes`].
#[track_caller]
fn owner_index(world: &Http) -> usize {
    let name = owner(world);
    ["a", "b", "c"].iter().position(|known| *known == name).unwrap()
}

#[track_caller]
fn node_names(server: &Http) -> BTreeSet<String> {
    let list = read_when_owned(server, "/v1/nodes");
    list["nodes"].as_array().unwrap().iter().map(|node| node["name"].as_str().unwrap().into()).collect()
}

/// The events of a stream, as they come.
fn event_stream(world: &Http, path: &str) -> impl Iterator<Item = Value> + use<> {
    world.event_stream(path).filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
}

fn messages(nats: &Nats, stream: &str) -> u64 {
    nats.stream(stream)["state"]["messages"].as_u64().unwrap()
}
