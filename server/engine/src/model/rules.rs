//! The versions of the rules by which a world is simulated.

use serde::{Deserialize, Serialize};
use spritecast_graphics::TextRules;

/// A version of the rules of simulation. A journal names the version that it was written under, so that it replays
/// exactly after a fault in those rules has been corrected. Live worlds always follow [`Rules::CURRENT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rules(u32);

impl Rules {
    /// The rules of a journal that names none. They differ from version 2 only for scripts:
    ///
    /// - All handlers draw on one allowance of work, and all queued input is delivered in one tick.
    /// - A spawn is dropped without an event if its parent is not in the world when it joins.
    /// - A limit also takes back the spawns of the object's earlier handlers, which still count as objects in that tick.
    /// - `key_down` gives the keys as they are after all queued input.
    /// - A caught error of a library function names a line of the sandbox.
    pub const FIRST: Self = Self(1);
    /// The rules before these differ as follows:
    ///
    /// - A drag can take an object out of reach, and an object that is held goes on moving.
    /// - Scripts get no `role`, `pointer_id`, `modifiers`, `cancelled` or `state.script_error`, and `on_any_pointer` is no
    ///   handler.
    /// - With `stop` and `bounce`, any overlap is judged by the objects' centres, and nothing that rises lifts them.
    /// - With `sweep`, they slide along a wall only if the first pixel of their move is blocked.
    /// - `world.find` is charged for every object of the world.
    /// - Text is laid out by [`TextRules::First`].
    pub const THIRD: Self = Self(3);
    /// The rules of this release.
    pub const CURRENT: Self = Self::THIRD;

    pub(crate) fn for_text(self) -> TextRules {
        if self < Self::THIRD { TextRules::First } else { TextRules::Current }
    }
}
