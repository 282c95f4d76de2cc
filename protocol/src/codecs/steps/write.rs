//! Writes a step: the edits that turn one list of items into the next.

use super::Dialect;
use super::view::ViewState;
use crate::limits::MAX_ELAPSED;
use crate::wire::bits::BitWriter;

/// A change to the list of items that prediction does not account for.
#[derive(Clone, Copy)]
pub(crate) enum EditKind {
    /// The next old item is not where it was predicted.
    Move,
    /// The next old item has changed in some other way too.
    Restyle,
    Insert,
    Remove,
}

/// A codec's way of writing the items of one new list.
pub(crate) trait ItemWriter {
    /// What a viewer knows of an item.
    type State;

    /// Writes the item at `index` as a new one, and returns it as viewers will have it.
    fn insert(&mut self, index: usize, out: &mut BitWriter) -> Self::State;

    /// Turns the state of the item at `old_index` into that of the item at `index`. Calls either [`StepWriter::keep`]
    /// or [`StepWriter::edit`].
    fn update(&mut self, state: &mut Self::State, old_index: usize, index: usize, step: &mut StepWriter);
}

/// The edits of one step.
#[derive(Default)]
pub(crate) struct StepWriter {
    /// For each edit, the items that are kept before it, and its first bit in `bits`. The code for the former depends on
    /// all of them, so they are put in last.
    edits: Vec<(u32, usize)>,
    bits: BitWriter,
    kept: u32,
}

/// The ticks that the step between two lists predicts over.
pub(crate) fn elapsed_ticks(old: u64, new: u64) -> u32 {
    new.checked_sub(old).filter(|&ticks| ticks <= MAX_ELAPSED).unwrap_or(0) as u32
}

impl StepWriter {
    /// Writes the edits from the old states in `states` to the new list, and leaves the new states there. `old_indices`
    /// comes from [`crate::matching::match_items`].
    pub(crate) fn between<W: ItemWriter>(
        states: &mut Vec<W::State>,
        old_indices: &[Option<u32>],
        items: &mut W,
    ) -> Self {
        let mut step = Self::default();
        // Where no item comes or goes, as in most frames, the states stay where they are.
        let same = old_indices.iter().zip(0..).take_while(|&(&old_index, index)| old_index == Some(index)).count();
        for (index, state) in states[..same].iter_mut().enumerate() {
            items.update(state, index, index, &mut step);
        }
        let (mut old, mut next_old) = (states.split_off(same).into_iter(), same);
        for (index, old_index) in old_indices.iter().enumerate().skip(same) {
            let Some(old_index) = old_index.map(|old_index| old_index as usize) else {
                states.push(items.insert(index, step.edit(EditKind::Insert)));
                continue;
            };
            step.remove(old_index - next_old);
            let mut state = old.nth(old_index - next_old).expect("each old item is matched once, in order");
            items.update(&mut state, old_index, index, &mut step);
            states.push(state);
            next_old = old_index + 1;
        }
        step.remove(old.len());
        step
    }

    /// Passes over an item that viewers predict correctly.
    #[inline]
    pub(crate) fn keep(&mut self) {
        self.kept += 1;
    }

    /// Starts an edit, whose fields the caller writes.
    pub(crate) fn edit(&mut self, kind: EditKind) -> &mut BitWriter {
        self.edits.push((std::mem::take(&mut self.kept), self.bits.len()));
        let (code, length) = match kind {
            EditKind::Move => (0b0_u8, 1),
            EditKind::Restyle => (0b10, 2),
            EditKind::Insert => (0b110, 3),
            EditKind::Remove => (0b111, 3),
        };
        self.bits.bits(code, length);
        &mut self.bits
    }

    #[inline]
    fn remove(&mut self, count: usize) {
        if count > 0 {
            self.edit(EditKind::Remove).unsigned(count as u32 - 1, 0);
        }
    }

    /// The whole step. Without an `old` view it resets the viewer's state first.
    pub(crate) fn finish(self, dialect: Dialect, old: Option<ViewState>, new: ViewState, elapsed: u32) -> Vec<u8> {
        let mut out = BitWriter::default();
        out.flag(old.is_none());
        if dialect == Dialect::Sprites || out.flag(elapsed != 1) {
            out.unsigned(elapsed, 0);
        }
        new.write_change(old.unwrap_or_default(), &mut out);
        out.unsigned(self.edits.len() as u32, 0);
        let order = self.best_order();
        if !self.edits.is_empty() {
            out.bits(order, 4);
        }
        let ends = self.edits.iter().skip(1).map(|&(_, start)| start).chain([self.bits.len()]);
        let bytes = self.bits.finish();
        for (&(kept, start), end) in self.edits.iter().zip(ends) {
            out.unsigned(kept, order);
            out.copy(&bytes, start..end);
        }
        out.finish()
    }

    /// The order of Exp-Golomb code that suits the gaps between the edits: the mean of the gaps' logarithms.
    fn best_order(&self) -> u32 {
        let total: usize = self.edits.iter().map(|(kept, _)| (kept + 1).ilog2() as usize).sum();
        ((total + self.edits.len() / 2) / self.edits.len().max(1)).min(15) as u32
    }
}
