//! The encoder of the `sprites` codec. It makes the same prediction as a viewer, and writes what that gets wrong.

use std::collections::VecDeque;
use std::sync::Arc;

use super::axis::{Axis, MotionUpdate};
use super::state::{BackgroundRef, ItemState, State, Style, ViewState};
use super::step::{self, Edit, Edits};
use crate::compositor;
use crate::display_list::{Background, DisplayList};
use crate::image_slots::{ImageCache, ImageRequest};
use crate::limits::{MAX_ELAPSED, MAX_ITEMS, MAX_LIVE_BYTES, MAX_LIVE_SLOTS, MAX_OVERDRAW, MAX_STEPS};
use crate::matching::match_items;
use crate::pixmap::SizeError;

/// About what a moving item costs in a keyframe. Old steps are kept only while they are smaller than a keyframe.
const KEYFRAME_ITEM_BYTES: usize = 12;
/// About what the rest of a keyframe costs.
const KEYFRAME_HEADER_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct SpritesEncoder {
    /// The display list of the current frame. Its items are in the same order as those of `state`.
    current: Option<Arc<DisplayList>>,
    state: State,
    /// Whether each item moved in the current frame.
    moved: Vec<bool>,
    /// The steps of recent frames, newest last, for viewers that are catching up.
    steps: VecDeque<Vec<u8>>,
}

