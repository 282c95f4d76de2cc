//! End-to-end tests: the real programs, over real sockets and files.

mod api;
mod browser;
mod cli;
mod examples;
mod pacing;
mod scripts;
