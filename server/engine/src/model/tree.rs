//! The objects of a world as a tree of parents and children, which an inspector reads one page at a time.

use serde::Serialize;
use spritecast_values::{Coord, Name};

/// Selects one page of one level of the tree, or of the results of a search.
#[derive(Clone, Debug, Default)]
pub struct TreeQuery {
    /// The children of this object, instead of the objects that have no parent.
    pub parent: Option<Name>,
    /// Only objects whose id, tags, sprite, text or script holds this, in any case. Without `parent`, at any depth.
    pub search: Option<String>,
    /// How many objects to pass over. Past the end, it gives the last page.
    pub offset: usize,
    /// The page that holds this object, if any does, instead of the one at `offset`.
    pub around: Option<Name>,
    /// The most objects to return.
    pub limit: usize,
}

/// One page of the tree of objects.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TreePage {
    /// How many objects all the pages hold.
    pub total: usize,
    /// How many of them come before this page.
    pub offset: usize,
    /// By screen, and then in spawn order.
    pub nodes: Vec<TreeNode>,
    /// The greatest `z` in the world, or 0 if that is greater.
    pub max_z: Coord,
}

/// A summary of an object.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TreeNode {
    /// Its id.
    pub id: Name,
    /// The screen that it is drawn on.
    pub screen: Name,
    /// `sprite`, `text`, `shape` or `tiles`, if it has a look.
    pub look: Option<&'static str>,
    /// The name of its sprite, or the start of its text.
    pub label: Option<String>,
    /// How many children it has.
    pub children: usize,
    /// Its field `visible`.
    pub visible: bool,
    /// Its script has failed.
    pub failed: bool,
}
