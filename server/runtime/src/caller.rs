//! Who makes a request, and what their role allows.

use serde::{Deserialize, Serialize};
use spritecast_engine::{Clearance, ViewerRole, spec::Name};

/// What a caller may do. Each role includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Nothing that needs a token
    None,
    /// The picture and the status
    View,
    /// Also input, objects, contacts and events
    Play,
    /// Everything
    Control,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::None, Self::View, Self::Play, Self::Control];

    /// The role of this name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(name))
    }

    /// The role that a caller with this one has as a viewer.
    pub fn of_viewer(self) -> ViewerRole {
        match self {
            Self::None | Self::View => ViewerRole::View,
            Self::Play => ViewerRole::Play,
            Self::Control => ViewerRole::Control,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::View => "view",
            Self::Play => "play",
            Self::Control => "control",
        }
    }
}

/// The sender of a request, as the transport has authenticated them.
#[derive(Clone, Debug)]
pub struct Caller {
    /// Their role in the world that the request is about.
    pub role: Role,
    /// The name on their token, which wins over any name that they give themselves.
    pub name: Option<Name>,
}

impl Caller {
    /// The server itself, as when it reloads a scene file.
    pub const SERVER: Self = Self { role: Role::Control, name: None };

    /// Below the role `control`, no read tells of a private object.
    pub fn clearance(&self) -> Clearance {
        if self.role >= Role::Control { Clearance::All } else { Clearance::Public }
    }

    pub(crate) fn require(&self, needed: Role) -> Result<(), RoleTooLow> {
        if self.role >= needed { Ok(()) } else { Err(RoleTooLow { needed, actual: self.role }) }
    }
}

/// The caller's role does not allow the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this needs the role {}, and the request has {}", needed.name(), actual.name())]
pub struct RoleTooLow {
    pub needed: Role,
    pub actual: Role,
}
