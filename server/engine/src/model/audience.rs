//! Who is shown a private object, and how that makes their pictures differ.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_protocol::PrivateLayer;
use spritecast_values::{List, Name};

use super::limits;

/// The ids of the viewers to whom alone something is shown.
pub type ViewerIds = List<Name, 0, { limits::LISTED_VIEWERS }>;

/// Whom a display list is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Audience {
    /// Anybody, so it has no private object. For the viewers named here, those come as [`Layers`].
    Shared(Arc<[Name]>),
    /// One viewer, whose private objects are in it.
    Viewer(Name),
}

impl Default for Audience {
    fn default() -> Self {
        Self::Shared(Arc::default())
    }
}

impl Audience {
    /// The viewer whose private objects are in the list.
    pub fn viewer(&self) -> Option<&Name> {
        if let Self::Viewer(id) = self { Some(id) } else { None }
    }

    /// The viewers who get a layer if they need one.
    pub fn members(&self) -> &[Name] {
        if let Self::Shared(ids) = self { ids } else { &[] }
    }
}

/// The viewers whose picture differs from a shared display list, by their ids.
pub type Layers = BTreeMap<Name, ViewerLayer>;

/// How one viewer's picture differs from a shared display list.
#[derive(Clone, Debug)]
pub enum ViewerLayer {
    /// It has these items too.
    Items(PrivateLayer),
    /// It takes a list of its own, as when the view follows a private object.
    NeedsOwnList,
}

/// Which objects a read may tell of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clearance {
    /// All of them.
    #[default]
    All,
    /// None that is private, whomever it is shown to.
    Public,
}
