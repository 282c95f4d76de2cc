//! The values that scenes and requests are made of, such as names, numbers and colours, and the error that rejects
//! bad ones. A value is validated when it is parsed, so code that receives one does not check it again.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch objects, worlds,
//! sockets, files or clocks.

mod bytes;
mod collect;
mod color;
mod error;
pub mod json;
pub mod limits;
mod list;
mod name;
mod number;
mod parse;
pub mod rounding;
mod serde_support;
pub mod tagged;

pub use bytes::Base64;
pub use collect::CollectByInsertion;
pub use color::Color;
pub use error::{Error, ErrorKind, closest};
pub use list::{List, Points};
pub use name::Name;
pub use number::{Coord, Fraction, Length, Pair, Positive, Seconds, Whole, ZoomBound};
pub use parse::parse;
pub use serde_support::{Flag, is_default};
