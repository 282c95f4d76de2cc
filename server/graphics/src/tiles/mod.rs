//! Tile maps: grids of cells, each of which shows a frame of a sprite and may block.
//!
//! | module | holds |
//! |---|---|
//! | `cell`, `cells`, `packed` | the cells, in memory and as bytes |
//! | `spec`, `look` | a map as it is written, and as an object holds it |
//! | `geometry`, `tile`, `tileset` | where cells lie, and what each kind of cell shows and blocks |
//! | `map`, `solids`, `cell_cache` | a map's figure for a view, and its answers to collision |

pub(crate) mod cell;
pub(crate) mod cell_cache;
pub(crate) mod cells;
mod geometry;
pub(crate) mod look;
pub(crate) mod map;
pub(crate) mod packed;
pub(crate) mod solids;
mod spec;
mod tile;
pub(crate) mod tileset;
