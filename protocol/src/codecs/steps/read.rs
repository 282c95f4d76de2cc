//! Reads the steps of a frame, and applies them to a list of items.

use super::Dialect;
use super::view::ViewState;
use crate::limits::{MAX_ELAPSED, MAX_STEPS};
use crate::wire::bits::BitReader;
use crate::wire::error::{DecodeError, ensure, ensure_at_most};

/// A codec's way of reading items.
pub(crate) trait ItemReader {
    /// What a viewer knows of an item.
    type State;
    const DIALECT: Dialect;
    const MAX_ITEMS: u64;

    /// Forgets what the edits of the last step had in common.
    fn start_step(&mut self);

    /// Moves an item on by so many ticks.
    fn predict(state: &mut Self::State, elapsed: u32);

    /// Reads a new item. `earlier` are the items of the new list so far.
    fn insert(
        &mut self,
        view: ViewState,
        earlier: &[(u64, Self::State)],
        bits: &mut BitReader,
    ) -> Result<Self::State, DecodeError>;

    /// Reads the edit of an old item, which also moves it on by `elapsed` ticks.
    fn update(
        &mut self,
        state: &mut Self::State,
        is_restyled: bool,
        elapsed: u32,
        earlier: &[(u64, Self::State)],
        bits: &mut BitReader,
    ) -> Result<(), DecodeError>;
}

/// A viewer's list of items.
pub(crate) struct StepReader<S> {
    pub(crate) view: ViewState,
    /// Each item with its key. Keys are never sent, so the decoder makes up its own.
    pub(crate) items: Vec<(u64, S)>,
    last_key: u64,
}

impl<S> Default for StepReader<S> {
    fn default() -> Self {
        Self { view: ViewState::default(), items: Vec::new(), last_key: 0 }
    }
}

/// The list that a step is editing.
struct Walk<'a, S> {
    /// The new items, and as long as none has been inserted or removed, the remaining old ones after them.
    items: &'a mut Vec<(u64, S)>,
    /// The number of new items.
    done: usize,
    /// The remaining old items, once they have been moved out of `items`.
    rest: Option<std::vec::IntoIter<(u64, S)>>,
}

impl<S> Walk<'_, S> {
    fn remaining(&self) -> usize {
        self.rest.as_ref().map_or(self.items.len() - self.done, ExactSizeIterator::len)
    }

    fn check(&self, count: usize) -> Result<(), DecodeError> {
        ensure(count <= self.remaining(), "it edits an item that is not there")
    }

    /// Takes the next old items into the new list. Returns the new items before them, and them.
    #[expect(clippy::type_complexity, reason = "a name for the pair would say no more")]
    fn take(&mut self, count: usize) -> Result<(&[(u64, S)], &mut [(u64, S)]), DecodeError> {
        self.check(count)?;
        if let Some(rest) = &mut self.rest {
            self.items.extend(rest.take(count));
        }
        let (earlier, later) = self.items.split_at_mut(self.done);
        self.done += count;
        Ok((earlier, &mut later[..count]))
    }

    /// Leaves only the new items in `items`, and returns the remaining old ones.
    fn split(&mut self) -> &mut std::vec::IntoIter<(u64, S)> {
        self.rest.get_or_insert_with(|| self.items.split_off(self.done).into_iter())
    }
}

impl<S> StepReader<S> {
    /// Applies all the steps of a frame's body.
    pub(crate) fn apply<R: ItemReader<State = S>>(&mut self, body: &[u8], reader: &mut R) -> Result<(), DecodeError> {
        let mut bits = BitReader::new(body);
        for count in 1.. {
            ensure_at_most(count, MAX_STEPS, "the steps of a frame")?;
            self.apply_step(&mut bits, reader)?;
            if bits.is_at_end() {
                break;
            }
        }
        Ok(())
    }

    fn apply_step<R: ItemReader<State = S>>(
        &mut self,
        bits: &mut BitReader,
        reader: &mut R,
    ) -> Result<(), DecodeError> {
        if bits.flag()? {
            self.view = ViewState::default();
            self.items.clear();
        }
        let elapsed = if R::DIALECT == Dialect::Sprites || bits.flag()? { bits.unsigned(0)? } else { 1 };
        ensure_at_most(elapsed.into(), MAX_ELAPSED, "the ticks of a step")?;
        self.view.read_change(bits)?;
        let count = bits.unsigned(0)?;
        let order = if count > 0 { bits.bits(4)? } else { 0 };

        reader.start_step();
        let mut walk = Walk { items: &mut self.items, done: 0, rest: None };
        let keep = |walk: &mut Walk<S>, count| {
            walk.take(count).map(|(_, kept)| kept.iter_mut().for_each(|(_, state)| R::predict(state, elapsed)))
        };
        for _ in 0..count {
            keep(&mut walk, bits.unsigned(order)? as usize)?;
            let is_move = !bits.flag()?;
            if is_move || !bits.flag()? {
                let (earlier, taken) = walk.take(1)?;
                reader.update(&mut taken[0].1, !is_move, elapsed, earlier, bits)?;
            } else if !bits.flag()? {
                walk.split();
                ensure_at_most(walk.done as u64, R::MAX_ITEMS, "items")?;
                self.last_key += 1;
                let state = reader.insert(self.view, walk.items, bits)?;
                walk.items.push((self.last_key, state));
                walk.done += 1;
            } else {
                let last = bits.unsigned(0)? as usize;
                walk.check(last.saturating_add(1))?;
                walk.split().nth(last);
            }
        }
        let remaining = walk.remaining();
        ensure_at_most((walk.done + remaining) as u64, R::MAX_ITEMS, "items")?;
        keep(&mut walk, remaining)?;
        bits.skip_padding()
    }
}
