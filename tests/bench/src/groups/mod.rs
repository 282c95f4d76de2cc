//! The groups of rows, each of which can run alone.

mod agents;
mod arenas;
mod browser;
mod chat;
mod clients;
mod cluster;
mod codecs;
mod engine;
mod frames;
mod hard;
mod idle;
mod large;
mod live;
mod looks;
mod memory;
mod movement;
mod neighbours;
mod pacing;
mod scripts;
mod soak;
mod tiles;
mod vector;
mod viewers;
mod writes;

use crate::{context::Bench, error::Result, row::Row};

pub struct Group {
    pub name: &'static str,
    pub title: &'static str,
    pub run: fn(&Bench, &mut Vec<Row>) -> Result<()>,
}

/// In the order of the table.
pub const GROUPS: &[Group] = &[
    Group { name: "live", title: "Real scenes with `vector`, bytes a second", run: live::run },
    Group { name: "frames", title: "Showing a frame of them at 1080p", run: frames::run },
    Group { name: "large", title: "Large images and long lines", run: large::run },
    Group { name: "tiles", title: "A large tile map", run: tiles::run },
    Group { name: "vector", title: "The `vector` codec beside `sprites`, a tick", run: vector::run },
    Group { name: "sprites", title: "The `sprites` codec, a tick", run: codecs::sprites },
    Group { name: "pixels", title: "The `pixels` codec, a tick", run: codecs::pixels },
    Group { name: "tick", title: "The whole tick, with pixel contacts", run: engine::tick },
    Group { name: "redraw", title: "A full redraw", run: engine::redraw },
    Group { name: "hard", title: "Hard scenes, a tick", run: hard::run },
    Group { name: "clients", title: "Frames to a real client", run: clients::run },
    Group { name: "viewers", title: "Many viewers", run: viewers::run },
    Group { name: "memory", title: "Large worlds", run: memory::run },
    Group { name: "writes", title: "HTTP writes while `swarm` runs", run: writes::in_memory },
    Group { name: "stored", title: "The same with `--data`", run: writes::stored },
    Group { name: "cluster", title: "A cluster on one NATS server", run: cluster::run },
    Group { name: "idle", title: "At rest", run: idle::run },
    Group { name: "pacing", title: "Keeping time", run: pacing::run },
    Group { name: "neighbours", title: "A calm world's writes, 99th percentile", run: neighbours::run },
    Group { name: "looks", title: "Text, turning and motion", run: looks::run },
    Group { name: "chat", title: "A chat of rich text, a tick", run: chat::run },
    Group { name: "scripts", title: "A steering `update`, a tick", run: scripts::run },
    Group { name: "arenas", title: "64 worlds of 84×84 in lock-step", run: arenas::run },
    Group { name: "agents", title: "An epidemic, a tick", run: agents::run },
    Group { name: "movement", title: "Characters and paths", run: movement::run },
    Group { name: "browser", title: "The browser viewer", run: browser::run },
    Group { name: "soak", title: "Worlds, fonts, viewers, scripts and readers come and go", run: soak::run },
];
