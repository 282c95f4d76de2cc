//! A channel's share of the server's memory.

use spritecast_engine::limits::DEFAULT_VIEW;
use spritecast_protocol::{Codec, DisplayList, Encoder, Item};

use super::Framing;
use spritecast_runtime::{
    limits::SMALL_MEMORY,
    memory::{Category, MemoryBudget, OutOfMemory, Priority, Reservation},
};

/// The `pixels` codec keeps the picture, and a frame may be as large, before and after it is compressed.
const PIXEL_BYTES: usize = 12;
/// An item is in the list that was sent, in the one that waits, and in the one that is being made.
const ITEM_BYTES: usize = 3 * size_of::<Item>();

pub(super) struct Footprint {
    reservation: Reservation,
    codec: Codec,
    /// What the picture accounts for.
    picture: usize,
}

impl Footprint {
    pub fn new(budget: &MemoryBudget, codec: Codec, framing: &Framing) -> Result<Self, OutOfMemory> {
        let mut footprint = Self { reservation: budget.reservation(Category::Views), codec, picture: 0 };
        footprint.picture = footprint.picture_of(framing.view(DEFAULT_VIEW).rect.area());
        footprint.reservation.resize(Priority::Growth, SMALL_MEMORY + footprint.picture)?;
        Ok(footprint)
    }

    fn picture_of(&self, area: u64) -> usize {
        if self.codec == Codec::Pixels { PIXEL_BYTES * area as usize } else { 0 }
    }

    /// Asks for what encoding this list takes. A channel that is refused has to end.
    pub fn fit(&mut self, list: &DisplayList, encoder: &Encoder) -> Result<(), OutOfMemory> {
        let picture = self.picture_of(list.view.area());
        let needed = encoder.memory().max(picture) + ITEM_BYTES * list.items.len();
        let need = if picture > self.picture { Priority::Growth } else { Priority::Essential };
        // With some slack, a view that is much as it was does not have to ask again, and so outlasts a shortage.
        let wanted = SMALL_MEMORY + needed + (needed - picture) / 4;
        if picture != self.picture || needed > self.reservation.bytes() || wanted < self.reservation.bytes() / 2 {
            self.reservation.resize(need, wanted)?;
        }
        self.picture = picture;
        Ok(())
    }
}
