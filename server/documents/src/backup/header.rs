//! The first line of a backup.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spritecast_engine::{StreamViewers, spec::Name};

/// Rises when an older release would misread a backup.
pub(super) const FORMAT: u32 = 1;

/// Says which lines follow: the sprites in order of name, then the fonts, and last the scene without either.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: u32,
    pub hash: String,
    /// The number of the last event.
    pub seq: u64,
    pub viewers: StreamViewers,
    pub sprites: BTreeSet<Name>,
    pub fonts: BTreeSet<Name>,
}
