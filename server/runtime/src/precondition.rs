//! Versions of the things in a world, and the conditions on them under which a write is applied.

use serde::Serialize;
use spritecast_engine::{
    ObjectView, PictureFormat, Script, Sound, Sprite, World,
    spec::{Name, Screen, json},
};
use xxhash_rust::xxh3::xxh3_64;

/// A hash of all that a read of something answers. It is the same after a restart, and on every node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(u64);

impl Version {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_64(bytes))
    }

    pub fn of_object(object: &ObjectView) -> Self {
        Self::of_json(object)
    }

    pub fn of_screen(screen: &Screen) -> Self {
        Self::of_json(screen)
    }

    pub fn of_script(script: &Script) -> Self {
        Self::of_bytes(script.source().as_bytes())
    }

    pub fn of_sound(sound: &Sound) -> Self {
        Self(sound.id() as u64)
    }

    pub fn of_sprite(sprite: &Sprite, format: PictureFormat) -> Self {
        Self::of_json(&(sprite.id(), format as u8))
    }

    fn of_json(value: &impl Serialize) -> Self {
        Self::of_bytes(&json::to_vec(value))
    }

    /// The version in lower-case hexadecimal.
    pub fn digits(self) -> [u8; 16] {
        std::array::from_fn(|index| b"0123456789abcdef"[(self.0 >> (60 - 4 * index)) as usize % 16])
    }

    /// The version that has exactly these digits.
    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self).filter(|version| version.digits() == text.as_bytes())
    }
}

/// The versions that a condition names.
#[derive(Clone, Debug)]
pub enum Versions {
    /// Whatever exists, even if it has no version.
    Any,
    Listed(Vec<Version>),
}

/// What a caller expects of the thing that a request is about.
#[derive(Clone, Debug)]
pub struct Conditions {
    pub one_of: Option<Versions>,
    pub none_of: Option<Versions>,
}

/// The present state of the thing that a request is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Missing,
    /// It exists, and may have a version.
    Present(Option<Version>),
}

/// The condition that does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unmet {
    #[error("it does not exist; create it without this condition")]
    Missing,
    #[error("it is not in that version; read it again, and send its present one")]
    OtherVersion,
    #[error("it has no versions; send * to ask only that it exists")]
    Unversioned,
    #[error("it exists, or is in that version; choose another name, or leave this condition out")]
    Excluded,
}

impl Versions {
    fn contain(&self, presence: Presence) -> bool {
        match (self, presence) {
            (_, Presence::Missing) => false,
            (Self::Any, Presence::Present(_)) => true,
            (Self::Listed(listed), Presence::Present(version)) => version.is_some_and(|it| listed.contains(&it)),
        }
    }
}

impl Conditions {
    pub fn check(&self, presence: Presence) -> Result<(), Unmet> {
        if self.one_of.as_ref().is_some_and(|versions| !versions.contain(presence)) {
            Err(match presence {
                Presence::Missing => Unmet::Missing,
                Presence::Present(Some(_)) => Unmet::OtherVersion,
                Presence::Present(None) => Unmet::Unversioned,
            })
        } else if self.none_of.as_ref().is_some_and(|versions| versions.contain(presence)) {
            Err(Unmet::Excluded)
        } else {
            Ok(())
        }
    }
}

/// What a write is about. A world, a font and a viewer have no version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    World,
    Object(Name),
    Sprite(Name),
    Font(Name),
    Sound(Name),
    Screen(Name),
    Script(Name),
    Viewer(Name),
}

impl Resource {
    fn presence_in(&self, world: &World) -> Presence {
        let version = match self {
            Self::World => return Presence::Present(None),
            Self::Font(name) if world.fonts().iter().any(|(known, _)| known == name) => return Presence::Present(None),
            Self::Viewer(id) if world.viewer(id).is_ok() => return Presence::Present(None),
            Self::Font(_) | Self::Viewer(_) => return Presence::Missing,
            Self::Object(id) => world.object(id).map(|object| Version::of_object(&object)),
            Self::Sprite(name) => world.sprite(name).map(|sprite| Version::of_sprite(&sprite, PictureFormat::Png)),
            Self::Sound(name) => world.sound(name).map(|sound| Version::of_sound(&sound)),
            Self::Screen(name) => world.screen(name).map(|screen| Version::of_screen(&screen)),
            Self::Script(name) => world.script(name).map(|script| Version::of_script(&script)),
        };
        version.map_or(Presence::Missing, |version| Presence::Present(Some(version)))
    }
}

/// The conditions of one write. They are checked in the same job that applies it, so nothing comes between the two.
#[derive(Clone, Debug)]
pub struct Precondition {
    pub resource: Resource,
    pub conditions: Conditions,
    /// The write creates its resource if that is missing.
    pub creates: bool,
}

impl Precondition {
    /// `None` stands for a world that does not exist. A write that lacks something it needs passes, so that it is
    /// refused for that reason.
    pub(crate) fn check(&self, world: Option<&World>) -> Result<(), Unmet> {
        match world.map_or(Presence::Missing, |world| self.resource.presence_in(world)) {
            Presence::Missing if !self.creates || (world.is_none() && self.resource != Resource::World) => Ok(()),
            presence => self.conditions.check(presence),
        }
    }
}
