//! Reserves the memory that a channel needs for encoding, from the server's budget.

use std::sync::{Arc, Weak};

use spritecast_engine::limits::DEFAULT_VIEW;
use spritecast_protocol::{Area, Camera, Codec, Encoder, ViewList};
use spritecast_runtime::{
    ViewRequest,
    limits::SMALL_MEMORY,
    memory::{Category, MemoryBudget, OutOfMemory, Priority, Reservation},
};

/// The bytes for each pixel in the `pixels` codec: four each for the picture, for a whole frame before compression, and
/// for that frame after it.
const PIXEL_BYTES: usize = 12;
/// The display lists that a channel holds: the one sent, the one waiting, and the one being built.
const LISTS: usize = 3;

pub(super) struct ChannelMemory {
    reservation: Arc<Reservation>,
    codec: Codec,
    /// The part of the reservation that depends on the view's area.
    picture_bytes: usize,
}

impl ChannelMemory {
    pub fn new(budget: &MemoryBudget, codec: Codec, view_request: &ViewRequest) -> Result<Self, OutOfMemory> {
        let mut memory = Self { reservation: Arc::new(budget.reservation(Category::Views)), codec, picture_bytes: 0 };
        let view = view_request.area.resolve(DEFAULT_VIEW);
        // The world's size is not known yet, so an enlarged default view may well be smaller than this.
        let area = view_request.scale.camera(view).zoomed(view).area();
        let is_known = matches!(view_request.area, Area::Rect(_));
        memory.picture_bytes = memory.picture_bytes_for(if is_known { area } else { area.min(view.area()) });
        memory.reservation.resize(Priority::Growth, SMALL_MEMORY + memory.picture_bytes)?;
        Ok(memory)
    }

    /// For finding the channels that hold the most.
    pub fn reservation(&self) -> Weak<Reservation> {
        Arc::downgrade(&self.reservation)
    }

    fn picture_bytes_for(&self, area: u64) -> usize {
        if self.codec == Codec::Pixels { PIXEL_BYTES * area as usize } else { 0 }
    }

    /// Resizes the reservation to what encoding this list takes, and `layer_bytes` for the viewers' private layers. If
    /// that fails, the channel has to close.
    pub fn reserve_for(
        &mut self,
        list: &ViewList,
        camera: Camera,
        encoder: &Encoder,
        layer_bytes: usize,
    ) -> Result<(), OutOfMemory> {
        let picture_bytes = self.picture_bytes_for(camera.zoomed(list.view()).area());
        let needed = encoder.memory().max(picture_bytes) + LISTS * list.memory() + layer_bytes;
        let priority = if picture_bytes > self.picture_bytes { Priority::Growth } else { Priority::Essential };
        // The slack lets a view that changes little keep its reservation, and so survive a shortage of memory.
        let wanted = SMALL_MEMORY + needed + (needed - picture_bytes) / 4;
        if picture_bytes != self.picture_bytes
            || needed > self.reservation.bytes()
            || wanted < self.reservation.bytes() / 2
        {
            self.reservation.resize(priority, wanted)?;
        }
        self.picture_bytes = picture_bytes;
        Ok(())
    }
}
