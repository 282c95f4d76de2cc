//! End-to-end tests: the real programs, over real sockets and files.

mod api;
mod browser;
mod built_in_scenes;
mod cli;
mod client;
mod cluster;
mod examples;
mod fuzz;
mod golden;
mod load;
mod lock_step;
mod looks;
mod pacing;
mod picture;
mod recording;
mod scripts;
mod service;
mod storage;
mod stream;
