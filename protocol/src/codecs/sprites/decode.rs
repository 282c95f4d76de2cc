//! The decoder of the `sprites` codec, which applies a frame's steps to its state and builds a display list.

use super::state::{BackgroundRef, ItemState, PreviousClip, Style, ViewState};
use crate::display_list::{Background, DisplayList, Item};
use crate::geometry::WorldRect;
use crate::image_slots::ImageStore;
use crate::limits::{MAX_ELAPSED, MAX_ITEMS, MAX_OVERDRAW, MAX_STEPS};
use crate::pixmap::Pixmap;
use crate::wire::bits::BitReader;
use crate::wire::error::{DecodeError, ensure, ensure_at_most};

/// An item and its key in the display lists. Keys are never sent, so the decoder makes up its own.
type KeyedItem = (u64, ItemState);

#[derive(Default)]
pub(crate) struct SpritesDecoder {
    view_state: ViewState,
    items: Vec<KeyedItem>,
    /// The previous list of items, whose allocation the next step reuses.
    spare: Vec<KeyedItem>,
    last_key: u64,
}

impl SpritesDecoder {
    /// Applies a frame's body, and returns the display list that draws the frame.
    pub(crate) fn decode(&mut self, tick: u64, body: &[u8], store: &ImageStore) -> Result<DisplayList, DecodeError> {
        let mut bits = BitReader::new(body);
        for count in 1.. {
            ensure_at_most(count, MAX_STEPS, "the steps of a frame")?;
            self.apply_step(&mut bits)?;
            if bits.is_at_end() {
                break;
            }
        }
        let list = self.display_list(tick, store)?;
        ensure_at_most(list.overdraw(), MAX_OVERDRAW, "the pixels drawn for a frame")?;
        Ok(list)
    }

    fn apply_step(&mut self, bits: &mut BitReader) -> Result<(), DecodeError> {
        if bits.flag()? {
            self.view_state = ViewState::default();
            self.items.clear();
        }
        let elapsed = bits.unsigned(0)?;
        ensure_at_most(elapsed.into(), MAX_ELAPSED, "the ticks of a step")?;
        self.view_state.read_change(bits)?;
        let count = bits.unsigned(0)?;
        let order = if count > 0 { bits.bits(4)? } else { 0 };

        let mut new = std::mem::take(&mut self.spare);
        new.clear();
        let mut old = self.items.as_slice();
        let mut previous_clip = PreviousClip::default();
        let keep = |&(key, item): &KeyedItem| (key, item.predicted(elapsed));
        for _ in 0..count {
            new.extend(take(&mut old, bits.unsigned(order)? as usize)?.iter().map(keep));
            let is_move = !bits.flag()?;
            if is_move || !bits.flag()? {
                let (key, ItemState { mut style, axes: [x, y] }) = take(&mut old, 1)?[0];
                if !is_move {
                    style.read_change(&mut previous_clip, bits)?;
                }
                new.push((key, ItemState { style, axes: [x.read_move(elapsed, bits)?, y.read_move(elapsed, bits)?] }));
            } else if !bits.flag()? {
                ensure_at_most(new.len() as u64, MAX_ITEMS, "items")?;
                self.last_key += 1;
                new.push((self.last_key, ItemState::read(self.view_state, &mut previous_clip, bits)?));
            } else {
                take(&mut old, (bits.unsigned(0)? as usize).saturating_add(1))?;
            }
        }
        ensure_at_most((new.len() + old.len()) as u64, MAX_ITEMS, "items")?;
        new.extend(old.iter().map(keep));
        self.spare = std::mem::replace(&mut self.items, new);
        bits.skip_padding()
    }

    fn display_list(&self, tick: u64, store: &ImageStore) -> Result<DisplayList, DecodeError> {
        let ViewState { origin: [x, y], sizes: [width, height, world_size @ ..], background } = self.view_state;
        Pixmap::check_size(width, height).map_err(|_| DecodeError::Limit("a view's size"))?;
        let view = WorldRect::new(x, y, width, height);
        ensure((view.width(), view.height()) == (width, height), "the view is out of range")?;
        let background = match background {
            BackgroundRef::Color(color) => Background::Color(color),
            BackgroundRef::Slot(slot) => Background::Tiled(store.get(slot)?.clone()),
        };

        let (mut images, mut items) = (Vec::new(), Vec::with_capacity(self.items.len()));
        let mut indices = vec![None; store.len()];
        for &(key, ItemState { style: Style { slot, opacity, fixed, clip }, axes: [x, y] }) in &self.items {
            let stored = store.get(slot)?;
            let image = *indices[slot as usize].get_or_insert_with(|| {
                images.push(stored.clone());
                images.len() as u32 - 1
            });
            let (position, motion) = ([x.position, y.position], [x.motion, y.motion]);
            items.push(Item { key, image, position, motion, clip, opacity, fixed });
        }
        Ok(DisplayList { tick, view, world_size, background, images, items })
    }
}

/// Removes the next `count` items from the front of `old`, and returns them.
fn take<'a>(old: &mut &'a [KeyedItem], count: usize) -> Result<&'a [KeyedItem], DecodeError> {
    old.split_off(..count).ok_or(DecodeError::Malformed("it edits an item that is not there"))
}
