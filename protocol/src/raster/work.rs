//! The error of drawing a display list, and the count of work that bounds its time.

use crate::limits::MAX_DRAW_WORK;
use crate::pixmap::SizeError;

/// Why a display list cannot be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DrawError {
    /// The picture would be too large.
    #[error(transparent)]
    Size(#[from] SizeError),
    /// Drawing would take too much time or memory.
    #[error("the view is past the limit on the work of drawing a picture; show fewer or smaller things in it")]
    Work,
    /// The list's groups do not match their ends, or a tile does not decompress.
    #[error("the display list is malformed")]
    Malformed,
}

/// The work that drawing a frame may still take.
pub(crate) struct Work(u64);

impl Work {
    /// What flattening, transforming or testing one edge or glyph counts as, in pixels.
    pub(crate) const EDGE: u64 = 32;
    /// What a pixel counts as that is sampled from an image, or that an edge passes through.
    pub(crate) const SAMPLE: u64 = 8;
    /// What a pixel counts as that gets its colour from a gradient, or that is blurred.
    pub(crate) const SHADE: u64 = 16;

    pub(crate) fn new() -> Self {
        Self(MAX_DRAW_WORK)
    }

    #[inline]
    pub(crate) fn charge(&mut self, work: u64) -> Result<(), DrawError> {
        self.0 = self.0.checked_sub(work).ok_or(DrawError::Work)?;
        Ok(())
    }
}
