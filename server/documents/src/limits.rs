//! The limits of documents.

use spritecast_engine::Tuning;

/// The most JSON values in one object of a request, or in a request that is no list. No real use comes near it.
pub(crate) const JSON_VALUES: usize = 500_000;

/// What a server's flags allow a scene file.
#[derive(Clone, Copy, Debug)]
pub struct SceneLimits {
    /// The largest scene, and the largest file that one names.
    pub file_bytes: usize,
    /// How its world is run, and how many objects that may hold.
    pub tuning: Tuning,
}
