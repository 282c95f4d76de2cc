//! The decoder of the `sprites` codec, which applies a frame's steps to its state and builds a blit list.

use super::state::{ItemState, Style};
use crate::blit_list::{Background, Blend, Blit, BlitList};
use crate::codecs::steps::{BackgroundRef, Dialect, ItemReader, PreviousClip, StepReader, ViewState};
use crate::limits::{MAX_ITEMS, MAX_OVERDRAW};
use crate::pixmap::Pixmap;
use crate::slots::SlotStore;
use crate::wire::bits::BitReader;
use crate::wire::error::{DecodeError, ensure_at_most};

#[derive(Default)]
pub(crate) struct SpritesDecoder {
    steps: StepReader<ItemState>,
}

#[derive(Default)]
struct Reader {
    previous_clip: PreviousClip,
}

impl ItemReader for Reader {
    type State = ItemState;
    const DIALECT: Dialect = Dialect::Sprites;
    const MAX_ITEMS: u64 = MAX_ITEMS;

    fn start_step(&mut self) {
        *self = Self::default();
    }

    #[inline]
    fn predict(state: &mut ItemState, elapsed: u32) {
        state.axes = state.axes.map(|axis| axis.predicted(elapsed));
    }

    fn insert(
        &mut self,
        view: ViewState,
        _: &[(u64, ItemState)],
        bits: &mut BitReader,
    ) -> Result<ItemState, DecodeError> {
        ItemState::read(view, &mut self.previous_clip, bits)
    }

    fn update(
        &mut self,
        state: &mut ItemState,
        is_restyled: bool,
        elapsed: u32,
        _: &[(u64, ItemState)],
        bits: &mut BitReader,
    ) -> Result<(), DecodeError> {
        if is_restyled {
            state.style.read_change(&mut self.previous_clip, bits)?;
        }
        state.axes.iter_mut().try_for_each(|axis| axis.read_move(Self::DIALECT, elapsed, bits))
    }
}

impl SpritesDecoder {
    /// Applies a frame's body, and returns the blit list that draws the frame.
    pub(crate) fn decode(&mut self, tick: u64, body: &[u8], store: &SlotStore) -> Result<BlitList, DecodeError> {
        self.steps.apply(body, &mut Reader::default())?;
        let list = self.blit_list(tick, store)?;
        ensure_at_most(list.overdraw(), MAX_OVERDRAW, "the pixels drawn for a frame")?;
        Ok(list)
    }

    fn blit_list(&self, tick: u64, store: &SlotStore) -> Result<BlitList, DecodeError> {
        let (view, world_size) = self.steps.view.view_and_world()?;
        Pixmap::check_size(view.width(), view.height()).map_err(|_| DecodeError::Limit("a view's size"))?;
        let background = match self.steps.view.background {
            BackgroundRef::Color(color) => Background::Color(color),
            BackgroundRef::Slot(slot) => Background::Tiled(store.image(slot)?.clone()),
        };

        let (mut images, mut items) = (Vec::new(), Vec::with_capacity(self.steps.items.len()));
        let mut indices = vec![None; store.len()];
        for &(key, ItemState { style: Style { slot, opacity, fixed, clip }, axes: [x, y] }) in &self.steps.items {
            let stored = store.image(slot)?;
            let image = *indices[slot as usize].get_or_insert_with(|| {
                images.push(stored.clone());
                images.len() as u32 - 1
            });
            let (position, motion) = ([x.position, y.position], [x.motion, y.motion]);
            items.push(Blit { key, image, position, motion, clip, opacity, fixed, blend: Blend::Normal });
        }
        Ok(BlitList { tick, view, world_size, background, images, items })
    }
}
