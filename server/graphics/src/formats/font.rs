//! Validates font files, reads the family and the style of each, and provides the built-in fonts.

use std::{
    fmt,
    ops::RangeInclusive,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use skrifa::{
    FontRef, Tag,
    font::{attribute, glyph::bitmap::BitmapSource, name::NameId},
    raw::TableProvider,
};
use spritecast_values::{Base64, Error, is_default};
use xxhash_rust::xxh3::xxh3_128;

use super::{pixels::Reserve, woff};
use crate::{panic::catch_panic, typography::Weight};

pub(crate) const WEIGHT_AXIS: Tag = Tag::new(b"wght");
pub(crate) const ITALIC_AXIS: Tag = Tag::new(b"ital");
pub(crate) const SLANT_AXIS: Tag = Tag::new(b"slnt");
/// The characters of a family's name that are compared.
const FAMILY_CHARACTERS: usize = 64;
/// How many answers of [`Font::has`] a font keeps. It is a prime, so that the letters of two alphabets seldom share places.
const CACHED_CHARACTERS: usize = 1_021;

/// A TTF, OTF, WOFF or WOFF2 font, from `file` or `base64`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a font, such as {"file": "title.ttf"}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Font"))]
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
    /// The TTF or OTF file. Empty for DejaVu Sans, which is compiled into the program and never exported.
    bytes: Arc<[u8]>,
    face: skrifa::Font,
    description: Description,
    /// A direct-mapped cache for [`Font::has`]. An entry is a character's number, times two, plus one if the font has it.
    recent_characters: [AtomicU32; CACHED_CHARACTERS],
}

/// What a font says about itself.
pub(crate) struct Description {
    /// The name of the family, in lower case. It may be empty.
    pub family: String,
    /// The weights that the font has: one, unless it is variable.
    pub weights: RangeInclusive<Weight>,
    pub is_italic: bool,
    /// Whether the font is variable between upright and italic, or slanted.
    pub has_italic_axis: bool,
    /// Whether the font has glyphs with colours of their own.
    pub has_color: bool,
    /// Whether the font has glyphs that exist only as OpenType SVG, which is not drawn.
    pub is_only_svg: bool,
}

impl Font {
    /// Validates a TTF, OTF, WOFF or WOFF2 file. From a collection, the first font is used.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Self::decode_within(bytes, &|_| Ok(()))
    }

    /// Decodes as [`Self::decode`] does, and asks `reserve` for the memory that unpacking a WOFF or WOFF2 file takes.
    pub fn decode_within(bytes: &[u8], reserve: Reserve<'_>) -> Result<Self, Error> {
        let decode = || {
            let bytes: Arc<[u8]> = match woff::is_woff(bytes) {
                true => woff::unpack(bytes, reserve)?.ok_or_else(|| damaged("it does not unpack as WOFF"))?.into(),
                false => bytes.into(),
            };
            Ok(Self::new(xxh3_128(&bytes), parse(&bytes)?, bytes))
        };
        catch_panic(decode).unwrap_or_else(|| Err(damaged("its parser gave up")))
    }

    fn new(id: u128, face: skrifa::Font, bytes: Arc<[u8]>) -> Self {
        let recent_characters = [const { AtomicU32::new(u32::MAX) }; CACHED_CHARACTERS];
        Self(Arc::new(ParsedFont { id, bytes, description: Description::of(&face), face, recent_characters }))
    }

    /// The font that every world has: DejaVu Sans.
    pub(crate) fn built_in() -> &'static Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| Font::dejavu(0, dejavu::sans::regular()));
        &FONT
    }

    /// DejaVu Sans Bold.
    pub(crate) fn built_in_bold() -> &'static Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| Font::dejavu(1, dejavu::sans::bold()));
        &FONT
    }

    fn dejavu(id: u128, file: &'static [u8]) -> Self {
        Self::new(id, skrifa::Font::new(file, 0).expect("the built-in fonts are sound"), Arc::default())
    }

    /// The colour emoji that every world has: Twemoji. It is unpacked on first use.
    pub(crate) fn built_in_emoji() -> &'static Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| {
            let file = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/fonts/twemoji.woff2"));
            Font::decode(file).expect("the built-in fonts are sound")
        });
        &FONT
    }

    /// Fails for a font whose glyphs would be blank. Stored worlds may hold one, so [`Self::decode`] does not refuse it.
    pub fn check_drawable(&self) -> Result<(), Error> {
        match self.description().is_only_svg {
            true => Err(Error::invalid(
                "the font has its glyphs only as SVG, which is not supported; use its COLR or its bitmap version",
            )),
            false => Ok(()),
        }
    }

    /// A spec that embeds the font's file.
    pub fn to_spec(&self) -> FontSpec {
        FontSpec { file: None, base64: Some(Base64(self.0.bytes.clone())) }
    }

    /// The bytes that the font holds.
    pub fn memory(&self) -> usize {
        size_of::<ParsedFont>() + self.0.bytes.len() + self.0.description.family.len()
    }

    /// The hash of the font's TTF or OTF file.
    pub fn id(&self) -> u128 {
        self.0.id
    }

    pub(crate) fn face(&self) -> &skrifa::Font {
        &self.0.face
    }

    pub(crate) fn description(&self) -> &Description {
        &self.0.description
    }

    /// Whether the font has a glyph for a character.
    pub(crate) fn has(&self, character: char) -> bool {
        let entry = &self.0.recent_characters[character as usize % CACHED_CHARACTERS];
        let cached = entry.load(Relaxed);
        if cached >> 1 == u32::from(character) {
            return cached & 1 == 1;
        }
        let is_present = self.has_in_charmap(character);
        entry.store(u32::from(character) << 1 | u32::from(is_present), Relaxed);
        is_present
    }

    fn has_in_charmap(&self, character: char) -> bool {
        self.0.face.charmap().map_unicode(character).is_some_and(|id| id.to_u32() != 0)
    }

    /// The font of this one's family that fits a style best, among `others` and the built-in fonts. Among equals it is
    /// this one.
    pub(crate) fn closest_relative<'a>(
        &'a self,
        others: impl Iterator<Item = &'a Self>,
        weight: Weight,
        italic: bool,
    ) -> &'a Self {
        let family = &self.description().family;
        let others = others.chain([Self::built_in(), Self::built_in_bold()]);
        let relatives = others.filter(|other| !family.is_empty() && other.description().family == *family);
        let closest =
            [self].into_iter().chain(relatives).min_by_key(|font| font.description().mismatch(weight, italic));
        closest.unwrap_or(self)
    }

    /// Whether this is DejaVu Sans or its bold, as the program holds them.
    pub(crate) fn is_dejavu(&self) -> bool {
        self.0.bytes.is_empty()
    }
}

