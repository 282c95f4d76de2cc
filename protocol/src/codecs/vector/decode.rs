//! The decoder of the `vector` codec, which applies a frame's steps to its state and builds a display list.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::figures::{Recipe, read_drawing, read_mosaic_or_grid};
use super::state::{Details, StyleContext};
use crate::codecs::steps::{Axis, BackgroundRef, Dialect, ItemReader, SLOT_ORDER, StepReader, ViewState};
use crate::display::{DisplayList, Figure, Item, NO_INDEX};
use crate::limits::{MAX_FIGURE_BYTES, MAX_VECTOR_ITEMS};
use crate::slots::SlotStore;
use crate::wire::bits::BitReader;
use crate::wire::error::{DecodeError, ensure_at_most};

#[derive(Default)]
pub(crate) struct VectorDecoder {
    steps: StepReader<ItemState>,
}

/// An item as a viewer knows it.
struct ItemState {
    content: Content,
    axes: [Axis; 2],
    details: Option<Box<Details>>,
}

#[derive(Clone)]
enum Content {
    None,
    Image(u32),
    Figure(Arc<ReadFigure>),
}

/// A drawing, a mosaic or a grid. It takes what its slots hold at the end of the frame that brings it.
struct ReadFigure {
    recipe: Recipe,
    figure: OnceLock<Figure>,
}

/// Reads the items of one frame.
struct Reader {
    styles: StyleContext,
    /// The bytes of new figures that the frame may still make. A few bits can copy a large one.
    allowance: u64,
}

impl Reader {
    /// `own` is the item's content so far.
    fn content(
        &mut self,
        own: &Content,
        earlier: &[(u64, ItemState)],
        bits: &mut BitReader,
    ) -> Result<Content, DecodeError> {
        let recipe = if !bits.flag()? {
            return Ok(Content::Image(bits.unsigned(SLOT_ORDER)?));
        } else if !bits.flag()? {
            let base = match bits.unsigned(0)? as usize {
                0 => None,
                1 => Some(own),
                code => {
                    Some(earlier.len().checked_sub(code - 1).map_or(&Content::None, |index| &earlier[index].1.content))
                }
            };
            match base {
                None => read_drawing(None, &mut self.allowance, bits)?,
                Some(base @ Content::Figure(read)) if matches!(read.recipe, Recipe::Drawing { .. }) => {
                    if !bits.flag()? {
                        return Ok(base.clone());
                    }
                    read_drawing(Some(&read.recipe), &mut self.allowance, bits)?
                }
                Some(_) => return Err(DecodeError::Malformed("a drawing's base is no drawing")),
            }
        } else if !bits.flag()? {
            let own = if let Content::Figure(own) = own { Some(&own.recipe) } else { None };
            read_mosaic_or_grid(own, &mut self.allowance, bits)?
        } else {
            return Ok(Content::None);
        };
        Ok(Content::Figure(Arc::new(ReadFigure { recipe, figure: OnceLock::new() })))
    }
}

impl ItemReader for Reader {
    type State = ItemState;
    const DIALECT: Dialect = Dialect::Vector;
    const MAX_ITEMS: u64 = MAX_VECTOR_ITEMS;

    fn start_step(&mut self) {
        self.styles = StyleContext::default();
    }

    #[inline]
    fn predict(state: &mut ItemState, elapsed: u32) {
        state.axes = state.axes.map(|axis| axis.predicted(elapsed));
        if let Some(details) = &mut state.details {
            details.tracks = details.tracks.map(|track| track.predicted(elapsed));
        }
    }

