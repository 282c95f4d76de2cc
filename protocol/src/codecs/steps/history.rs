//! The steps of recent frames, for viewers that are catching up.

use std::collections::VecDeque;

use crate::limits::MAX_STEPS;

/// About what a moving item costs in a keyframe. Old steps are kept only while they are smaller than a keyframe.
const KEYFRAME_ITEM_BYTES: usize = 12;
/// About what the rest of a keyframe costs.
const KEYFRAME_HEADER_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct StepHistory {
    /// The steps one after another, newest last.
    bytes: VecDeque<u8>,
    lengths: VecDeque<usize>,
}

impl StepHistory {
    pub(crate) fn memory(&self) -> usize {
        self.bytes.capacity() + self.lengths.capacity() * size_of::<usize>()
    }

    /// Adds the newest step of a list of so many items, and drops the old ones that are no longer worth sending.
    pub(crate) fn push(&mut self, step: Vec<u8>, items: usize) {
        self.bytes.extend(&step);
        self.lengths.push_back(step.len());
        while self.lengths.len() > 1
            && (self.bytes.len() > KEYFRAME_HEADER_BYTES + items * KEYFRAME_ITEM_BYTES
                || self.lengths.len() as u64 > MAX_STEPS)
        {
            self.bytes.drain(..self.lengths.pop_front().unwrap_or(0));
        }
        if self.bytes.capacity() > 4 * self.bytes.len() + KEYFRAME_HEADER_BYTES {
            self.bytes.shrink_to(2 * self.bytes.len());
        }
    }

    /// The body of the current frame for a viewer that is `behind` frames behind, or `None` if a keyframe is cheaper.
    pub(crate) fn body(&self, behind: u64) -> Option<Vec<u8>> {
        let first = self.lengths.len().checked_sub(usize::try_from(behind).ok()?)?;
        let length: usize = self.lengths.range(first..).sum();
        Some(self.bytes.range(self.bytes.len() - length..).copied().collect())
    }
}
