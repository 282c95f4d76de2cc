//! The engine through its public interface: scenes and commands in, objects, events and pictures out.

mod blocking;
mod contacts;
mod determinism;
mod edges;
mod groups;
mod input;
mod lifetime;
mod moving;
mod overload;
mod reading_back;
mod stage;