    fn insert(
        &mut self,
        view: ViewState,
        earlier: &[(u64, ItemState)],
        bits: &mut BitReader,
    ) -> Result<ItemState, DecodeError> {
        if !bits.flag()? {
            let (content, [x, y]) = (Content::Image(bits.unsigned(SLOT_ORDER)?), view.origin(false));
            return Ok(ItemState {
                content,
                axes: [Axis::read_initial(x, bits)?, Axis::read_initial(y, bits)?],
                details: None,
            });
        }
        let content = self.content(&Content::None, earlier, bits)?;
        let details = Some(Details::read(&mut self.styles, bits)?).filter(|details| *details != Details::DEFAULT);
        let [x, y] = view.origin(bits.flag()?);
        Ok(ItemState {
            content,
            axes: [Axis::read_whole(x, bits)?, Axis::read_whole(y, bits)?],
            details: details.map(Box::new),
        })
    }

    fn update(
        &mut self,
        state: &mut ItemState,
        is_restyled: bool,
        elapsed: u32,
        earlier: &[(u64, ItemState)],
        bits: &mut BitReader,
    ) -> Result<(), DecodeError> {
        if is_restyled && bits.flag()? {
            state.content = self.content(&state.content, earlier, bits)?;
        }
        if is_restyled && bits.flag()? {
            let details = state.details.get_or_insert_with(|| Box::new(Details::DEFAULT));
            details.style.read_change(&mut self.styles, bits)?;
            details.tracks.iter_mut().try_for_each(|track| track.read_move(Self::DIALECT, elapsed, bits))?;
        } else if let Some(details) = &mut state.details {
            details.tracks = details.tracks.map(|track| track.predicted(elapsed));
        }
        state.axes.iter_mut().try_for_each(|axis| axis.read_move(Self::DIALECT, elapsed, bits))
    }
}

impl VectorDecoder {
    /// Applies a frame's body, and returns its display list.
    pub(crate) fn decode(&mut self, tick: u64, body: &[u8], store: &SlotStore) -> Result<DisplayList, DecodeError> {
        self.steps.apply(body, &mut Reader { styles: StyleContext::default(), allowance: 2 * MAX_FIGURE_BYTES })?;
        let (view, world_size) = self.steps.view.view_and_world()?;
        let BackgroundRef::Color(background) = self.steps.view.background else {
            return Err(DecodeError::Malformed("its background is no colour"));
        };
        let mut list = DisplayList::new(tick, view, world_size, background);
        list.items.reserve_exact(self.steps.items.len());
        let (mut image_indexes, mut figure_indexes) = (vec![NO_INDEX; store.len()], HashMap::default());
        let mut figure_bytes = 0;
        for (key, ItemState { content, axes: [x, y], details }) in &self.steps.items {
            let figure = match content {
                Content::None => NO_INDEX,
                Content::Image(slot) => match image_indexes.get(*slot as usize) {
                    Some(&index) if index != NO_INDEX => index,
                    _ => {
                        let index = list.add_figure(Figure::Image(store.image(*slot)?.clone()));
                        image_indexes[*slot as usize] = index;
                        index
                    }
                },
                Content::Figure(read) => match figure_indexes.get(&Arc::as_ptr(read).addr()) {
                    Some(&index) => index,
                    None => {
                        figure_bytes += read.recipe.memory() as u64;
                        ensure_at_most(figure_bytes, 2 * MAX_FIGURE_BYTES, "the size of figures")?;
                        let index = list.add_figure(read.figure(store)?);
                        figure_indexes.insert(Arc::as_ptr(read).addr(), index);
                        index
                    }
                },
            };
            let mut item = Item { motion: [x.motion, y.motion], ..Item::new(*key, figure, [x.position, y.position]) };
            if let Some(details) = details {
                let pose = details.apply(&mut item);
                item.pose = list.add_pose(pose);
            }
            list.items.push(item);
        }
        Ok(list)
    }
}

impl ReadFigure {
    fn figure(&self, store: &SlotStore) -> Result<Figure, DecodeError> {
        if let Some(figure) = self.figure.get() {
            return Ok(figure.clone());
        }
        let figure = self.recipe.resolve(store)?;
        Ok(self.figure.get_or_init(|| figure).clone())
    }
}