/// The TTF or OTF file.
impl AsRef<[u8]> for Font {
    fn as_ref(&self) -> &[u8] {
        match self.0.id {
            0 => dejavu::sans::regular(),
            1 => dejavu::sans::bold(),
            _ => &self.0.bytes,
        }
    }
}

impl Description {
    fn of(face: &skrifa::Font) -> Self {
        let (attributes, axes) = (face.default_attributes(), face.axes());
        let name = |id| Some(face.names().get(id)?.english_or_first()?.name());
        let family = name(NameId::TYPOGRAPHIC_FAMILY_NAME).or_else(|| name(NameId::FAMILY_NAME));
        let family = family.map(|name| name.chars().take(FAMILY_CHARACTERS).flat_map(char::to_lowercase).collect());
        let [lightest, boldest] = axes
            .get_by_tag(WEIGHT_AXIS)
            .map_or([attributes.weight.value(); 2], |axis| [axis.min_value(), axis.max_value()])
            .map(Weight::nearest);
        let has_color = !face.color_glyphs().is_empty()
            || matches!(face.bitmap_strikes().source(), Some(BitmapSource::Cbdt | BitmapSource::Sbix));
        Self {
            family: family.unwrap_or_default(),
            weights: lightest..=boldest.max(lightest),
            is_italic: attributes.style != attribute::Style::Normal,
            has_italic_axis: axes.get_by_tag(ITALIC_AXIS).is_some()
                || axes.get_by_tag(SLANT_AXIS).is_some_and(|axis| axis.min_value() < 0.0),
            has_color,
            is_only_svg: !has_color && has_blank_svg_glyph(face).unwrap_or(false),
        }
    }

    /// The font's weight that is nearest to this one.
    pub fn nearest_weight(&self, weight: Weight) -> Weight {
        weight.clamp(*self.weights.start(), *self.weights.end())
    }

    /// How badly the font fits a style, by the font matching of CSS. Of a family, the font with the least is chosen.
    pub fn mismatch(&self, weight: Weight, italic: bool) -> impl Ord + use<> {
        let (wanted, found) = (weight.0, self.nearest_weight(weight).0);
        let is_in_preferred_direction = match wanted {
            ..400 => found <= wanted,
            400..=500 => (wanted..=500).contains(&found),
            _ => found >= wanted,
        };
        let is_bolder_than_normal = wanted <= 500 && found > wanted.max(500);
        let has_slant = self.is_italic == italic || (italic && self.has_italic_axis);
        (!has_slant, !is_in_preferred_direction, is_bolder_than_normal, found.abs_diff(wanted))
    }
}

/// Whether the first glyph that has an SVG has no outline to show in its place.
fn has_blank_svg_glyph(face: &skrifa::Font) -> Option<bool> {
    let glyph = face.tables().svg().ok()?.svg_document_list().ok()?.document_records().first()?.start_glyph_id();
    let bounds = face.outline_glyphs().get(glyph.into()).and_then(|outline| outline.extents().ok());
    Some(bounds.is_none_or(|bounds| bounds.width == 0.0))
}

fn parse(bytes: &Arc<[u8]>) -> Result<skrifa::Font, Error> {
    let unknown = || {
        Error::invalid(
            "this is not a font; send a whole TTF or OTF file, or a WOFF or WOFF2 one (with curl: --data-binary)",
        )
    };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_of_characters_agrees_with_the_charmap() {
        let (font, mut random) = (Font::dejavu(0, dejavu::sans::regular()), fastrand::Rng::with_seed(1));
        let mut answers = [0; 2];
        // Few enough characters that many are asked for again, and enough that many share a place.
        let characters: Vec<_> = (0..3_000).map(|_| random.char('\0'..'\u{3000}')).chain(['\0', char::MAX]).collect();
        for _ in 0..30_000 {
            let character = characters[random.usize(..characters.len())];
            assert_eq!(font.has(character), font.has_in_charmap(character), "{character:?}");
            answers[usize::from(font.has(character))] += 1;
        }
        assert!(answers.iter().all(|&count| count > 1_000), "{answers:?}");
    }
}
