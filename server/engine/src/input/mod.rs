//! Viewers, and what their pointers and keys do.

mod drag;
mod pointer;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::pointer::{Gesture, Pointer};
use crate::{
    Error, Happening, World, limits,
    spec::{Input, KeyAction, KeyCode, Name},
};

/// Somebody who watches a world, or a bot that acts like one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Viewer {
    /// The connection id that the server assigned.
    #[serde(rename = "viewer")]
    pub id: Name,
    /// What it calls itself, unless its token fixes that.
    pub name: Option<Name>,
}

impl Viewer {
    /// The bot of this name. Its id depends on the name alone, so that it is the same viewer after a restart.
    pub fn bot(name: Option<Name>) -> Self {
        let id = name.as_ref().map_or("bot".into(), |name| format!("bot-{:016x}", xxh3_64(name.as_bytes())));
        Self { id: id.parse().expect("this is a valid name"), name }
    }

    /// Whether it sends its input without a stream.
    pub fn is_bot(&self) -> bool {
        *self == Self::bot(self.name.clone())
    }
}

/// A bot's name and the keys that it holds. An export has these, since a bot can go on playing in a copy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResumedBot(Option<Name>, BTreeSet<KeyCode>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Presence {
    name: Option<Name>,
    keys: BTreeSet<KeyCode>,
    pointer: Pointer,
}

/// The viewers that are in a world, by id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Viewers(BTreeMap<Name, Presence>);

impl Viewers {
    /// Whether the viewer of this id, or without one any viewer, holds a key down.
    pub fn hold(&self, code: &KeyCode, viewer: Option<&Name>) -> bool {
        match viewer {
            Some(id) => self.0.get(id).is_some_and(|presence| presence.keys.contains(code)),
            None => self.0.values().any(|presence| presence.keys.contains(code)),
        }
    }

    pub fn bots(&self) -> Vec<ResumedBot> {
        let bots = self.0.iter().filter(|(id, presence)| **id == Viewer::bot(presence.name.clone()).id);
        bots.map(|(_, presence)| ResumedBot(presence.name.clone(), presence.keys.clone())).collect()
    }

    pub fn of_bots(bots: Vec<ResumedBot>) -> Self {
        let seat = |ResumedBot(name, keys)| {
            let (Viewer { id, name }, keys) = (Viewer::bot(name), keys.into_iter().take(limits::HELD_KEYS).collect());
            (id, Presence { name, keys, ..Presence::default() })
        };
        Self(bots.into_iter().take(limits::VIEWERS).map(seat).collect())
    }

    /// Takes in those of `others` that it does not have.
    pub fn add_absent(&mut self, mut others: Self) {
        others.0.append(&mut self.0);
        *self = others;
    }

    /// Ends every drag and capture, for the objects are no longer the same.
    pub fn let_go_of_objects(&mut self) {
        self.0.values_mut().for_each(|presence| presence.pointer.let_go());
    }
}

impl World {
    /// Who is in it, by id.
    pub fn viewers(&self) -> Vec<Viewer> {
        self.viewers.0.iter().map(|(id, presence)| Viewer { id: id.clone(), name: presence.name.clone() }).collect()
    }

    pub(crate) fn join(&mut self, viewer: &Viewer) -> Result<(), Error> {
        if self.viewers.0.contains_key(&viewer.id) {
            return Ok(());
        } else if self.viewers.0.len() >= limits::VIEWERS {
            return Err(Error::limit(format!(
                "the world is at its limit of {} viewers; try again later",
                limits::VIEWERS
            )));
        }
        self.viewers.0.insert(viewer.id.clone(), Presence { name: viewer.name.clone(), ..Presence::default() });
        self.events.push(self.tick, Happening::Joined(viewer.clone()));
        Ok(())
    }

    pub(crate) fn leave(&mut self, id: &Name) {
        if let Some(mut presence) = self.viewers.0.remove(id) {
            let viewer = Viewer { id: id.clone(), name: presence.name.take() };
            self.release(&viewer, &mut presence);
            self.events.push(self.tick, Happening::Left(viewer));
        }
    }

    pub(crate) fn input(&mut self, viewer: &Viewer, input: Input) -> Result<(), Error> {
        self.join(viewer)?;
        let mut presence = self.viewers.0.remove(&viewer.id).unwrap_or_default();
        let mut outcome = Ok(());
        match input {
            Input::Pointer { action, x, y, button, buttons, delta, origin } => {
                let [button, buttons] = [button.map(|button| button.get()), buttons.map(|buttons| buttons.get())];
                presence.pointer.move_to([x, y], origin);
                self.point(
                    viewer,
                    &mut presence.pointer,
                    Gesture { action, button: button.unwrap_or(0), buttons, delta },
                );
            }
            Input::Key { action, code } => outcome = self.press(viewer, &mut presence.keys, action, code),
            Input::Blur {} => self.release(viewer, &mut presence),
        }
        self.viewers.0.insert(viewer.id.clone(), presence);
        outcome
    }

    fn press(
        &mut self,
        viewer: &Viewer,
        held: &mut BTreeSet<KeyCode>,
        action: KeyAction,
        code: KeyCode,
    ) -> Result<(), Error> {
        match action {
            KeyAction::Down if held.len() >= limits::HELD_KEYS && !held.contains(&code) => {
                let message =
                    format!("the viewer is at its limit of {} held keys; release one first", limits::HELD_KEYS);
                return Err(Error::limit(message).at("code"));
            }
            KeyAction::Down => held.insert(code.clone()),
            KeyAction::Up => held.remove(&code),
        };
        self.events.push(self.tick, Happening::Key { viewer: viewer.clone(), action, code });
        Ok(())
    }

    fn release(&mut self, viewer: &Viewer, presence: &mut Presence) {
        for code in std::mem::take(&mut presence.keys) {
            self.events.push(self.tick, Happening::Key { viewer: viewer.clone(), action: KeyAction::Up, code });
        }
        self.release_buttons(viewer, &mut presence.pointer);
    }
}
