//! The hello, which is the first message of a stream, and the negotiation of the codec that it announces.

use bytes::Bytes;

use super::VERSION;
use super::error::DecodeError;
use super::reader::Reader;
use super::writer::Writer;

const MAGIC: &[u8] = b"\0spritecast";

/// The close code of a stream whose session another connection has taken over.
pub const SESSION_TAKEN: u16 = 4000;

/// How pictures are sent. Every codec is lossless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Codec {
    /// Sends the pixels that changed, many of them as copies from the previous picture.
    Pixels,
    /// Sends each image once, and then only where the images are.
    Sprites,
    /// Sends each image and glyph once, and then what to draw with them, at no particular size.
    Vector,
}

/// The client has offered no codec that this release knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown codec: use \"auto\", \"pixels\", \"sprites\" or \"vector\"")]
pub struct UnknownCodec;

impl Codec {
    /// The codec's name in queries, flags and statistics.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pixels => "pixels",
            Self::Sprites => "sprites",
            Self::Vector => "vector",
        }
    }

    /// Chooses a codec from the query parameter `codec`, a comma-separated list: the first name that is known wins. A
    /// client that makes no offer gets `pixels`, which every client knows. `auto` means `sprites`, because
    /// clients that know no other may send it.
    pub fn negotiate(offer: Option<&str>) -> Result<Self, UnknownCodec> {
        let known = |name| match name {
            "pixels" => Some(Self::Pixels),
            "sprites" | "auto" => Some(Self::Sprites),
            "vector" => Some(Self::Vector),
            _ => None,
        };
        offer.map_or(Some(Self::Pixels), |offer| offer.split(',').find_map(known)).ok_or(UnknownCodec)
    }
}

/// What a viewer may do. Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// May watch.
    View,
    /// May also send input.
    Play,
    /// May do everything.
    Control,
}

/// The server's first message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hello {
    /// The id by which events refer to this viewer.
    pub viewer: String,
    /// What this viewer may do.
    pub role: Role,
    /// The codec that the server chose.
    pub codec: Codec,
}

impl Hello {
    /// Encodes the message.
    pub fn encode(&self) -> Bytes {
        let mut out = MAGIC.to_vec();
        out.extend([VERSION, self.codec as u8, self.role as u8]);
        out.text(&self.viewer);
        out.into()
    }

    /// Encodes the message for a viewer that has a session, with the secret that continues that.
    pub fn encode_with_secret(&self, secret: &str) -> Bytes {
        let mut out = self.encode().to_vec();
        out.text(secret);
        out.into()
    }

    /// Decodes the message.
    pub fn decode(message: &[u8]) -> Result<Self, DecodeError> {
        Self::decode_with_secret(message).map(|(hello, _)| hello)
    }

    /// Decodes the message, and the secret of the viewer's session if it has one.
    pub fn decode_with_secret(message: &[u8]) -> Result<(Self, Option<&str>), DecodeError> {
        let mut reader = Reader(message.strip_prefix(MAGIC).ok_or(DecodeError::NotSpritecast)?);
        let version = reader.byte()?;
        if version != VERSION {
            return Err(DecodeError::Version(version));
        }
        let [codec, role] = reader.array()?.map(usize::from);
        let hello = Self {
            codec: *[Codec::Pixels, Codec::Sprites, Codec::Vector]
                .get(codec)
                .ok_or(DecodeError::Malformed("unknown codec"))?,
            role: *[Role::View, Role::Play, Role::Control].get(role).ok_or(DecodeError::Malformed("unknown role"))?,
            viewer: reader.text()?.to_owned(),
        };
        Ok((hello, reader.text().ok()))
    }
}
