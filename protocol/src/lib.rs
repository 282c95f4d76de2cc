//! Pictures, the rasteriser, the compositor and the stream format of spritecast, shared by the server and the client.
//!
//! This crate is internal. Programs should use `spritecast-client`: only the items that it re-exports are a stable
//! interface. The crate only turns values into values, and may not touch sockets, files, clocks or the engine.
//!
//! The server passes each [`DisplayList`] to an [`Encoder`], and a viewer passes the resulting messages to a
//! [`Decoder`]. `docs/protocol.md` specifies the bytes. Each module uses only those listed before it:
//!
//! | module | holds |
//! |---|---|
//! | `limits`, `geometry`, `pixel`, `pixmap`, `compression`, `image` | the stream's limits, rectangles, and pixels |
//! | `zoom`, `framing` | what a viewer asks to see, and how large |
//! | `matching`, `blit_list` | which items continue from the previous list; images at whole pixels of a picture |
//! | `damage`, `compositor` | which tiles have changed, and the drawing of a blit list |
//! | `display` | the display list: what one view shows at one tick, at no particular resolution |
//! | `dock`, `layer` | items that are placed by the size of the picture; items that only one viewer has |
//! | `viewport` | a display list on a dense screen |
//! | `raster` | the rasteriser, from a display list to a blit list |
//! | `wire` | the fields and the messages of the stream |
//! | `slots` | the images and glyphs that a viewer keeps, and their transfer |
//! | `codecs` | the three encodings of a frame: `pixels`, `sprites` and `vector` |
//! | `stream` | the encoder and the decoder of a whole connection, with flow control |

mod banded;
mod blit_list;
mod codecs;
mod compositor;
mod compression;
mod damage;
pub mod display;
mod dock;
mod framing;
mod geometry;
mod image;
mod layer;
mod limits;
mod matching;
mod pixel;
mod pixmap;
mod raster;
mod slots;
mod stream;
#[cfg(test)]
mod tests;
mod viewport;
mod wire;
mod zoom;

pub use banded::BandedPicture;
pub use blit_list::MotionHint;
pub use display::{DisplayList, ViewList};
pub use dock::{DOCK_UNITS, dock_offset};
pub use framing::{Area, PictureTooLarge, picture_size};
pub use geometry::{Rect, ViewRect, ViewSpace, WorldRect, WorldSpace};
pub use image::{Image, ImageId, PackedImage};
pub use layer::{PrivateLayer, Splice};
pub use limits::{DEFAULT_VIEW, MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE, RASTER_CACHE_BYTES};
pub use pixel::{Pixel, mul};
pub use pixmap::{Pixmap, SizeError};
pub use raster::{DrawError, RasterCache, Rasterizer, render_plain};
pub use stream::decoder::{Decoder, Update};
pub use stream::encoder::{Cursor, Encoder};
pub use stream::layer::{LayerDecoder, LayerEncoder, LayerRefused};
pub use viewport::Viewport;
pub use wire::control::{Control, Navigation};
pub use wire::error::DecodeError;
pub use wire::hello::{Codec, Hello, Role, SESSION_TAKEN, UnknownCodec};
pub use wire::message::{MAX_MESSAGE_BYTES, MessageKind};
pub use wire::sound::{cues_message, sounds_message};
pub use wire::viewer::{
    MAX_TEXT_BYTES, MAX_VIEWER_MESSAGE_BYTES, Modifiers, Pointer, PointerAction, PointerDetails, ViewerMessage,
};
pub use zoom::{Camera, Fit, Scale, ScaleClass, ScaleError, Zoom};
