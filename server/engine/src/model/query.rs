//! What readers ask of a world, and the pages that they get back.

use serde::Serialize;
use spritecast_protocol::{ScaleClass, WorldRect};
use spritecast_values::{Coord, Name};

use super::{Audience, Clearance, Event, EventData, EventType, ObjectView};

/// Selects objects. Each filter that is set must match.
#[derive(Clone, Debug, Default)]
pub struct ObjectQuery {
    /// Only objects with this tag.
    pub tag: Option<Name>,
    /// Only objects on this screen.
    pub screen: Option<Name>,
    /// Only objects whose `rect` overlaps this one. An object without a size has to lie inside it.
    pub rect: Option<WorldRect>,
    /// Only objects whose script has failed, or with `false` only the others.
    pub script_error: Option<bool>,
    /// The `next` of the previous page.
    pub after: Option<u64>,
    /// The most objects to return.
    pub limit: usize,
    /// Whether private objects are selected.
    pub clearance: Clearance,
}

/// One page of the objects that a query selects.
#[derive(Clone, Debug)]
pub struct ObjectPage {
    /// The objects, in spawn order.
    pub objects: Vec<ObjectView>,
    /// The `after` for the next page, if there is one.
    pub next: Option<u64>,
}

/// Selects events. Each filter that is set must match.
#[derive(Clone, Debug, Default)]
pub struct EventQuery {
    /// Only events whose `seq` is above this.
    pub after: u64,
    /// Only events of these types. Empty means all.
    pub types: Vec<EventType>,
    /// Only events about this object.
    pub id: Option<Name>,
    /// The most events to return.
    pub limit: usize,
    /// If set, the page ends with the event that brings it to so many bytes, as [`Event::memory`] counts them.
    pub max_bytes: Option<usize>,
    /// If set, pointer, key and text events are left out unless the viewer's name is in this list.
    pub input_only_of: Option<Vec<Name>>,
    /// Whether events that tell of private objects are selected.
    pub clearance: Clearance,
}

impl EventQuery {
    /// Whether an event passes the filters `id` and `input_only_of`.
    pub(crate) fn allows(&self, event: &EventData) -> bool {
        let readable = match (event.input_viewer(), &self.input_only_of) {
            (Some(viewer), Some(names)) => viewer.name.as_ref().is_some_and(|name| names.contains(name)),
            _ => true,
        };
        readable && self.id.as_ref().is_none_or(|id| event.is_about(id))
    }
}

/// Some events, in order.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EventPage {
    /// The events.
    pub events: Vec<Event>,
    /// The number of the last event examined: the `after` of the next request.
    pub next: u64,
}

/// A point of a picture.
#[derive(Clone, Debug)]
pub struct PickQuery {
    /// In the world.
    pub point: [Coord; 2],
    /// The point of the world that is 0,0 of the `fixed` screens.
    pub origin: [Coord; 2],
    /// The zoom of the world, and that of the `fixed` screens.
    pub zooms: [f64; 2],
    /// The size of the picture on the `fixed` screens. By default, that of the default view.
    pub screen_size: Option<[u32; 2]>,
    /// The viewer whose private objects the picture has.
    pub viewer: Option<Name>,
    /// Whether a text counts between its letters too.
    pub text_box: bool,
}

/// The part of a world that a viewer sees.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct View {
    /// The area in the world. With `follow` only its size counts, unless the followed object is absent.
    pub rect: WorldRect,
    /// The object to keep in the middle. A private one counts as absent, unless it is shown to the list's one viewer.
    pub follow: Option<Name>,
    /// Whether following may take the view past the world's edges.
    pub is_unclamped: bool,
    /// The scales that the view is drawn at, which decide how much detail it needs.
    pub scale: ScaleClass,
    /// Whom it is shown to.
    pub audience: Audience,
}

impl From<WorldRect> for View {
    fn from(rect: WorldRect) -> Self {
        Self { rect, follow: None, is_unclamped: false, scale: ScaleClass::default(), audience: Audience::default() }
    }
}
