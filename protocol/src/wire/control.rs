//! The control message, which tells a viewer what its world has set on it.

use bytes::Bytes;

use super::error::DecodeError;
use super::message::tag;
use super::reader::Reader;
use super::writer::Writer;
use crate::geometry::WorldRect;
use crate::zoom::Zoom;

/// What a viewer's gestures do to its view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Navigation {
    /// The main button and one finger are input. Other gestures scroll.
    #[default]
    Auto,
    /// A drag pans, the wheel and a pinch zoom, and a click is input.
    Map,
    /// No gesture moves the view.
    None,
}

/// What the world has set on a viewer. The default holds until a message comes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Control {
    /// What gestures do.
    pub navigation: Navigation,
    /// Whether to show an on-screen keyboard.
    pub keyboard: bool,
    /// The object that the view follows.
    pub follow: Option<String>,
    /// The part of the world that replaces the viewer's own choice.
    pub view: Option<WorldRect>,
    /// The zoom that replaces the viewer's own scale.
    pub zoom: Option<Zoom>,
}

impl Control {
    /// Whether a message from the server is of this kind.
    pub fn is_message(message: &[u8]) -> bool {
        message.first() == Some(&tag::CONTROL)
    }

    /// Encodes the message.
    pub fn encode(&self) -> Bytes {
        let flags = [self.zoom.is_some(), self.view.is_some(), self.follow.is_some(), self.keyboard];
        let flags = flags.into_iter().fold(0, |bits, flag| bits << 1 | u8::from(flag));
        let mut out = vec![tag::CONTROL, self.navigation as u8, flags];
        self.follow.iter().for_each(|id| out.text(id));
        self.view.iter().for_each(|&view| out.rect(view));
        self.zoom.iter().for_each(|zoom| out.uint(zoom.bits()));
        out.into()
    }

    /// Reads what follows the message's first byte.
    pub(crate) fn read(reader: &mut Reader) -> Result<Self, DecodeError> {
        let [navigation, flags] = reader.array()?;
        Ok(Self {
            navigation: match navigation {
                1 => Navigation::Map,
                2 => Navigation::None,
                _ => Navigation::Auto,
            },
            keyboard: flags & 1 != 0,
            follow: (flags & 2 != 0).then(|| reader.text().map(str::to_owned)).transpose()?,
            view: (flags & 4 != 0).then(|| reader.rect()).transpose()?,
            zoom: (flags & 8 != 0).then(|| reader.uint().map(Zoom::from_bits)).transpose()?,
        })
    }
}
