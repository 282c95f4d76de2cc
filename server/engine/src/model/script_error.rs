//! Why an object's script is switched off.

use serde::{Deserialize, Serialize};
use spritecast_values::Name;

use super::memory::{allocation, shared_allocation};

/// The failure that has switched an object's script off. It stays until the script is uploaded again, or the object
/// gets another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScriptError {
    /// The script's name.
    pub script: Name,
    /// The line of the script, counted from 1.
    pub line: u32,
    /// What went wrong.
    pub message: String,
}

impl ScriptError {
    /// Stands for a failure that was saved without its line and message.
    pub(crate) fn unknown(script: Name) -> Self {
        Self { script, line: 1, message: "the script failed before the world was saved; upload it again".into() }
    }

    /// What the error takes behind an `Arc`.
    pub(crate) fn memory(&self) -> usize {
        shared_allocation(size_of::<Self>()) + allocation(self.message.capacity())
    }
}
