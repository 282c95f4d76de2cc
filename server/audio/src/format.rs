//! Tells the format of a sound file by its first bytes.

use serde::Serialize;

use crate::{
    mp3, ogg,
    stream_info::{Refusal, StreamInfo},
    wav,
};

/// The format of a sound file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SoundFormat {
    /// Uncompressed.
    Wav,
    /// Vorbis or Opus.
    Ogg,
    /// MPEG layer III.
    Mp3,
}

impl SoundFormat {
    pub(crate) fn of(file: &[u8]) -> Result<Self, Refusal> {
        let other = |kind| Err(Refusal::Unsupported(kind));
        match (file, mp3::skip_tags(file)) {
            ([b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..], _) => Ok(Self::Wav),
            ([b'O', b'g', b'g', b'S', ..], _) => Ok(Self::Ogg),
            ([_, _, _, _, b'f', b't', b'y', b'p', ..], _) => other("an M4A or MP4 file"),
            ([0x1a, 0x45, 0xdf, 0xa3, ..], _) => other("a WebM or Matroska file"),
            ([b'F', b'O', b'R', b'M', ..], _) => other("an AIFF file"),
            ([b'M', b'T', b'h', b'd', ..], _) => other("a MIDI file"),
            ([0x30, 0x26, 0xb2, 0x75, ..], _) => other("a WMA file"),
            (_, [b'f', b'L', b'a', b'C', ..]) => other("a FLAC file"),
            (_, [0xff, kind, ..]) if kind & 0xf6 == 0xf0 => other("an AAC file"),
            (_, [0xff, kind, ..]) if kind & 0xe6 == 0xe4 => other("an MP2 file"),
            (_, [0xff, kind, ..]) if kind & 0xe6 == 0xe2 => Ok(Self::Mp3),
            ([b'I', b'D', b'3', ..], _) => Ok(Self::Mp3),
            _ => other("not a sound file of a known kind"),
        }
    }

    pub(crate) fn read(self, file: &[u8]) -> Result<StreamInfo, Refusal> {
        match self {
            Self::Wav => wav::read(file),
            Self::Ogg => ogg::read(file),
            Self::Mp3 => mp3::read(file),
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Wav => "audio/wav",
            Self::Ogg => "audio/ogg",
            Self::Mp3 => "audio/mpeg",
        }
    }
}
