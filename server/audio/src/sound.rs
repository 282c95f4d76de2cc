//! A checked sound file, and the form in which scenes and requests give one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spritecast_values::{Base64, Error, is_default};
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    format::SoundFormat,
    limits,
    stream_info::{Refusal, StreamInfo},
};

const CONVERT: &str = "convert it, as with: ffmpeg -i FILE -vn -ar 48000 -ac 2 sound.ogg";

/// A WAV, Ogg or MP3 sound, from `file` or `base64`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a sound, such as {"file": "ding.ogg"}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Sound"))]
pub struct SoundSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The file's bytes.
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<Base64>,
}

/// A sound file whose headers say that browsers play it. Cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "SoundSpec", try_from = "SoundSpec")]
pub struct Sound {
    file: Base64,
    id: u128,
    format: SoundFormat,
    seconds: f64,
}

impl Sound {
    pub fn new(file: Arc<[u8]>) -> Result<Self, Error> {
        if file.len() > limits::FILE_BYTES {
            return Err(Error::limit(format!(
                "the file is past the limit of {} MiB; {CONVERT}",
                limits::FILE_BYTES >> 20
            )));
        }
        let format = SoundFormat::of(&file).map_err(refuse)?;
        let StreamInfo { channels, sample_rate, samples } = format.read(&file).map_err(refuse)?;
        if !limits::CHANNELS.contains(&channels) || !limits::SAMPLE_RATES.contains(&sample_rate) {
            let cause = format!("the sound has {channels} channels at {sample_rate} Hz, which not every browser plays");
            return Err(Error::invalid(format!("{cause}; {CONVERT}")));
        }
        let seconds = samples as f64 / f64::from(sample_rate);
        if samples == 0 {
            return Err(refuse(Refusal::Damaged));
        } else if seconds > limits::SECONDS {
            let cause = format!("the sound lasts {:.0} s, past the limit of {} s", seconds.ceil(), limits::SECONDS);
            return Err(Error::limit(format!("{cause}; cut it shorter")));
        }
        Ok(Self { id: xxh3_128(&file), file: Base64(file), format, seconds })
    }

    pub fn file(&self) -> &Arc<[u8]> {
        &self.file.0
    }

    /// The hash of the file.
    pub fn id(&self) -> u128 {
        self.id
    }

    pub fn format(&self) -> SoundFormat {
        self.format
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The bytes that the sound holds.
    pub fn memory(&self) -> usize {
        self.file().len()
    }
}

fn refuse(refusal: Refusal) -> Error {
    Error::invalid(match refusal {
        Refusal::Damaged => {
            "the sound is empty, damaged or cut off; send the whole file (with curl: --data-binary)".into()
        }
        Refusal::Unsupported(kind) => format!("this is {kind}, and a sound is WAV, Ogg or MP3; {CONVERT}"),
    })
}

impl From<Sound> for SoundSpec {
    fn from(sound: Sound) -> Self {
        Self { file: None, base64: Some(sound.file) }
    }
}

/// A `file` has to have been read into `base64` by now.
impl TryFrom<SoundSpec> for Sound {
    type Error = Error;

    fn try_from(SoundSpec { file: _, base64 }: SoundSpec) -> Result<Self, Error> {
        Self::new(base64.ok_or_else(|| Error::invalid("the sound has no source; give file or base64"))?.0)
    }
}
