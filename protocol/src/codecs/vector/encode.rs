//! The encoder of the `vector` codec. It makes the same prediction as a viewer, and writes what that gets wrong.

use super::content::ContentWriter;
use super::figure_slots::{FigureSlots, NO_SLOT, image_slots};
use super::state::{ANGLE, Details, Style, StyleContext, TRACKS, track_values};
use super::trend::{Observation, Trend};
use crate::codecs::steps::{
    Axis, BackgroundRef, Dialect, EditKind, ItemWriter, MotionUpdate, SLOT_ORDER, StepHistory, StepWriter, ViewState,
    elapsed_ticks,
};
use crate::display::{DisplayList, Figure, Item, NO_INDEX, Pose, ViewList};
use crate::limits::MAX_VECTOR_ITEMS;
use crate::matching::matching_runs;
use crate::slots::SlotCache;
use crate::wire::bits::BitWriter;

#[derive(Default)]
pub(crate) struct VectorEncoder {
    /// The display list of the current frame. Its items are in the same order as `items`.
    current: Option<ViewList>,
    /// The number of its poses.
    poses: usize,
    view: ViewState,
    items: Vec<SentItem>,
    /// Their keys, so that matching the next list reads an eighth of the memory that `current` takes.
    keys: Vec<u64>,
    figures: FigureSlots,
    history: StepHistory,
}

/// An item as viewers have it, and what the encoder has observed of it.
struct SentItem {
    slot: u32,
    axes: [Axis; 2],
    /// Whether the item moved in the current frame.
    has_moved: bool,
    trends: [Trend; 2],
    details: Option<Box<SentDetails>>,
}

struct SentDetails {
    sent: Details,
    observed: [Observation; TRACKS],
}

/// Writes the items of one step.
struct Writer<'a> {
    old: &'a ViewList,
    new: &'a DisplayList,
    /// The slot of each figure of the new list.
    slots: Vec<u32>,
    view: ViewState,
    elapsed: u32,
    styles: StyleContext,
    contents: ContentWriter<'a>,
}

impl VectorEncoder {
    pub(crate) fn memory(&self) -> usize {
        self.items.capacity() * (size_of::<SentItem>() + size_of::<u64>())
            + self.poses * size_of::<SentDetails>()
            + self.history.memory()
    }

    /// Advances to `list`, and returns whether that made a new frame. Returns `None`, and changes nothing, if the list
    /// is beyond a viewer's limits.
    pub(crate) fn encode(&mut self, source: &ViewList, cache: &mut SlotCache) -> Option<bool> {
        let (old, list) = (self.current.as_ref(), &*source.get());
        if let Some(same) = old.filter(|old| old.draws_same_as(list)) {
            self.current = Some(same.detached());
            return Some(false);
        }
        if list.items.len() as u64 > MAX_VECTOR_ITEMS {
            return None;
        }
        let runs = matching_runs(&self.keys, &list.items);
        let slots = self.figures.assign(old, list, &runs, cache)?;

        let view = ViewState::new(list.view, list.world_size, BackgroundRef::Color(list.background));
        let elapsed = old.map_or(0, |old| elapsed_ticks(old.tick(), list.tick));
        let mut writer = Writer::new(old.unwrap_or(source), list, slots, cache, view, elapsed);
        let step = StepWriter::between(&mut self.items, &runs, list.items.len(), &mut writer);
        if old.is_some() {
            self.history.push(step.finish(Dialect::Vector, Some(self.view), view, elapsed), list.items.len());
        }
        self.keys.clear();
        self.keys.extend(list.items.iter().map(|item| item.key));
        (self.current, self.poses, self.view) = (Some(source.clone()), list.poses.len(), view);
        Some(true)
    }

    /// The body of the current frame for a viewer that is `behind` frames behind, or `None` if a keyframe is cheaper.
    pub(crate) fn delta_body(&self, behind: u64) -> Option<Vec<u8>> {
        self.history.body(behind)
    }

