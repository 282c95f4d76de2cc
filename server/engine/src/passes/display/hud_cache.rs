//! Makes each viewer's private layer, and keeps it for as long as it is a HUD that does not change.
//!
//! A HUD, here, is a set of private objects on `fixed` screens, in which nothing moves by itself or has a public parent.

use std::sync::Arc;

use foldhash::HashMap;
use spritecast_protocol::PrivateLayer;
use spritecast_values::Name;

use super::{
    builder::FigureIndexes,
    culling::{Area, Culler},
    listing::Listing,
    private::Splicer,
    stacking,
};
use crate::{
    model::{Layers, ViewerLayer},
    store::{ChangedHuds, Flags, Slot},
};

/// A HUD is dropped if no list has needed it in so many calls of [`HudCache::drop_stale`].
const UNUSED_ROUNDS: u32 = 256;

#[derive(Default)]
pub(super) struct HudCache {
    huds: HashMap<Name, Hud>,
    /// The store's privacy epoch for which they are valid.
    epoch: u64,
    round: u32,
    bytes: usize,
}

struct Hud {
    /// The layer with all its items in front of the shared ones, as the only one of its view.
    in_front: Option<Arc<Layers>>,
    /// The rank of the backmost screen with an object.
    back_rank: u16,
    last_round: u32,
    area: Area,
    listing: Listing,
    /// What [`Culler::private_for`] gave.
    candidates: Vec<Slot>,
}

impl Hud {
    fn memory(&self) -> usize {
        2 * size_of::<Self>() + 1_024 + self.listing.list.memory() + 3 * size_of_val(&self.candidates[..])
    }
}

/// The layers of a view in which only this viewer has one.
pub(super) fn only(viewer: &Name, layer: ViewerLayer) -> Arc<Layers> {
    let mut layers = Layers::new();
    layers.insert(viewer.clone(), layer);
    Arc::new(layers)
}

impl HudCache {
    pub fn memory(&self) -> usize {
        self.bytes
    }

    /// Has to be called before the layers of one moment are made.
    pub fn drop_stale(&mut self, culler: &Culler<'_>, changed: &ChangedHuds) {
        let (columns, epoch) = (culler.store.columns(), culler.store.objects().privacy().epoch);
        self.round = self.round.wrapping_add(1);
        let is_new_epoch = std::mem::replace(&mut self.epoch, epoch) != epoch;
        if !is_new_epoch && !changed.all && changed.slots.is_empty() && !self.round.is_multiple_of(UNUSED_ROUNDS) {
            return;
        }
        let has_changed = |&slot: &Slot| columns.ancestry(slot).any(|member| changed.slots.contains(&member));
        self.huds.retain(|viewer, hud| {
            let is_valid = !changed.all
                && self.round.wrapping_sub(hud.last_round) <= UNUSED_ROUNDS
                && culler.private_for(viewer).eq(hud.candidates.iter().copied())
                && !hud.candidates.iter().any(has_changed);
            self.bytes -= if is_valid { 0 } else { hud.memory() };
            is_valid
        });
    }

    /// A viewer's layer as the only one of its view, unless it has no item. `areas` are as for [`Listing::new`].
    pub fn layer(
        &mut self,
        culler: &Culler<'_>,
        viewer: &Name,
        areas: [Area; 2],
        splicer: &mut Splicer<'_>,
        figure_indexes: &mut FigureIndexes,
    ) -> Option<Arc<Layers>> {
        if let Some(hud) = self.huds.get_mut(viewer).filter(|hud| hud.area.has_same_screens(&areas[1])) {
            hud.last_round = self.round;
            if splicer.shared.front_rank().is_some_and(|rank| rank >= hud.back_rank) {
                return splicer.layer(&hud.listing).map(|layer| only(viewer, ViewerLayer::Items(layer)));
            } else if hud.in_front.is_none() {
                hud.in_front = splicer.layer(&hud.listing).map(|layer| only(viewer, ViewerLayer::Items(layer)));
            }
            return hud.in_front.clone();
        }
        let (store, slots) = (culler.store, culler.private_in(areas[1], viewer));
        let back_rank = slots.iter().map(|&slot| stacking::rank(store, slot)).min()?;
        let listing = Listing::new(store, PrivateLayer::empty_list(store.tick()), areas, slots, figure_indexes);
        let layer = splicer.layer(&listing).map(|layer| only(viewer, ViewerLayer::Items(layer)));
        let is_still = |member| {
            store.columns().flags(member) & (Flags::PRIVATE | Flags::FIXED | Flags::ACTIVE)
                == Flags::PRIVATE | Flags::FIXED
        };
        if culler.private_for(viewer).all(|slot| store.columns().ancestry(slot).all(is_still)) {
            let (candidates, last_round) = (culler.private_for(viewer).collect(), self.round);
            let hud = Hud { in_front: None, back_rank, last_round, area: areas[1], listing, candidates };
            self.bytes += hud.memory();
            self.bytes -= self.huds.insert(viewer.clone(), hud).map_or(0, |old| old.memory());
        }
        layer
    }
}
