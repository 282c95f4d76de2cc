//! The commands that change a world between ticks, and their outcomes. A journal stores commands in their serialised
//! form.

use serde::{Deserialize, Serialize};
use spritecast_audio::Sound;
use spritecast_graphics::{Font, Sprite};
use spritecast_values::{Name, Seconds};

use super::{
    BatchOp, CellBlock, Cue, Input, LoadedScene, ObjectView, Op, Screen, ScreenPatch, Script, SettingsPatch, Stamp,
    Viewer, ViewerPatch,
};

/// One change to a world, which is applied whole or not at all. Slow work, such as decoding an image or compiling a
/// script, is done when the command is built, so that it stays off the world's thread.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Changes one object. Gives [`Outcome::Object`], or for a delete [`Outcome::Done`].
    Object(Op),
    /// Changes many objects. Gives [`Outcome::Ids`]; an error's place starts with the operation's index.
    Objects(Vec<Op>),
    /// Changes some cells of the tile map with this id.
    EditTiles(Name, Vec<CellBlock>),
    /// Does as [`Self::Objects`], and plays sounds. Each cue has its index among the operations and the cues together.
    ObjectsAndCues(Vec<Op>, Vec<(usize, Cue)>),
    /// Terminates the objects with this tag, or all of them. Gives [`Outcome::Terminated`].
    Clear(Option<Name>),
    /// Changes the world's own fields.
    Configure(SettingsPatch),
    /// Adds time that a running world has lost to `world.time`.
    AddTime(Seconds),
    /// Replaces the world by a scene. The viewers stay, and the events keep their numbering.
    Replace(Box<LoadedScene>),
    /// Adds or replaces a sprite. Gives [`Outcome::Stored`].
    PutSprite(Name, Sprite),
    /// Removes a sprite that nothing uses.
    DeleteSprite(Name),
    /// Paints looks onto a sprite.
    Draw(Name, Vec<Stamp>),
    /// Adds or replaces a font. Gives [`Outcome::Stored`].
    PutFont(Name, Font),
    /// Removes a font that no object uses.
    DeleteFont(Name),
    /// Adds or replaces a sound. Gives [`Outcome::Stored`].
    PutSound(Name, Sound),
    /// Removes a sound.
    DeleteSound(Name),
    /// Adds or replaces a script, and switches it back on for the objects where it has failed. Gives
    /// [`Outcome::Stored`].
    PutScript(Name, Script),
    /// Removes a script that no object uses.
    DeleteScript(Name),
    /// Adds or resets a screen. Gives [`Outcome::Stored`].
    PutScreen(Name, Screen),
    /// Changes a screen.
    PatchScreen(Name, ScreenPatch),
    /// Removes a screen, and terminates its objects.
    DeleteScreen(Name),
    /// Adds a viewer.
    Join(Viewer),
    /// Removes the viewer of this id, and releases its keys and buttons.
    Leave(Name),
    /// Applies a viewer's input. A viewer that the world does not know joins first.
    Input(Viewer, Input),
    /// Changes the fields of the viewer of this id.
    PatchViewer(Name, ViewerPatch),
}

impl Command {
    /// The command for a batch. Without cues, it is one that the first release can read.
    pub fn of_batch(batch: Vec<BatchOp>) -> Self {
        let (mut ops, mut cues) = (Vec::with_capacity(batch.len()), Vec::new());
        for (index, op) in batch.into_iter().enumerate() {
            match op {
                BatchOp::Object(op) => ops.push(op),
                BatchOp::Play(cue) => cues.push((index, cue)),
            }
        }
        if cues.is_empty() { Self::Objects(ops) } else { Self::ObjectsAndCues(ops, cues) }
    }
}

/// What a command did.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The command was applied, and has no result.
    Done,
    /// The object after the command.
    Object {
        /// The object.
        object: Box<ObjectView>,
        /// Whether the command spawned it.
        created: bool,
    },
    /// The id that each operation acted on.
    Ids(Vec<Name>),
    /// How many objects were removed, including descendants.
    Terminated(usize),
    /// Something was stored under a name.
    Stored {
        /// Whether the name was new.
        created: bool,
    },
}
