//! The built-in scenes of spritecast, with the images and scripts that they refer to, embedded as bytes.
//!
//! This crate is internal to spritecast, and not a stable interface. It holds only data, and may depend on no other
//! crate.

/// A scene file that is compiled into the server.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltInScene {
    /// The name that selects the scene on the command line.
    pub name: &'static str,
    /// One line for `--help`.
    pub description: &'static str,
    /// The scene's TOML text.
    pub source: &'static str,
}

macro_rules! scenes {
    ($($name:literal: $description:literal,)+) => {
        &[$(BuiltInScene { name: $name, description: $description, source: include_str!(concat!("../scenes/", $name, ".toml")) }),+]
    };
}

/// Every built-in scene. The first is the default.
pub const SCENES: &[BuiltInScene] = scenes! {
    "demo": "sprites that fly and collide",
    "empty": "a black world with nothing in it",
    "orbits": "six sprites that circle, and wait for each other",
    "curves": "one sprite on a rose, and one on a wave",
    "windows": "windows to drag, which clip what moves in them",
    "bigmap": "a huge sea to pan and zoom, with a ship to follow",
    "screens": "a modal pause menu over a game, and a background that keeps moving",
    "collide": "two sprites to drag, whose boxes overlap while their pixels do not",
    "shooter": "a game: every viewer gets a ship, and meteors fall",
    "pong": "a game for two viewers, or for one against a bot",
    "paint": "one canvas for all viewers, with tools and a palette",
    "platformer": "a game on a Tiled map: every viewer runs and jumps with a camera of its own",
    "tanks": "a game: every viewer gets a tank, a camera, a private display and a chat",
    "overlay": "a stream overlay for OBS: scoreboard, chat, lower third, ticker and alerts",
    "dashboard": "a wall display of charts and gauges, each fed by one number",
    "flock": "500 fish that steer by their neighbours, and a shark to lead",
};

macro_rules! files {
    ($($path:literal,)+) => { &[$(($path, include_bytes!(concat!("../scenes/", $path)))),+] };
}

const FILES: &[(&str, &[u8])] = files! {
    "art/bee.png",
    "art/big-star.svg",
    "art/blue.bmp",
    "art/checkerboard.png",
    "art/cloud.svg",
    "art/comet.svg",
    "art/crescent.svg",
    "art/curves.svg",
    "art/deep.svg",
    "art/fighter.svg",
    "art/fish.png",
    "art/green.bmp",
    "art/key.png",
    "art/ladybug.png",
    "art/meteor.png",
    "art/minnow.svg",
    "art/moon.svg",
    "art/planet.svg",
    "art/red.bmp",
    "art/rock.svg",
    "art/rocket.svg",
    "art/saw.png",
    "art/sea.svg",
    "art/shark.svg",
    "art/ship.png",
    "art/sky.svg",
    "art/sparkle.svg",
    "art/star.png",
    "bigmap/guide.luau",
    "collide/sign.luau",
    "common/pad.luau",
    "common/players.luau",
    "dashboard/metric.luau",
    "flock/boid.luau",
    "flock/sea.luau",
    "flock/shark.luau",
    "overlay/alert.luau",
    "overlay/chime.ogg",
    "overlay/clock.luau",
    "paint/easel.luau",
    "platformer/clouds.png",
    "platformer/game.luau",
    "platformer/hero.luau",
    "platformer/hero.png",
    "platformer/hills.png",
    "platformer/level.tmx",
    "platformer/lift.png",
    "platformer/mountains.png",
    "platformer/patrol.luau",
    "platformer/sky.png",
    "platformer/tiles.png",
    "platformer/tiles.tsx",
    "platformer/tree.png",
    "pong/ball.luau",
    "pong/court.luau",
    "pong/paddle.luau",
    "shooter/button.luau",
    "shooter/game.luau",
    "shooter/meteor.luau",
    "shooter/ship.luau",
    "shooter/sky.luau",
    "tanks/chat.luau",
    "tanks/driver.luau",
    "tanks/game.luau",
    "tanks/ground.svg",
    "tanks/hull.svg",
    "tanks/shell.luau",
    "tanks/tank.luau",
    "tanks/turret.svg",
    "windows/button.luau",
};

/// The bytes of an image or script that a built-in scene refers to. `path` is relative to `assets/scenes`.
pub fn file(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == path).map(|(_, bytes)| *bytes)
}
