//! The harness of the end-to-end tests and benchmarks: real processes, reached over real sockets.
//!
//! This crate is internal, and not a stable interface. It may not use the private items of the other crates.
//!
//! The tests run the programs of this checkout. To run them against others, such as an earlier release, set `E2E_SERVER`
//! or `E2E_CLIENT` to a program's absolute path:
//!
//! ```sh
//! E2E_SERVER=/usr/bin/spritecast-server cargo test -p spritecast-tests --test e2e golden::
//! ```

mod commands;
mod desktop;
mod http;
pub mod load;
mod nats;
mod picture;
mod process;
mod server;
mod session;
mod sound;
mod viewer;
mod wait;
mod websocket;

pub use commands::RandomCommands;
pub use desktop::{Desktop, Window};
pub use http::{Http, Reply, UnreadReply};
pub use nats::Nats;
pub use picture::{encode_png, noise_png, solid_png};
pub use process::{Process, ProcessOutput, client_command, program_command, run, server_command};
pub use server::Server;
pub use session::SessionSocket;
pub use sound::{Listener, sample_sound};
pub use viewer::{CODECS, Viewer, difference};
pub use wait::{TIMEOUT, wait_for, wait_until};
pub use websocket::RawSocket;
