//! Steps, the form of a frame in the `sprites` and `vector` codecs.
//!
//! Both ends keep the same list of items and predict their motion in the same way. A step carries only the edits that
//! prediction does not account for. Each codec supplies what an item is.

mod axis;
mod history;
mod read;
mod view;
mod write;

pub(super) use self::axis::{Axis, MotionUpdate};
pub(super) use self::history::StepHistory;
pub(super) use self::read::{ItemReader, StepReader};
pub(super) use self::view::{BackgroundRef, PreviousClip, SLOT_ORDER, ViewState};
pub(super) use self::write::{EditKind, ItemWriter, StepWriter, elapsed_ticks, reserve_sparingly};

/// The codec that a step belongs to. Their codes differ in a few places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Sprites,
    Vector,
}
