//! What an image file or an atlas says beside its pixels.

use super::{atlas::Region, delay::Delay};

/// The timing, the frames and the named animations of a file.
#[derive(Default)]
pub(crate) struct Metadata {
    /// One for each frame if there are several, or none.
    pub delays: Vec<Delay>,
    /// How often the file asks to be played. `None` for ever.
    pub passes: Option<u32>,
    pub regions: Vec<Region>,
    pub tags: Vec<Tag>,
    /// Where the pixels are not what the author of the file may expect. Each gives a cause and a cure.
    pub warnings: Vec<String>,
}

/// A named animation of a file.
pub(crate) struct Tag {
    pub name: String,
    pub frames: TagFrames,
    /// It plays there and back.
    pub bounces: bool,
    /// `None` for ever.
    pub passes: Option<u32>,
}

pub(crate) enum TagFrames {
    /// The first frame and the last, which may be the lower number.
    Span([u32; 2]),
    /// By name.
    Listed(Vec<String>),
}

impl Tag {
    /// One of Aseprite's tags. Its directions are forward, reverse, ping-pong and reverse ping-pong, from 0.
    pub fn of_aseprite(name: String, [from, to]: [u32; 2], direction: u8, repeat: u32) -> Self {
        let span = if direction % 2 == 1 { [to, from] } else { [from, to] };
        Self { name, frames: TagFrames::Span(span), bounces: direction >= 2, passes: (repeat > 0).then_some(repeat) }
    }
}
