//! End-to-end tests: the real programs, over real sockets and files.

mod browser;
mod examples;
