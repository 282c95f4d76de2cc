//! The third layer: what happens to a world. Each pass is a function over the parts of the world that it borrows.
//!
//! A tick runs [`scripts`], [`update`], [`layout`], [`blocking`], [`collision`], [`termination`] and [`trails`]. Between
//! ticks, [`input`] handles viewers' pointers and keys, and [`display`] lists what a view shows.

pub(crate) mod blocking;
pub(crate) mod collision;
pub(crate) mod display;
pub(crate) mod input;
pub(crate) mod layout;
mod path;
mod ray;
pub(crate) mod scripts;
pub(crate) mod termination;
pub(crate) mod trails;
pub(crate) mod update;
