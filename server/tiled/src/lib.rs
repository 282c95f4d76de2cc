//! Turns a map of the Tiled editor into the sprites and objects of a scene.
//!
//! Both of Tiled's forms are read into one set of types: XML is first rewritten as the JSON that Tiled would save.
//!
//! | module | holds |
//! |---|---|
//! | `xml`, `document`, `properties` | the two forms of Tiled's files, and custom properties |
//! | `context` | what the steps of one import share: its files, its names, its memory and its warnings |
//! | `projection`, `outline` | where cells and objects lie in Tiled's picture, and the polygons of shapes |
//! | `tileset`, `cells` | sprites from tilesets, and cells from a layer's data |
//! | `placement`, `objects`, `layers` | the objects for Tiled's objects and layers |
//! | `import` | a whole map, and its place in a scene |
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch sockets, files or clocks.

mod cells;
mod context;
mod document;
mod import;
mod layers;
mod objects;
mod outline;
mod placement;
mod projection;
mod properties;
mod tileset;
mod xml;

pub use self::{
    context::Reader,
    document::is_tiled_file,
    import::{Included, include_maps},
};
