//! The codecs that a program can name. The type cannot gain a variant, so `vector` has methods of its own.

use spritecast_protocol::{self as protocol, UnknownCodec};

/// How pictures are sent. Both codecs are lossless. For a third, see [`Options::vector`](crate::Options::vector).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Codec {
    /// Sends the pixels that changed, many of them as copies from the previous picture.
    Pixels,
    /// Sends each image once, and then only where the images are.
    Sprites,
}

impl Codec {
    /// The value of the query parameter `codec` with which a client accepts both of these codecs.
    pub const OFFER_ALL: &str = "sprites,pixels";

    /// The codec's name in queries, flags and statistics.
    pub const fn name(self) -> &'static str {
        self.on_wire().name()
    }

    /// Chooses a codec from the query parameter `codec`, a comma-separated list: the first name that is known wins. A
    /// client that makes no offer gets `pixels`, which every client knows.
    pub fn negotiate(offer: Option<&str>) -> Result<Self, UnknownCodec> {
        let Some(offer) = offer else { return Ok(Self::Pixels) };
        let known = offer.split(',').filter_map(|name| protocol::Codec::negotiate(Some(name)).ok());
        known.filter(|&codec| codec != protocol::Codec::Vector).map(Self::nearest).next().ok_or(UnknownCodec)
    }

    pub(crate) const fn on_wire(self) -> protocol::Codec {
        match self {
            Self::Pixels => protocol::Codec::Pixels,
            Self::Sprites => protocol::Codec::Sprites,
        }
    }

    /// `vector` counts as `sprites`, since it also sends each image once.
    pub(crate) fn nearest(codec: protocol::Codec) -> Self {
        if codec == protocol::Codec::Pixels { Self::Pixels } else { Self::Sprites }
    }
}