impl SpritesEncoder {
    pub(crate) fn memory(&self) -> usize {
        self.state.items.capacity() * size_of::<ItemState>() + self.steps.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Advances to `list`, and returns whether that made a new frame. The view must have a valid size. A list that is
    /// beyond a viewer's limits is drawn here, and sent as one image.
    pub(crate) fn encode(&mut self, list: &Arc<DisplayList>, cache: &mut ImageCache) -> Result<bool, SizeError> {
        let list = match is_within_limits(list) {
            true => list.clone(),
            false => {
                Arc::new(DisplayList::from_picture(list.tick, list.view, list.world_size, compositor::render(list)?))
            }
        };
        if self.current.as_ref().is_some_and(|current| current.draws_same_as(&list)) {
            return Ok(false);
        }
        let old = self.current.replace(list.clone());
        let old_indices = match_items(old.as_ref().map_or(&[], |old| &old.items), &list.items);
        let mut state = build_state(old.as_deref(), &list, &old_indices, cache);
        match old {
            None => self.moved = vec![false; list.items.len()],
            Some(old) => {
                let elapsed = list.tick.checked_sub(old.tick).filter(|&ticks| ticks <= MAX_ELAPSED).unwrap_or(0) as u32;
                let edits = self.find_edits(&old, &list, &old_indices, elapsed, &mut state);
                self.push_step(step::write_delta(&self.state, &mut state, elapsed, &edits), list.items.len());
            }
        }
        self.state = state;
        Ok(true)
    }

    /// The body of the current frame for a viewer that is `behind` frames behind, or `None` if a keyframe is cheaper.
    pub(crate) fn delta_body(&self, behind: u64) -> Option<Vec<u8>> {
        let first = self.steps.len().checked_sub(usize::try_from(behind).ok()?)?;
        Some(self.steps.range(first..).flatten().copied().collect())
    }

    /// The body of the current frame for a viewer that has no state.
    pub(crate) fn keyframe_body(&self) -> Vec<u8> {
        step::write_keyframe(&self.state)
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.current.as_deref().map_or(0, compositor::checksum)
    }

    /// Returns the edits for all that viewers will predict wrongly. Each item of `state` that they predict correctly is
    /// set to their prediction, motion included.
    fn find_edits(
        &mut self,
        old: &DisplayList,
        new: &DisplayList,
        old_indices: &[Option<u32>],
        elapsed: u32,
        state: &mut State,
    ) -> Edits {
        let mut edits = Edits::new();
        let mut moved = vec![false; old_indices.len()];
        let (mut kept, mut next_old) = (0, 0);
        for (index, (item, old_index)) in state.items.iter_mut().zip(old_indices).enumerate() {
            let Some(old_index) = *old_index else {
                edits.push((std::mem::take(&mut kept), Edit::Insert(index as u32)));
                continue;
            };
            if old_index > next_old {
                edits.push((std::mem::take(&mut kept), Edit::Remove(old_index - next_old)));
            }
            next_old = old_index + 1;
            let previous = self.state.items[old_index as usize];
            let positions = |item: &ItemState| [item.axes[0].position, item.axes[1].position];
            moved[index] = positions(&previous) != positions(item);
            let predicted = previous.predicted(elapsed);
            if positions(&predicted) == positions(item) && previous.style == item.style {
                *item = predicted;
                kept += 1;
                continue;
            }
            let keeps_moving = moved[index] && self.moved[old_index as usize];
            let updates = [0, 1].map(|axis| {
                let hints = [old.items[old_index as usize].motion[axis], new.items[index].motion[axis]];
                MotionUpdate::choose(previous.axes[axis].motion.velocity, hints, keeps_moving)
            });
            edits.push((std::mem::take(&mut kept), Edit::Change { old: old_index, new: index as u32, updates }));
        }
        if old.items.len() as u32 > next_old {
            edits.push((kept, Edit::Remove(old.items.len() as u32 - next_old)));
        }
        self.moved = moved;
        edits
    }

    /// Adds the newest step, and drops the old ones that are no longer worth sending.
    fn push_step(&mut self, step: Vec<u8>, items: usize) {
        self.steps.push_back(step);
        let mut bytes: usize = self.steps.iter().map(Vec::len).sum();
        while self.steps.len() > 1
            && (bytes > KEYFRAME_HEADER_BYTES + items * KEYFRAME_ITEM_BYTES || self.steps.len() as u64 > MAX_STEPS)
        {
            bytes -= self.steps.pop_front().map_or(0, |step| step.len());
        }
    }
}

/// Whether holding and drawing this list is within a viewer's limits.
fn is_within_limits(list: &DisplayList) -> bool {
    let images = || list.images.iter().chain(list.background.image());
    let fits_distinct = || {
        let distinct: foldhash::HashMap<_, _> = images().map(|image| (image.id(), image.bytes())).collect();
        distinct.len() as u64 <= MAX_LIVE_SLOTS && distinct.values().sum::<u64>() <= MAX_LIVE_BYTES
    };
    let fits_all =
        images().count() as u64 <= MAX_LIVE_SLOTS && images().map(|image| image.bytes()).sum::<u64>() <= MAX_LIVE_BYTES;
    list.items.len() as u64 <= MAX_ITEMS && (fits_all || fits_distinct()) && list.overdraw() <= MAX_OVERDRAW
}

/// Assigns a slot to each image that the list shows, and converts the list to the codec's state.
fn build_state(
    old: Option<&DisplayList>,
    list: &DisplayList,
    old_indices: &[Option<u32>],
    cache: &mut ImageCache,
) -> State {
    let mut requests = Vec::new();
    if let Some(image) = list.background.image() {
        requests.push(ImageRequest { image, predecessor: old.and_then(|old| old.background.image()) });
    }
    let mut request_indices = vec![None; list.images.len()];
    for (item, old_index) in list.items.iter().zip(old_indices) {
        request_indices[item.image as usize].get_or_insert_with(|| {
            let predecessor = old.zip(*old_index).map(|(old, old_index)| old.image(&old.items[old_index as usize]));
            requests.push(ImageRequest { image: list.image(item), predecessor });
            requests.len() - 1
        });
    }
    let slots = cache.assign_slots(&requests);
    let image_slots: Vec<u32> = request_indices.iter().map(|index| index.map_or(0, |index| slots[index])).collect();

    let items = list.items.iter().map(|item| ItemState {
        style: Style {
            slot: image_slots[item.image as usize],
            opacity: item.opacity,
            fixed: item.fixed,
            clip: item.clip,
        },
        axes: [0, 1].map(|axis| Axis { position: item.position[axis], motion: item.motion[axis] }),
    });
    let view_state = ViewState {
        origin: [list.view.x(), list.view.y()],
        sizes: [list.view.width(), list.view.height(), list.world_size[0], list.world_size[1]],
        background: match list.background {
            Background::Color(color) => BackgroundRef::Color(color),
            Background::Tiled(_) => BackgroundRef::Slot(slots[0]),
        },
    };
    State { view_state, items: items.collect() }
}
