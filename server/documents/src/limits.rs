//! The limits of documents.

use spritecast_engine::Tuning;

/// What a server's flags allow a scene file.
#[derive(Clone, Copy, Debug)]
pub struct SceneLimits {
    /// The largest scene, and the largest file that one names.
    pub file_bytes: usize,
    /// How its world is run, and how many objects that may hold.
    pub tuning: Tuning,
}
