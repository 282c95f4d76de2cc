//! Chooses the fonts for the text of an SVG, among the world's and the built-in ones.

use std::sync::OnceLock;

use resvg::usvg::{self, FontData, FontFamily, FontKey, FontResolver, FontStyle};
use spritecast_values::Name;

use crate::{formats::font::Font, limits::FALLBACK_FONTS, typography::Weight};

type GetFont = fn() -> &'static Font;

/// The keys of the world's fonts are their indexes, and those of the built-in ones lie past them.
const BUILT_IN_KEYS: [(u64, GetFont); 3] =
    [(u64::MAX, Font::built_in), (u64::MAX - 1, Font::built_in_bold), (u64::MAX - 2, Font::built_in_emoji)];

/// Answers usvg's requests for fonts, and notes what it could not serve.
pub(super) struct Fonts<'a> {
    world: &'a [(Name, Font)],
    missing_character: OnceLock<char>,
    missing_italic: OnceLock<()>,
}

impl<'a> Fonts<'a> {
    pub fn new(world: &'a [(Name, Font)]) -> Self {
        Self { world, missing_character: OnceLock::new(), missing_italic: OnceLock::new() }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let advice = "add such a font to the world, and then the SVG again";
        let character =
            self.missing_character.get().map(|missing| format!("no font has the SVG's {missing:?}; {advice}"));
        let italic = self
            .missing_italic
            .get()
            .map(|()| format!("the SVG's italic text is upright, for lack of an italic font; {advice}"));
        character.into_iter().chain(italic)
    }

    fn world_fonts(&self) -> impl Iterator<Item = &'a Font> + use<'a> {
        self.world.iter().take(FALLBACK_FONTS).map(|(_, font)| font)
    }

    /// The font that has this name in the world, or is of this family.
    fn named(&self, family: &str) -> Option<&'a Font> {
        let family = family.to_lowercase();
        let matches =
            |(name, font): &&(Name, Font)| name.eq_ignore_ascii_case(&family) || font.description().family == family;
        self.world.iter().take(FALLBACK_FONTS).find(matches).map(|(_, font)| font)
    }

    fn styled(&self, font: &'a Font, wanted: &usvg::Font) -> &'a Font {
        font.closest_relative(self.world_fonts(), Weight(wanted.weight()), wanted.style() != FontStyle::Normal)
    }

    fn key(&self, font: &Font) -> Option<FontKey> {
        let built_in = || BUILT_IN_KEYS.iter().find(|(_, get)| get().id() == font.id()).map(|(key, _)| *key);
        self.world_fonts()
            .position(|other| other.id() == font.id())
            .map(|index| index as u64)
            .or_else(built_in)
            .map(FontKey)
    }
}

impl FontResolver for Fonts<'_> {
    fn select_font(&self, wanted: &usvg::Font) -> Option<FontKey> {
        let named = wanted.families().iter().find_map(|family| match family {
            FontFamily::Named(name) => self.named(name),
            _ => None,
        });
        let font = self.styled(named.unwrap_or(Font::built_in()), wanted);
        let description = font.description();
        if wanted.style() != FontStyle::Normal && !description.is_italic && !description.has_italic_axis {
            self.missing_italic.get_or_init(|| ());
        }
        self.key(font)
    }

    fn select_fallback(&self, character: char, wanted: &usvg::Font, used: &[FontKey]) -> Option<FontKey> {
        let serves = |font: &&Font| font.has(character) && self.key(font).is_some_and(|key| !used.contains(&key));
        let Some(font) = self.world_fonts().chain(BUILT_IN_KEYS.iter().map(|(_, get)| get())).find(serves) else {
            self.missing_character.get_or_init(|| character);
            return None;
        };
        self.key(Some(self.styled(font, wanted)).filter(serves).unwrap_or(font))
    }

    fn load(&self, FontKey(key): FontKey) -> Option<FontData> {
        let built_in = BUILT_IN_KEYS.iter().find(|(other, _)| *other == key).map(|(_, get)| get());
        let font = built_in.or_else(|| self.world_fonts().nth(usize::try_from(key).ok()?))?;
        Some(FontData::new(font.clone(), 0))
    }
}
