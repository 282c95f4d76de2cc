//! Queues viewers' events for scripts, which get them in the next tick. A queued event is JSON, as exports have it.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Handler, Loaded, Scripts, keys::REPEAT};
use crate::{
    model::{EventData, EventQuery, EventType, Rules, Viewer, limits::QUEUED_INPUTS},
    store::{EventLog, Store},
};

/// The member of a queued pointer event with its place in the world and on the `fixed` screens. Scripts do not get it.
const POINTS: &str = "points";
/// The members of events that scripts get only from [`Rules::THIRD`] on.
const LATER_MEMBERS: [&str; 4] = ["role", "pointer_id", "modifiers", "cancelled"];

/// Queues the input events that are numbered above `after` for the next tick, if a script has a handler for them.
/// `is_repeat` says that a key event among them has left its key as it was. Returns whether there were any.
pub(crate) fn queue_inputs(
    store: &Store,
    events: &EventLog,
    scripts: &mut Scripts,
    after: u64,
    is_repeat: bool,
) -> bool {
    let Scripts { loaded: Some(Loaded { vm, .. }), inputs, state } = scripts else { return false };
    let types = vec![EventType::Key, EventType::Text, EventType::Pointer, EventType::Joined, EventType::Left];
    let query = EventQuery { after, types, limit: QUEUED_INPUTS, ..EventQuery::default() };
    let mut any = false;
    for data in events.read(&query, store.objects()).events.into_iter().map(|event| event.data) {
        let mut event = to_json(&data, state.rules);
        let handler = input_handler(&event);
        let mut is_wanted = vm.has_handler(handler);
        match data {
            EventData::Gap => continue,
            EventData::Key { .. } if is_repeat => event[REPEAT] = true.into(),
            // Even without a handler, a change of a key tells which keys were held at the events before it.
            EventData::Key { .. } => is_wanted |= !inputs.is_empty() && state.rules != Rules::FIRST,
            EventData::Pointer(pointer) if vm.has_handler(Handler::AnyPointer) && state.rules >= Rules::THIRD => {
                event[POINTS] = json!(pointer.points);
                is_wanted = true;
            }
            _ => {}
        }
        if is_wanted {
            if inputs.len() >= QUEUED_INPUTS {
                // A full queue drops its oldest pointer move, or failing that its oldest event.
                inputs.remove(inputs.iter().position(|event| event["action"] == "move").unwrap_or(0));
            }
            inputs.push_back(event);
            any = true;
        }
    }
    any
}

/// Queues a `joined` for each of the viewers that a new scene finds in its world, however many they are.
pub(crate) fn queue_joins(scripts: &mut Scripts, viewers: Vec<Viewer>) {
    if scripts.has_handler(Handler::Viewer) {
        let rules = scripts.state.rules;
        scripts.inputs.extend(viewers.into_iter().map(|viewer| to_json(&EventData::Joined(viewer), rules)));
    }
}

/// Scripts do not get an event's number, which is no part of the simulated state.
fn to_json(data: &EventData, rules: Rules) -> Json {
    let mut event = json!(data);
    if let Some(members) = event.as_object_mut().filter(|_| rules < Rules::THIRD) {
        members.retain(|name, _| !LATER_MEMBERS.contains(&name.as_str()));
    }
    event
}

pub(super) fn input_handler(event: &Json) -> Handler {
    match event["type"].as_str() {
        Some("key") => Handler::Key,
        Some("text") => Handler::Text,
        Some("pointer") => Handler::Pointer,
        _ => Handler::Viewer,
    }
}

/// Removes and returns the places that `on_any_pointer` needs, if the event is for that handler.
pub(super) fn take_points(event: &mut Json) -> Option<[[Json; 2]; 2]> {
    serde_json::from_value(event.as_object_mut()?.remove(POINTS)?).ok()
}

/// The viewer whose event it is, unless the event says that the viewer has left.
pub(super) fn sender(event: &Json) -> Option<Viewer> {
    Viewer::deserialize(event).ok().filter(|_| event["type"] != "left")
}
