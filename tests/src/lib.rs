//! The harness of the end-to-end tests and benchmarks: real processes, reached over real sockets.

mod desktop;
mod http;
pub mod load;
mod nats;
mod picture;
mod process;
mod server;
mod viewer;
mod wait;
mod wire;

pub use desktop::{Desktop, Window};
pub use http::{Http, Reply};
pub use nats::Nats;
pub use picture::{encode_png, solid_png};
pub use process::{Finished, Process, client_command, run, server_command};
pub use server::Server;
pub use viewer::{CODECS, Viewer, difference};
pub use wait::{PATIENCE, wait_for, wait_until};
pub use wire::Wire;