    /// The body of the current frame for a viewer that has no state.
    pub(crate) fn keyframe_body(&self, cache: &SlotCache) -> Vec<u8> {
        let Some(source) = &self.current else { return Vec::new() };
        let list = source.get();
        let mut step = StepWriter::default();
        let mut writer = Writer::new(source, &list, image_slots(&list, cache), cache, self.view, 0);
        for (index, item) in self.items.iter().enumerate() {
            writer.write_whole(item, index, step.edit(EditKind::Insert));
        }
        step.finish(Dialect::Vector, None, self.view, 0)
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.current.as_ref().map_or(0, |list| list.get().checksum())
    }
}

/// The body of a frame that leaves a viewer's list as it is.
pub(crate) fn unchanged_body() -> Vec<u8> {
    StepWriter::default().finish(Dialect::Vector, Some(ViewState::default()), ViewState::default(), 0)
}

/// Whether an item has anything that [`Details`] hold.
#[inline(always)]
fn has_details(item: &Item) -> bool {
    item.pose != NO_INDEX || item.opacity != 255 || item.fixed || item.clip.is_some()
}

impl SentDetails {
    fn new(item: &Item, pose: &Pose) -> Box<Self> {
        Box::new(Self { sent: Details::of(item, pose), observed: track_values(item, pose).map(Observation::new) })
    }

    /// Observes an item's tracks, and returns the values that they must have. An angle counts on past a whole turn.
    #[inline]
    fn observe(&mut self, item: &Item, pose: &Pose, elapsed: u32) -> [i32; TRACKS] {
        let mut values = track_values(item, pose);
        let expected = self.sent.tracks[ANGLE].predicted(elapsed).position;
        values[ANGLE].0 = expected.wrapping_add((values[ANGLE].0.wrapping_sub(expected) as i16).into());
        for (observed, (value, fraction)) in self.observed.iter_mut().zip(values) {
            observed.observe(value, fraction, elapsed);
        }
        values.map(|(value, _)| value)
    }

    fn write_tracks(&mut self, values: [i32; TRACKS], elapsed: u32, out: &mut BitWriter) {
        for ((track, observed), value) in self.sent.tracks.iter_mut().zip(&mut self.observed).zip(values) {
            let update = match track.predicted(elapsed).position == value {
                true => MotionUpdate::Stop,
                false => observed.trend.choose(track, observed.hints, false, Observation::TOLERANCE, elapsed),
            };
            track.write_move(Dialect::Vector, value, update, elapsed, out);
        }
    }
}

impl<'a> Writer<'a> {
    fn new(
        old: &'a ViewList,
        new: &'a DisplayList,
        slots: Vec<u32>,
        cache: &'a SlotCache,
        view: ViewState,
        elapsed: u32,
    ) -> Self {
        let contents = ContentWriter::new(new, cache);
        Self { old, new, slots, view, elapsed, styles: StyleContext::default(), contents }
    }

    #[inline(always)]
    fn slot(&self, item: &Item) -> u32 {
        self.slots.get(item.figure as usize).copied().unwrap_or(NO_SLOT)
    }

    /// Writes an item in full. An image in the world with no details takes a short form.
    fn write_whole(&mut self, item: &SentItem, index: usize, out: &mut BitWriter) {
        let details = item.details.as_ref().map_or(&Details::DEFAULT, |details| &details.sent);
        let is_plain =
            item.slot != NO_SLOT && *details == Details::DEFAULT && item.axes.iter().all(|axis| axis.acceleration == 0);
        if !out.flag(!is_plain) {
            out.unsigned(item.slot, SLOT_ORDER);
            return item
                .axes
                .iter()
                .zip(self.view.origin(false))
                .for_each(|(axis, origin)| axis.write_initial(origin, out));
        }
        self.contents.write(index, None, out);
        details.write(&mut self.styles, out);
        let distance = |is_in_view| {
            let offsets = item.axes.iter().zip(self.view.origin(is_in_view));
            offsets.map(|(axis, origin)| u64::from(axis.position.abs_diff(origin))).sum::<u64>()
        };
        let origin = self.view.origin(out.flag(distance(true) < distance(false)));
        item.axes.iter().zip(origin).for_each(|(axis, origin)| axis.write_whole(origin, out));
    }
}

