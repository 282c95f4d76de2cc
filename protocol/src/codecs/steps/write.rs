//! Writes a step: the edits that turn one list of items into the next.

use std::ops::Range;

use super::Dialect;
use super::view::ViewState;
use crate::limits::MAX_ELAPSED;
use crate::matching::Run;
use crate::wire::bits::BitWriter;

/// Up to this many insertions and removals, shifting the states in place is quicker than moving each to a new list.
const MAX_SHIFTS: usize = 16;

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

    /// Turns states into those of the items from `index` on, while it is plain that viewers predict them correctly.
    /// Returns how many that were.
    fn advance_predicted(&self, states: &mut [Self::State], index: usize) -> usize;

    /// Turns the state of the item at `old_index` into that of the item at `index`. It gets the items at which
    /// [`Self::advance_predicted`] stops, and calls either [`StepWriter::keep`] or [`StepWriter::edit`].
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
    /// Writes the edits from the old states in `states` to a new list of `count` items, and leaves the new states there.
    pub(crate) fn between<W: ItemWriter>(
        states: &mut Vec<W::State>,
        runs: &[Run],
        count: usize,
        items: &mut W,
    ) -> Self {
        let mut step = Self { edits: Vec::with_capacity(32), bits: BitWriter::with_capacity(256), kept: 0 };
        let (mut inserted, mut removed, mut old, mut new) = (Vec::new(), Vec::new(), 0, 0);
        for run in runs.iter().copied().chain([Run { old: states.len(), new: count, length: 0 }]) {
            inserted.extend((new..run.new).map(|index| (index, items.insert(index, step.edit(EditKind::Insert)))));
            step.remove(old..run.old, &mut removed);
            (old, new) = (run.old + run.length, run.new + run.length);
            step.update(&mut states[run.old..old], run, items);
        }
        rearrange(states, &removed, inserted);
        step
    }

    /// Writes the edits of one run, whose states are `states`.
    #[inline]
    fn update<W: ItemWriter>(&mut self, states: &mut [W::State], run: Run, items: &mut W) {
        let mut done = 0;
        while done < states.len() {
            let predicted = items.advance_predicted(&mut states[done..], run.new + done);
            (self.kept, done) = (self.kept + predicted as u32, done + predicted);
            if let Some(state) = states.get_mut(done) {
                items.update(state, run.old + done, run.new + done, self);
                done += 1;
            }
        }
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
    fn remove(&mut self, items: Range<usize>, removed: &mut Vec<Range<usize>>) {
        if !items.is_empty() {
            self.edit(EditKind::Remove).unsigned(items.len() as u32 - 1, 0);
            removed.push(items);
        }
    }

    /// The whole step. Without an `old` view it resets the viewer's state first.
    pub(crate) fn finish(self, dialect: Dialect, old: Option<ViewState>, new: ViewState, elapsed: u32) -> Vec<u8> {
        let mut out = BitWriter::with_capacity(self.bits.len() / 8 + 2 * self.edits.len() + 32);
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

/// Makes room for more items, and an eighth to spare. A view's items hardly change in number, and there may be many views.
pub(crate) fn reserve_sparingly<T>(items: &mut Vec<T>, additional: usize) {
    if items.len() + additional > items.capacity() {
        items.reserve_exact(additional + (items.len() + additional) / 8);
    }
}

/// Takes the `removed` ranges out of `states`, and then puts each of `inserted` at its index. Both lists are in order.
fn rearrange<T>(states: &mut Vec<T>, removed: &[Range<usize>], inserted: Vec<(usize, T)>) {
    if removed.len() + inserted.len() <= MAX_SHIFTS {
        removed.iter().rev().for_each(|range| drop(states.drain(range.clone())));
        reserve_sparingly(states, inserted.len());
        return inserted.into_iter().for_each(|(index, state)| states.insert(index, state));
    }
    let length = states.len() + inserted.len() - removed.iter().map(Range::len).sum::<usize>();
    let (old, mut removed) = (std::mem::replace(states, Vec::with_capacity(length)), removed.iter().peekable());
    let mut kept = old.into_iter().enumerate().filter_map(|(index, state)| {
        removed.next_if(|range| range.end <= index);
        removed.peek().is_none_or(|range| index < range.start).then_some(state)
    });
    for (index, state) in inserted {
        states.extend(kept.by_ref().take(index - states.len()));
        states.push(state);
    }
    states.extend(kept);
}
