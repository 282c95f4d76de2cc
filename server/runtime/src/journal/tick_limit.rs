//! Limits how far a world may tick past its stored state, in a store where another server can take it over.
//!
//! The owner never runs beyond the limit that follows from the stored state, and the next owner starts beyond that
//! limit. So no two owners ever show the same tick of a running world.

use spritecast_engine::World;

use crate::limits::TICK_LEAD;

/// The last tick that a world may run once its current state is stored.
pub(super) fn tick_limit(world: &World) -> u64 {
    let settings = world.settings();
    world.current_tick() + if settings.paused { 0 } else { u64::from(settings.tick_rate.get()) * TICK_LEAD.as_secs() }
}
