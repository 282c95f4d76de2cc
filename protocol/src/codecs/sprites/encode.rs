//! The encoder of the `sprites` codec. It makes the same prediction as a viewer, and writes what that gets wrong.

use std::sync::Arc;

use super::state::{ItemState, Style};
use crate::blit_list::{Background, Blit, BlitList};
use crate::codecs::steps::{
    Axis, BackgroundRef, Dialect, EditKind, ItemWriter, MotionUpdate, PreviousClip, StepHistory, StepWriter, ViewState,
    elapsed_ticks, reserve_sparingly,
};
use crate::compositor;
use crate::limits::{MAX_ITEMS, MAX_LIVE_BYTES, MAX_LIVE_SLOTS, MAX_OVERDRAW};
use crate::matching::{Run, matching_runs, old_index};
use crate::pixmap::SizeError;
use crate::slots::{SlotCache, SlotRequest};
use crate::wire::bits::BitWriter;

#[derive(Default)]
pub(crate) struct SpritesEncoder {
    /// The blit list of the current frame. Its items are in the same order as `items`.
    current: Option<Arc<BlitList>>,
    view: ViewState,
    items: Vec<SentItem>,
    /// Their keys, so that matching the next list does not have to read `current`.
    keys: Vec<u64>,
    history: StepHistory,
}

struct SentItem {
    state: ItemState,
    /// Whether the item moved in the current frame.
    has_moved: bool,
}

/// Writes the items of one step.
struct Writer<'a> {
    old: &'a BlitList,
    new: &'a BlitList,
    /// The slot of each image of the new list.
    slots: Vec<u32>,
    view: ViewState,
    elapsed: u32,
    previous_clip: PreviousClip,
}

impl SpritesEncoder {
    pub(crate) fn memory(&self) -> usize {
        self.items.capacity() * (size_of::<SentItem>() + size_of::<u64>()) + self.history.memory()
    }

    /// Advances to `list`, and returns whether that made a new frame. The view must have a valid size. A list that is
    /// beyond a viewer's limits is drawn here, and sent as one image.
    pub(crate) fn encode(&mut self, list: Arc<BlitList>, cache: &mut SlotCache) -> Result<bool, SizeError> {
        let list = match is_within_limits(&list) {
            true => list,
            false => {
                Arc::new(BlitList::from_picture(list.tick, list.view, list.world_size, compositor::render(&list)?))
            }
        };
        if self.current.as_ref().is_some_and(|current| current.draws_same_as(&list)) {
            return Ok(false);
        }
        let old = self.current.replace(list.clone());
        let runs = matching_runs(&self.keys, &list.items);
        self.keys.clear();
        reserve_sparingly(&mut self.keys, list.items.len());
        self.keys.extend(list.items.iter().map(|item| item.key));
        let (background, slots) = assign_slots(old.as_deref(), &list, &runs, cache);
        let view = ViewState::new(list.view, list.world_size, background);
        let elapsed = old.as_ref().map_or(0, |old| elapsed_ticks(old.tick, list.tick));
        let previous_clip = PreviousClip::default();
        let mut writer = Writer { old: old.as_ref().unwrap_or(&list), new: &list, slots, view, elapsed, previous_clip };
        let step = StepWriter::between(&mut self.items, &runs, list.items.len(), &mut writer);
        if old.is_some() {
            self.history.push(step.finish(Dialect::Sprites, Some(self.view), view, elapsed), list.items.len());
        }
        self.view = view;
        Ok(true)
    }

    /// The body of the current frame for a viewer that is `behind` frames behind, or `None` if a keyframe is cheaper.
    pub(crate) fn delta_body(&self, behind: u64) -> Option<Vec<u8>> {
        self.history.body(behind)
    }

    /// The body of the current frame for a viewer that has no state.
    pub(crate) fn keyframe_body(&self) -> Vec<u8> {
        let (mut step, mut previous_clip) = (StepWriter::default(), PreviousClip::default());
        for item in &self.items {
            item.state.write(self.view, &mut previous_clip, step.edit(EditKind::Insert));
        }
        step.finish(Dialect::Sprites, None, self.view, 0)
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.current.as_deref().map_or(0, compositor::checksum)
    }
}

