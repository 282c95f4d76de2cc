//! The steps of recent frames, for viewers that are catching up.

use std::collections::VecDeque;

use crate::limits::MAX_STEPS;

/// About what a moving item costs in a keyframe. Old steps are kept only while they are smaller than a keyframe.
const KEYFRAME_ITEM_BYTES: usize = 12;
/// About what the rest of a keyframe costs.
const KEYFRAME_HEADER_BYTES: usize = 64;

/// Newest last.
#[derive(Default)]
pub(crate) struct StepHistory(VecDeque<Vec<u8>>);

impl StepHistory {
    pub(crate) fn memory(&self) -> usize {
        self.0.iter().map(Vec::capacity).sum()
    }

    /// Adds the newest step of a list of so many items, and drops the old ones that are no longer worth sending.
    pub(crate) fn push(&mut self, step: Vec<u8>, items: usize) {
        self.0.push_back(step);
        let mut bytes: usize = self.0.iter().map(Vec::len).sum();
        while self.0.len() > 1
            && (bytes > KEYFRAME_HEADER_BYTES + items * KEYFRAME_ITEM_BYTES || self.0.len() as u64 > MAX_STEPS)
        {
            bytes -= self.0.pop_front().map_or(0, |step| step.len());
        }
    }

    /// The body of the current frame for a viewer that is `behind` frames behind, or `None` if a keyframe is cheaper.
    pub(crate) fn body(&self, behind: u64) -> Option<Vec<u8>> {
        let first = self.0.len().checked_sub(usize::try_from(behind).ok()?)?;
        Some(self.0.range(first..).flatten().copied().collect())
    }
}