impl ItemWriter for Writer<'_> {
    type State = SentItem;

    fn insert(&mut self, index: usize, out: &mut BitWriter) -> SentItem {
        let item = &self.new.items[index];
        let state = SentItem {
            slot: self.slot(item),
            axes: [0, 1].map(|axis| Axis::new(item.position[axis], item.motion[axis])),
            has_moved: false,
            trends: Default::default(),
            details: has_details(item).then(|| SentDetails::new(item, self.new.pose(item))),
        };
        self.write_whole(&state, index, out);
        state
    }

    #[inline]
    fn advance_predicted(&self, states: &mut [SentItem], index: usize) -> usize {
        for (count, (state, item)) in states.iter_mut().zip(&self.new.items[index..]).enumerate() {
            if state.details.is_none()
                && !has_details(item)
                && state.slot != NO_SLOT
                && state.slot == self.slot(item)
                && let Some(moves) = Axis::advance_to(&mut state.axes, item.position, self.elapsed)
            {
                state.has_moved = moves;
            } else {
                return count;
            }
        }
        states.len()
    }

    #[inline(never)]
    fn update(&mut self, state: &mut SentItem, old_index: usize, index: usize, step: &mut StepWriter) {
        let (item, (old_item, old_list), elapsed) = (&self.new.items[index], self.old.item(old_index), self.elapsed);
        let moves = state.axes.map(|axis| axis.position) != item.position;
        let keeps_moving = std::mem::replace(&mut state.has_moved, moves) && moves;
        let (slot, old_figure) = (self.slot(item), old_list.figure(old_item));
        let has_new_content = std::mem::replace(&mut state.slot, slot) != slot
            || (slot == NO_SLOT && old_figure.map(Figure::id) != self.new.figure(item).map(Figure::id));

        if state.details.is_none() && has_details(item) {
            state.details = Some(SentDetails::new(&Item::new(0, 0, [0; 2]), &Pose::DEFAULT));
        }
        let mut new_details = None;
        if let Some(details) = &mut state.details {
            let pose = self.new.pose(item);
            let (style, values) = (Style::of(item, pose), details.observe(item, pose, elapsed));
            let predicted = details.sent.tracks.map(|track| track.predicted(elapsed));
            if style == details.sent.style && predicted.map(|track| track.position) == values {
                details.sent.tracks = predicted;
            } else {
                new_details = Some((details, style, values));
            }
        }

        let predicted = state.axes.map(|axis| axis.predicted(elapsed));
        let is_restyled = has_new_content || new_details.is_some();
        if !is_restyled && predicted.map(|axis| axis.position) == item.position {
            state.axes = predicted;
            return step.keep();
        }
        let out = step.edit(if is_restyled { EditKind::Restyle } else { EditKind::Move });
        if is_restyled && out.flag(has_new_content) {
            self.contents.write(index, old_figure, out);
        }
        if is_restyled
            && out.flag(new_details.is_some())
            && let Some((details, style, values)) = new_details
        {
            style.write_change(std::mem::replace(&mut details.sent.style, style), &mut self.styles, out);
            details.write_tracks(values, elapsed, out);
        }
        for (at, (axis, trend)) in state.axes.iter_mut().zip(&mut state.trends).enumerate() {
            let update = match predicted[at].position == item.position[at] {
                true => MotionUpdate::Stop,
                false => trend.choose(axis, [old_item.motion[at], item.motion[at]], keeps_moving, 1, elapsed),
            };
            axis.write_move(Dialect::Vector, item.position[at], update, elapsed, out);
        }
    }
}
