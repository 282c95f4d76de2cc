//! Applies steps to the viewer's stage.

use super::stage::{Backdrop, Edges, Scenery, Sprite, Style};
use crate::images::Store;
use crate::limits::{MAX_ELAPSED, MAX_ITEMS, MAX_OVERDRAW, MAX_STEPS};
use crate::wire::bits::BitReader;
use crate::wire::{ensure, within};
use crate::{Background, DecodeError, DisplayList, Item, Pixmap, WorldRect};

/// A sprite with the key that it has in the display lists. Keys are the decoder's own, and are never sent.
type Keyed = (u64, Sprite);

#[derive(Default)]
pub(crate) struct SpritesDecoder {
    scenery: Scenery,
    sprites: Vec<Keyed>,
    /// The list before, whose memory the next step uses again.
    spare: Vec<Keyed>,
    last_key: u64,
}

impl SpritesDecoder {
    /// Takes a frame's body, and gives the list that draws it.
    pub(crate) fn decode(&mut self, tick: u64, body: &[u8], store: &Store) -> Result<DisplayList, DecodeError> {
        let mut bits = BitReader::new(body);
        for count in 1.. {
            within(count, MAX_STEPS, "the steps of a frame")?;
            self.step(&mut bits)?;
            if bits.is_at_end() {
                break;
            }
        }
        let list = self.display_list(tick, store)?;
        within(list.overdraw(), MAX_OVERDRAW, "the pixels drawn for a frame")?;
        Ok(list)
    }

    fn step(&mut self, bits: &mut BitReader) -> Result<(), DecodeError> {
        if bits.flag()? {
            self.scenery = Scenery::default();
            self.sprites.clear();
        }
        let elapsed = bits.unsigned(0)?;
        within(elapsed.into(), MAX_ELAPSED, "the ticks of a step")?;
        self.scenery.read_change(bits)?;
        let count = bits.unsigned(0)?;
        let order = if count > 0 { bits.bits(4)? } else { 0 };

        let mut new = std::mem::take(&mut self.spare);
        new.clear();
        let mut old = self.sprites.as_slice();
        let mut edges = Edges::default();
        let keep = |&(key, sprite): &Keyed| (key, sprite.predicted(elapsed));
        for _ in 0..count {
            new.extend(take(&mut old, bits.unsigned(order)? as usize)?.iter().map(keep));
            let is_move = !bits.flag()?;
            if is_move || !bits.flag()? {
                let (key, Sprite { mut style, axes: [x, y] }) = take(&mut old, 1)?[0];
                if !is_move {
                    style.read_change(&mut edges, bits)?;
                }
                new.push((key, Sprite { style, axes: [x.read_move(elapsed, bits)?, y.read_move(elapsed, bits)?] }));
            } else if !bits.flag()? {
                within(new.len() as u64, MAX_ITEMS, "items")?;
                self.last_key += 1;
                new.push((self.last_key, Sprite::read(self.scenery, &mut edges, bits)?));
            } else {
                take(&mut old, (bits.unsigned(0)? as usize).saturating_add(1))?;
            }
        }
        within((new.len() + old.len()) as u64, MAX_ITEMS, "items")?;
        new.extend(old.iter().map(keep));
        self.spare = std::mem::replace(&mut self.sprites, new);
        bits.skip_padding()
    }

    fn display_list(&self, tick: u64, store: &Store) -> Result<DisplayList, DecodeError> {
        let Scenery { origin: [x, y], sizes: [width, height, world_size @ ..], backdrop } = self.scenery;
        Pixmap::check(width, height).map_err(|_| DecodeError::Limit("a view's size"))?;
        let view = WorldRect::new(x, y, width, height);
        ensure((view.width(), view.height()) == (width, height), "the view is out of range")?;
        let background = match backdrop {
            Backdrop::Color(color) => Background::Color(color),
            Backdrop::Slot(slot) => Background::Tiled(store.get(slot)?.clone()),
        };

        let (mut images, mut items) = (Vec::new(), Vec::with_capacity(self.sprites.len()));
        let mut indices = vec![None; store.len()];
        for &(key, Sprite { style: Style { slot, opacity, fixed, clip }, axes: [x, y] }) in &self.sprites {
            let stored = store.get(slot)?;
            let image = *indices[slot as usize].get_or_insert_with(|| {
                images.push(stored.clone());
                images.len() as u32 - 1
            });
            let (position, stride) = ([x.position, y.position], [x.stride, y.stride]);
            items.push(Item { key, image, position, stride, clip, opacity, fixed });
        }
        Ok(DisplayList { tick, view, world_size, background, images, items })
    }
}

fn take<'a>(old: &mut &'a [Keyed], count: usize) -> Result<&'a [Keyed], DecodeError> {
    old.split_off(..count).ok_or(DecodeError::Malformed("it edits an item that is not there"))
}
