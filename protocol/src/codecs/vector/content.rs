//! Writes the figure of an item, and chooses the base that a drawing differs from.

use std::hash::BuildHasher;
use std::mem::discriminant;

use foldhash::HashMap;

use super::figures::{write_drawing, write_mosaic};
use super::grids::write_grid;
use crate::codecs::steps::SLOT_ORDER;
use crate::display::{DisplayList, Drawing, Figure};
use crate::slots::SlotCache;
use crate::wire::bits::BitWriter;
use crate::wire::path::LENGTH_ORDER;

/// Writes the figures of a list's items, in the order of the items.
pub(super) struct ContentWriter<'a> {
    list: &'a DisplayList,
    slots: &'a SlotCache,
    /// How many items the fields below cover. They are filled only when a drawing has to be written.
    indexed: usize,
    /// The last item with each drawing, and the last with each kind of layers and paint.
    by_id: HashMap<u128, usize>,
    by_style: HashMap<u64, usize>,
}

impl<'a> ContentWriter<'a> {
    pub(super) fn new(list: &'a DisplayList, slots: &'a SlotCache) -> Self {
        Self { list, slots, indexed: 0, by_id: HashMap::default(), by_style: HashMap::default() }
    }

    /// Writes the figure of the item at `index`. `own` is the one that viewers have for that item.
    pub(super) fn write(&mut self, index: usize, own: Option<&Figure>, out: &mut BitWriter) {
        match self.list.figure(&self.list.items[index]) {
            Some(Figure::Image(image)) => {
                out.bits(0b0_u8, 1);
                out.unsigned(self.slots.slot_of(image.id()), SLOT_ORDER);
            }
            Some(Figure::Drawing(drawing)) => {
                out.bits(0b10_u8, 2);
                let (code, base) = self.base(index, drawing, own).unzip();
                out.unsigned(code.unwrap_or(0), 0);
                if base.is_none_or(|base| out.flag(base.id() != drawing.id())) {
                    write_drawing(drawing, base, self.slots, out);
                }
            }
            Some(Figure::Mosaic(mosaic)) => {
                out.bits(0b110_u8, 3);
                write_mosaic(mosaic, self.slots, out);
            }
            Some(Figure::Grid(grid)) => {
                // A grid starts as a mosaic of no size.
                out.bits(0b110_u8, 3);
                out.differences([0; 2], [0; 2], LENGTH_ORDER);
                write_grid(grid, if let Some(Figure::Grid(own)) = own { Some(own) } else { None }, self.slots, out);
            }
            None => out.bits(0b111_u8, 3),
        }
    }

    /// The drawing that `drawing` is likely to differ least from, and its code.
    fn base<'b>(&mut self, index: usize, drawing: &Drawing, own: Option<&'b Figure>) -> Option<(u32, &'b Drawing)>
    where
        'a: 'b,
    {
        let list = self.list;
        let drawing_at = |index: usize| match list.figure(&list.items[index]) {
            Some(Figure::Drawing(drawing)) => Some(&**drawing),
            _ => None,
        };
        for earlier in std::mem::replace(&mut self.indexed, index)..index {
            if let Some(drawing) = drawing_at(earlier) {
                self.by_id.insert(drawing.id(), earlier);
                self.by_style.insert(style_hash(drawing), earlier);
            }
        }
        let at = |earlier: Option<&usize>| {
            earlier.and_then(|&earlier| Some(((index - earlier) as u32 + 1, drawing_at(earlier)?)))
        };
        let own = if let Some(Figure::Drawing(own)) = own { Some((1, &**own)) } else { None };
        at(self.by_id.get(&drawing.id())).or(own).or_else(|| at(self.by_style.get(&style_hash(drawing))))
    }
}

/// A hash of a drawing's kinds of geometry and its strokes, which similar texts or shapes share.
fn style_hash(drawing: &Drawing) -> u64 {
    let hasher = foldhash::fast::FixedState::default();
    drawing.layers().iter().fold(0, |hash, layer| {
        hasher.hash_one((hash, discriminant(&layer.geometry), layer.stroke.map(|stroke| stroke.width)))
    })
}
