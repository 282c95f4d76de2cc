//! Reaches a spritecast server: parses its URL, connects with or without TLS, and calls its HTTP API.
//!
//! This crate is internal to `spritecast-client` and to the server's `backup` and `restore`, and not a stable interface.
//! Only [`Error`] is, as `spritecast_client::Error`.

mod api;
mod endpoint;
pub mod error;
mod limits;
mod socket;
mod tls;

pub use endpoint::{Endpoint, ServerUrl, escape};
pub use error::Error;
pub use socket::Socket;
