//! The store's mutation API: every method that changes a [`Store`](super::Store).
//!
//! An object's fields are written in one of three ways, each of which leaves what `derive.rs` computes correct:
//!
//! | way | for | files |
//! |---|---|---|
//! | validated: edit a [`Draft`], then commit it alone or in a [`Transaction`] | requests, scenes, drags, scripts | `draft.rs`, `transaction.rs` |
//! | typed setters, for values that need no validation | scripts' frequent writes | `setters.rs` |
//! | an [`ObjectMut`], or a loop over the columns | the passes of a tick | `tick.rs`, `object_mut.rs`, `layout.rs` |

mod animation;
mod assets;
mod derive;
mod draft;
mod layout;
mod load;
mod object_mut;
mod screens;
mod setters;
mod settings;
mod sounds;
mod tick;
mod trails;
mod transaction;

pub(crate) use self::{
    draft::{DataWrite, Draft},
    object_mut::{ObjectMut, SavedMotion},
    transaction::{OpError, Transaction},
};
