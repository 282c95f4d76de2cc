//! Every way to change a world between ticks.

use serde::{Deserialize, Serialize};

use crate::{
    Font, ObjectView, Script, Sprite, Viewer,
    spec::{Input, LoadedScene, Name, Op, Screen, ScreenPatch, SettingsPatch, Stamp},
};

/// One change, applied whole or not at all. Slow work such as decoding is done before it is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Changes one object. Gives [`Outcome::Object`], or for a delete [`Outcome::Done`].
    Object(Op),
    /// Changes many objects. Gives [`Outcome::Ids`]; the place of an error starts with an index.
    Objects(Vec<Op>),
    /// Terminates the objects with this tag, or all of them. Gives [`Outcome::Terminated`].
    Clear(Option<Name>),
    /// Changes the world's own fields.
    Configure(SettingsPatch),
    /// Starts again from a scene. Viewers stay, and event numbers go on.
    Replace(Box<LoadedScene>),
    /// Adds or replaces a sprite. Gives [`Outcome::Stored`].
    PutSprite(Name, Sprite),
    /// Removes a sprite that nothing uses.
    DeleteSprite(Name),
    /// Paints looks onto a sprite.
    Draw(Name, Vec<Stamp>),
    /// Adds or replaces a font. Gives [`Outcome::Stored`].
    PutFont(Name, Font),
    /// Removes a font that nothing names.
    DeleteFont(Name),
    /// Adds or replaces a script, and switches it back on where it has failed. Gives [`Outcome::Stored`].
    PutScript(Name, Script),
    /// Removes a script that no object names.
    DeleteScript(Name),
    /// Adds or resets a screen. Gives [`Outcome::Stored`].
    PutScreen(Name, Screen),
    /// Changes a screen.
    PatchScreen(Name, ScreenPatch),
    /// Removes a screen, and terminates its objects.
    DeleteScreen(Name),
    /// A viewer arrives.
    Join(Viewer),
    /// The viewer of this id goes, and lets go of its keys and buttons.
    Leave(Name),
    /// A viewer acts. One that the world does not know joins first.
    Input(Viewer, Input),
}

/// What a command did.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It was applied, and there is no more to say.
    Done,
    /// The object as it now is.
    Object {
        /// The object.
        object: Box<ObjectView>,
        /// Whether the command spawned it.
        created: bool,
    },
    /// The id that each operation acted on.
    Ids(Vec<Name>),
    /// How many objects left, children included.
    Terminated(usize),
    /// Something was stored under a name.
    Stored {
        /// Whether the name was new.
        created: bool,
    },
}
