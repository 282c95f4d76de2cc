//! Validates TTF and OTF files, and provides the built-in font.

use std::{
    fmt,
    sync::{Arc, LazyLock},
};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use skrifa::{FontRef, raw::TableProvider};
use spritecast_values::{Base64, Error, is_default};
use xxhash_rust::xxh3::xxh3_128;

use crate::panic::catch_panic;

/// A TTF or OTF font, from `file` or `base64`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = r#"a font, such as {"file": "title.ttf"}"#)]
#[schemars(rename = "Font")]
pub struct FontSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The file's bytes.
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<Base64>,
}

/// A validated font file. Cheap to clone.
#[derive(Clone)]
pub struct Font(Arc<ParsedFont>);

struct ParsedFont {
    id: u128,
    /// The file. Empty for the built-in font, which is compiled into the program and never exported.
    bytes: Arc<[u8]>,
    face: skrifa::Font,
}

impl Font {
    /// Validates a TTF or OTF file. From a collection, the first font is used.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let bytes: Arc<[u8]> = bytes.into();
        let face = catch_panic(|| parse(&bytes)).unwrap_or_else(|| Err(damaged("its parser gave up")))?;
        Ok(Self(Arc::new(ParsedFont { id: xxh3_128(&bytes), bytes, face })))
    }

    /// The font that every world has: DejaVu Sans.
    pub(crate) fn built_in() -> &'static Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| {
            let face = skrifa::Font::new(built_in_file(), 0).expect("the built-in font is sound");
            Font(Arc::new(ParsedFont { id: 0, bytes: Arc::default(), face }))
        });
        &FONT
    }

    /// A spec that embeds the font's file.
    pub fn to_spec(&self) -> FontSpec {
        FontSpec { file: None, base64: Some(Base64(self.0.bytes.clone())) }
    }

    /// The bytes that the font holds.
    pub fn memory(&self) -> usize {
        size_of::<ParsedFont>() + self.0.bytes.len()
    }

    /// The hash of the font's file.
    pub fn id(&self) -> u128 {
        self.0.id
    }

    pub(crate) fn face(&self) -> &skrifa::Font {
        &self.0.face
    }
}

pub(super) fn built_in_file() -> &'static [u8] {
    dejavu::sans::regular()
}

fn parse(bytes: &Arc<[u8]>) -> Result<skrifa::Font, Error> {
    if bytes.starts_with(b"wOF") {
        return Err(Error::invalid("WOFF fonts are not supported; use the font's TTF or OTF file"));
    }
    let unknown = || Error::invalid("this is not a font; send a whole TTF or OTF file (with curl: --data-binary)");
    let tables = FontRef::from_index(bytes, 0).map_err(|_| unknown())?;
    for record in tables.table_directory().table_records() {
        if u64::from(record.offset()) + u64::from(record.length()) > bytes.len() as u64 {
            return Err(damaged("it ends before its tables do"));
        }
    }
    if !tables.head().is_ok_and(|head| (16..=16_384).contains(&head.units_per_em())) || tables.hmtx().is_err() {
        return Err(damaged("its measures are missing"));
    }
    let shared: Arc<dyn AsRef<[u8]> + Send + Sync> = Arc::new(bytes.clone());
    let face = skrifa::Font::new(shared, 0).ok_or_else(unknown)?;
    if !face.charmap().has_unicode() {
        return Err(damaged("it does not say which characters it has"));
    }
    if face.outline_glyphs().get(skrifa::GlyphId::NOTDEF).is_none() && face.bitmap_strikes().is_empty() {
        return Err(damaged("it has no letters"));
    }
    Ok(face)
}

fn damaged(cause: &str) -> Error {
    Error::invalid(format!("the font is damaged or cut off ({cause}); get the file again, and send it whole"))
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Font({:032x})", self.0.id)
    }
}

impl Serialize for Font {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Base64(self.0.bytes.clone()).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Font {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::decode(&Base64::deserialize(from)?.0).map_err(de::Error::custom)
    }
}
