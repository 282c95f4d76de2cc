//! Watch a spritecast world from Rust: connect, get its pictures, send input.
//!
//! ```no_run
//! use spritecast_client::{Client, Options, Update};
//!
//! # async fn watch() -> Result<(), spritecast_client::Error> {
//! let mut client = Client::connect(&Options::new("localhost:7878")?.world("main")).await?;
//! while client.tick() < 600 {
//!     if let (Update::Frame, Some(picture)) = (client.next().await?, client.picture()) {
//!         println!("tick {}: the corner is {:?}", client.tick(), picture.pixels()[0]);
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The library runs on tokio. The default feature `desktop` builds the `spritecast-client` program; the library works
//! without that feature.

mod ack_delay;
mod client;
mod codec;
#[cfg(feature = "desktop")]
mod desktop;
mod limits;
mod options;
mod receiver;
mod transport;

pub use client::{Client, Stats};
pub use codec::Codec;
#[cfg(feature = "desktop")]
#[doc(hidden)]
pub use desktop::main;
pub use options::Options;
pub use receiver::Update;
#[doc(inline)]
pub use spritecast_connection::Error;
pub use spritecast_protocol::{DecodeError, Pixel, Pixmap, Pointer, PointerAction, Role, ViewRect, WorldRect};
