//! When a world may tick, in a store where another server can take it over.
//!
//! Its owner stays within a horizon that follows from what is stored, and the next owner starts beyond that. So no two
//! of them ever show the same tick of a running world.

use spritecast_engine::World;

use crate::limits::TICK_LEAD;

/// The last tick that a world may run, once it is stored as it is now.
pub(super) fn horizon(world: &World) -> u64 {
    let settings = world.settings();
    world.current_tick() + if settings.paused { 0 } else { u64::from(settings.tick_rate.get()) * TICK_LEAD.as_secs() }
}
