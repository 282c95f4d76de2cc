//! Binary data inside JSON and TOML, written as Base64.

use std::{fmt, sync::Arc};

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Bytes that are written as Base64.
#[derive(Clone, PartialEq, Eq)]
pub struct Base64(pub Arc<[u8]>);

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

impl fmt::Debug for Base64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Base64({} bytes)", self.0.len())
    }
}

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&base64::display::Base64Display::new(&self.0, &BASE64))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    /// Also accepts the forms that common tools write: wrapped lines, the URL-safe alphabet and `data:` URLs.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        let payload =
            text.strip_prefix("data:").and_then(|url| url.split_once(";base64,")).map_or(&*text, |parts| parts.1);
        let standard = |symbol| match symbol {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
        let symbols: Vec<u8> = payload.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(standard).collect();
        let invalid =
            |error| de::Error::custom(format_args!("this is not Base64 ({error}); encode the file's bytes again"));
        BASE64.decode(symbols).map(|bytes| Self(bytes.into())).map_err(invalid)
    }
}

crate::schema!(Base64, "Base64", |_| { "type": "string", "contentEncoding": "base64" });
