//! The engine through its public interface: scenes and commands in, objects, events and pictures out.

mod blocking;
mod characters;
mod contacts;
mod determinism;
mod edges;
mod fixture;
mod groups;
mod input;
mod layout;
mod levels;
mod lifetime;
mod motion;
mod moves;
mod overload;
mod paint;
mod prediction;
mod private;
mod queries;
mod round_trip;
mod scripts;
mod text;
mod tiles;
mod trails;
mod tweens;
