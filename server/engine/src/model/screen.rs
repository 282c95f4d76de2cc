//! Screens: the layers of a world, each of which can be hidden, paused or fixed to the view.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name};

use super::{
    ViewerIds,
    partial::{assign, nullable},
};

/// The name of the screen that always exists.
pub(crate) static MAIN_SCREEN: LazyLock<Name> = LazyLock::new(|| Name::trusted("main"));

/// One layer of a world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a screen's fields")]
pub struct Screen {
    /// Higher is in front; among equals, the later created.
    pub z: Coord,
    /// Whether its objects are drawn.
    pub visible: bool,
    /// Its objects do not move, age, react or run scripts.
    pub paused: bool,
    /// Its coordinates are the view's, as for a HUD.
    pub fixed: bool,
    /// While it is visible, the screens below it are paused and get no input. With `viewers` it only keeps those
    /// viewers' pointers from them.
    pub modal: bool,
    /// Shows its objects to the viewers with these ids alone. Below the role `control`, no read tells of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewers: Option<ViewerIds>,
}

impl Default for Screen {
    fn default() -> Self {
        Self { z: Coord(0.0), visible: true, paused: false, fixed: false, modal: false, viewers: None }
    }
}

/// The fields of a screen to change. `null` restores a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a screen's fields")]
pub struct ScreenPatch {
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    z: Option<Option<Coord>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    visible: Option<Option<bool>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    paused: Option<Option<bool>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    fixed: Option<Option<bool>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    modal: Option<Option<bool>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub(super) viewers: Option<Option<ViewerIds>>,
}

impl ScreenPatch {
    pub(crate) fn applied_to(self, mut screen: Screen) -> Screen {
        let default = Screen::default();
        assign(&mut screen.z, self.z, default.z);
        assign(&mut screen.visible, self.visible, default.visible);
        assign(&mut screen.paused, self.paused, default.paused);
        assign(&mut screen.fixed, self.fixed, default.fixed);
        assign(&mut screen.modal, self.modal, default.modal);
        assign(&mut screen.viewers, self.viewers.map(Some), None);
        screen
    }
}
