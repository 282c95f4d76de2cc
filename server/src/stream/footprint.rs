//! A channel's share of the server's memory.

use spritecast_engine::limits::DEFAULT_VIEW;
use spritecast_protocol::{Codec, DisplayList, Encoder, Item};

use super::Framing;
use crate::{
    limits::SMALL_MEMORY,
    memory::{Full, Lease, Need, Use},
};

/// The `pixels` codec keeps the picture, and a frame may be as large, before and after it is compressed.
const PIXEL_BYTES: usize = 12;
/// An item is in the list that was sent, in the one that waits, and in the one that is being made.
const ITEM_BYTES: usize = 3 * size_of::<Item>();

pub(super) struct Footprint {
    lease: Lease,
    codec: Codec,
    /// What the picture accounts for.
    picture: usize,
}

impl Footprint {
    pub fn new(codec: Codec, framing: &Framing) -> Result<Self, Full> {
        let mut footprint = Self { lease: Lease::new(Use::Views), codec, picture: 0 };
        footprint.picture = footprint.picture_of(framing.view(DEFAULT_VIEW).rect.area());
        footprint.lease.resize(Need::Growth, SMALL_MEMORY + footprint.picture)?;
        Ok(footprint)
    }

    fn picture_of(&self, area: u64) -> usize {
        if self.codec == Codec::Pixels { PIXEL_BYTES * area as usize } else { 0 }
    }

    /// Asks for what encoding this list takes. A channel that is refused has to end.
    pub fn fit(&mut self, list: &DisplayList, encoder: &Encoder) -> Result<(), Full> {
        let picture = self.picture_of(list.view.area());
        let needed = encoder.memory().max(picture) + ITEM_BYTES * list.items.len();
        let need = if picture > self.picture { Need::Growth } else { Need::Upkeep };
        // With some slack, a view that is much as it was does not have to ask again, and so outlasts a shortage.
        let wanted = SMALL_MEMORY + needed + (needed - picture) / 4;
        if picture != self.picture || needed > self.lease.bytes() || wanted < self.lease.bytes() / 2 {
            self.lease.resize(need, wanted)?;
        }
        self.picture = picture;
        Ok(())
    }
}