impl Writer<'_> {
    #[inline]
    fn style(&self, item: &Blit) -> Style {
        Style { slot: self.slots[item.image as usize], opacity: item.opacity, fixed: item.fixed, clip: item.clip }
    }
}

impl ItemWriter for Writer<'_> {
    type State = SentItem;

    fn insert(&mut self, index: usize, out: &mut BitWriter) -> SentItem {
        let item = &self.new.items[index];
        let axes = [0, 1].map(|axis| Axis::new(item.position[axis], item.motion[axis]));
        let state = ItemState { style: self.style(item), axes };
        state.write(self.view, &mut self.previous_clip, out);
        SentItem { state, has_moved: false }
    }

    #[inline]
    fn advance_predicted(&self, states: &mut [SentItem], index: usize) -> usize {
        for (count, (sent, item)) in states.iter_mut().zip(&self.new.items[index..]).enumerate() {
            if sent.state.style == self.style(item)
                && let Some(moves) = Axis::advance_to(&mut sent.state.axes, item.position, self.elapsed)
            {
                sent.has_moved = moves;
            } else {
                return count;
            }
        }
        states.len()
    }

    fn update(
        &mut self,
        SentItem { state, has_moved }: &mut SentItem,
        old_index: usize,
        index: usize,
        step: &mut StepWriter,
    ) {
        let item = &self.new.items[index];
        let style = self.style(item);
        let moves = state.axes.map(|axis| axis.position) != item.position;
        let keeps_moving = std::mem::replace(has_moved, moves) && moves;
        let out = step.edit(if state.style == style { EditKind::Move } else { EditKind::Restyle });
        if state.style != style {
            style.write_change(std::mem::replace(&mut state.style, style), &mut self.previous_clip, out);
        }
        for (at, axis) in state.axes.iter_mut().enumerate() {
            let hints = [self.old.items[old_index].motion[at], item.motion[at]];
            let update = MotionUpdate::choose(axis.motion.velocity, hints, keeps_moving, 1);
            axis.write_move(Dialect::Sprites, item.position[at], update, self.elapsed, out);
        }
    }
}

/// Whether holding and drawing this list is within a viewer's limits.
fn is_within_limits(list: &BlitList) -> bool {
    let images = || list.images.iter().chain(list.background.image());
    let fits_distinct = || {
        let distinct: foldhash::HashMap<_, _> = images().map(|image| (image.id(), image.bytes())).collect();
        distinct.len() as u64 <= MAX_LIVE_SLOTS && distinct.values().sum::<u64>() <= MAX_LIVE_BYTES
    };
    let fits_all =
        images().count() as u64 <= MAX_LIVE_SLOTS && images().map(|image| image.bytes()).sum::<u64>() <= MAX_LIVE_BYTES;
    list.items.len() as u64 <= MAX_ITEMS && (fits_all || fits_distinct()) && list.overdraw() <= MAX_OVERDRAW
}

/// Assigns a slot to each image that the list shows. Returns the background, and the slots by the images' indexes.
fn assign_slots(
    old: Option<&BlitList>,
    list: &BlitList,
    runs: &[Run],
    cache: &mut SlotCache,
) -> (BackgroundRef, Vec<u32>) {
    let mut requests = Vec::with_capacity(list.images.len() + 1);
    if let Some(image) = list.background.image() {
        requests.push(SlotRequest::image(image, old.and_then(|old| old.background.image())));
    }
    let mut request_indices = vec![None; list.images.len()];
    let most_requests = requests.len() + list.images.len();
    for (index, item) in list.items.iter().enumerate() {
        request_indices[item.image as usize].get_or_insert_with(|| {
            let predecessor = old.zip(old_index(runs, index)).map(|(old, old_index)| old.image(&old.items[old_index]));
            requests.push(SlotRequest::image(list.image(item), predecessor));
            requests.len() - 1
        });
        if requests.len() == most_requests {
            break;
        }
    }
    let slots = cache.assign_slots(&requests);
    let background = match list.background {
        Background::Color(color) => BackgroundRef::Color(color),
        Background::Tiled(_) => BackgroundRef::Slot(slots[0]),
    };
    (background, request_indices.iter().map(|index| index.map_or(0, |index| slots[index])).collect())
}
