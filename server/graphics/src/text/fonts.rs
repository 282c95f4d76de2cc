//! Chooses the face that shows a grapheme: a font that has its characters, in the style that is asked for.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_values::{Error, Name};
use xxhash_rust::xxh3::Xxh3;

use super::{content::FontStyle, emoji::Presentation, face::Face};
use crate::{
    formats::font::Font,
    limits::{CACHED_FACES, FALLBACK_FONTS},
    panic::catch_panic,
    typography::Weight,
};

/// The version of the rules by which text is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextRules {
    /// Those of the first release, for replaying its journals. They have no emoji and no other colour glyphs, show a
    /// variable font in its default style, and know no words in Thai, Lao, Khmer or Burmese.
    First,
    /// Those of this release.
    #[default]
    Current,
}

#[derive(PartialEq, Eq, Hash)]
struct FaceKey {
    font: u128,
    weight: Option<Weight>,
    italic: bool,
    /// Whether another font of the family may be chosen.
    searches_family: bool,
}

/// The fonts of a world.
#[derive(Default)]
pub(super) struct FontSet {
    fonts: BTreeMap<Name, Font>,
    pub rules: TextRules,
    /// The hash of the fonts, their names and the rules.
    pub hash: u128,
    faces: foldhash::HashMap<FaceKey, Arc<Face>>,
}

impl FontSet {
    pub fn new(fonts: &BTreeMap<Name, Font>, rules: TextRules) -> Self {
        let mut hasher = Xxh3::with_seed(rules as u64);
        for (name, font) in fonts {
            hasher.update(name.as_bytes());
            hasher.update(&[0]);
            hasher.update(&font.id().to_le_bytes());
        }
        Self { fonts: fonts.clone(), rules, hash: hasher.digest128(), faces: foldhash::HashMap::default() }
    }

    pub fn shrink(&mut self) {
        self.faces = foldhash::HashMap::default();
    }

    /// The face that a style names.
    pub fn primary(&mut self, style: FontStyle<'_>) -> Result<Arc<Face>, Error> {
        let unknown = |name| Error::invalid(format!("there is no font {name:?}; add it to the world first")).at("font");
        let font = style.font.map_or(Ok(Font::built_in()), |name| self.fonts.get(name).ok_or_else(|| unknown(name)))?;
        Ok(self.face(&font.clone(), style, true))
    }

    /// The face that shapes what another has failed on.
    pub fn last_resort(&mut self, style: FontStyle<'_>) -> Arc<Face> {
        self.face(Font::built_in(), style, false)
    }

    pub fn built_in_emoji(&mut self) -> Arc<Face> {
        self.face(Font::built_in_emoji(), FontStyle { font: None, weight: None, italic: false }, false)
    }

    /// The face for a grapheme that is an emoji, or that the style's [`Self::primary`] face lacks.
    pub fn fallback(&mut self, grapheme: &str, presentation: Presentation, style: FontStyle<'_>) -> Arc<Face> {
        let search = |count| self.search(grapheme, count, presentation, style.font).map(|font| (font.clone(), count));
        let Some((font, count)) = catch_panic(|| search(usize::MAX).or_else(|| search(1))).flatten() else {
            return self.last_resort(style);
        };
        if font.description().has_color {
            return self.face(&font, style, false);
        }
        // The bold of a family may lack a character that its regular has.
        let relative = self.face(&font, style, true);
        let is_usable = catch_panic(|| has_characters(&relative.font, grapheme, count)).unwrap_or(false);
        if is_usable { relative } else { self.face(&font, style, false) }
    }

    /// The first font that has the first `count` characters of a grapheme.
    fn search(&self, grapheme: &str, count: usize, presentation: Presentation, name: Option<&Name>) -> Option<&Font> {
        let (chosen, built_in) = (name.and_then(|name| self.fonts.get(name)), Font::built_in());
        let all = || self.fonts.values().take(FALLBACK_FONTS);
        let is_blank = |font: &Font| presentation != Presentation::Text && font.description().is_only_svg;
        let has = |font: &&Font| !is_blank(font) && has_characters(font, grapheme, count);
        let text_font = || [chosen.unwrap_or(built_in)].into_iter().chain(all()).chain([built_in]).find(has);
        let color_font = || chosen.into_iter().chain(all()).filter(|font| font.description().has_color).find(has);
        let emoji_font = || Some(Font::built_in_emoji()).filter(has);
        match presentation {
            Presentation::Text => text_font(),
            Presentation::Symbol => text_font().or_else(emoji_font),
            Presentation::Emoji => {
                let world_font = || chosen.filter(has).or_else(color_font).or_else(|| all().find(has));
                world_font().or_else(text_font).or_else(emoji_font)
            }
            Presentation::Selected => color_font().or_else(text_font).or_else(emoji_font),
            Presentation::Sequence => color_font().or_else(emoji_font).or_else(text_font),
        }
    }

    fn face(
        &mut self,
        font: &Font,
        FontStyle { weight, italic, .. }: FontStyle<'_>,
        searches_family: bool,
    ) -> Arc<Face> {
        let key = FaceKey { font: font.id(), weight, italic, searches_family };
        if let Some(face) = self.faces.get(&key) {
            return face.clone();
        }
        let own = font.description();
        let wanted = weight.unwrap_or_else(|| own.nearest_weight(Weight::NORMAL));
        let face = Arc::new(match self.rules {
            TextRules::First => Face::unstyled(font),
            TextRules::Current if searches_family && (weight.is_some() || italic) => {
                let others = self.fonts.values().take(FALLBACK_FONTS);
                Face::new(font.closest_relative(others, wanted, italic || own.is_italic), wanted, italic)
            }
            TextRules::Current => Face::new(font, wanted, italic),
        });
        if self.faces.len() >= CACHED_FACES {
            self.faces.clear();
        }
        self.faces.insert(key, face.clone());
        face
    }
}

/// Whether a font has the first `count` characters of a grapheme, apart from joiners and variation selectors.
pub(super) fn has_characters(font: &Font, grapheme: &str, count: usize) -> bool {
    let is_visible = |character: &char| !matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}');
    grapheme.chars().filter(is_visible).take(count).all(|character| font.has(character))
}
