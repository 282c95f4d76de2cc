//! The keys that were held at the input event whose handlers are running.
//!
//! Input changes the viewers' keys when it arrives, but reaches scripts only in the next tick. So the keys at an event
//! are the present ones, with the queued key events after it undone.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use spritecast_values::Name;

use crate::{model::KeyCode, passes::input::Viewers};

/// The member that marks a queued key event which left the key as it was. Scripts do not get it.
pub(super) const REPEAT: &str = "repeat";

/// By key and viewer, whether the key is held, for the keys that queued events change. The default changes none.
#[derive(Default)]
pub(super) struct EarlierKeys(BTreeMap<String, BTreeMap<String, bool>>);

impl EarlierKeys {
    /// The keys as they were before all of these events.
    pub fn before<'a>(events: impl DoubleEndedIterator<Item = &'a Json>) -> Self {
        let mut keys = Self::default();
        for event in events.rev().filter(|event| event.get(REPEAT).is_none()) {
            keys.set(event, event["action"] != "down");
        }
        keys
    }

    /// Goes on to the moment of the next event.
    pub fn advance(&mut self, event: &Json) {
        self.set(event, event["action"] == "down");
    }

    fn set(&mut self, event: &Json, is_down: bool) {
        if let (Some(code), Some(viewer)) = (event["code"].as_str(), event["viewer"].as_str()) {
            self.0.entry(code.into()).or_default().insert(viewer.into(), is_down);
        }
    }

    /// Whether the viewer of this id holds a key down. Without an id, whether any viewer does.
    pub fn is_down(&self, present: &Viewers, code: &KeyCode, viewer: Option<&Name>) -> bool {
        let changed = self.0.get(&**code);
        let earlier = |id: &str| changed?.get(id).copied();
        match viewer {
            Some(id) => earlier(id).unwrap_or_else(|| present.holds(id, code)),
            None => {
                changed.is_some_and(|changed| changed.values().any(|&is_down| is_down))
                    || present.holders(code).any(|id| earlier(id).is_none())
            }
        }
    }
}
