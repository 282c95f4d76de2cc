//! Lays out text as a vector image: chooses fonts, shapes the characters into glyphs, and breaks and aligns the lines.
//!
//! The stages are `content`, `itemize`, `shaper`, `lines`, `layout` and `image`. harfrust shapes, skrifa reads fonts,
//! and `breaks` asks the libraries for Unicode's line breaking. parley joins the same parts, but it cannot fill lines
//! exactly as the first release did, on which the sizes and contacts of stored worlds depend. Its versions that resolve
//! here would also bring a second skrifa and a second read-fonts into the build.

mod breaks;
mod color;
mod content;
mod display_glyph;
mod emoji;
mod face;
mod fonts;
mod glyph_cache;
mod glyph_outline;
mod image;
mod itemize;
mod layout;
mod lines;
mod runs;
mod shaper;

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use spritecast_values::{Error, Name};

pub use self::fonts::TextRules;
use self::{
    color::{PictureCache, SPRITE_UNITS},
    content::Content,
    fonts::FontSet,
    glyph_cache::GlyphCache,
    image::text_image,
    layout::{Layout, lay_out},
    shaper::Shaper,
};
use crate::{
    formats::font::Font,
    look::{Pose, Style},
    rich_text::Text,
    sprite::frame::FrameImage,
    vector::{
        image::VectorImage,
        picture::{PlacedPicture, distinct_cost},
    },
};

/// Dead entries are not removed from fewer [`TextLayouter::letters`] than this.
const MIN_PRUNE_LEN: usize = 256;

/// The image of the letters of a text, and the places of its inline sprites.
struct Letters {
    image: Weak<VectorImage>,
    /// For each sprite that shows: its index among those of the text, its bottom left, and its height.
    sprites: Vec<(usize, [f64; 2], f64)>,
}

/// Lays out text in one set of fonts, and caches shaping plans and glyphs from one text to the next.
#[derive(Default)]
pub(crate) struct TextLayouter {
    fonts: FontSet,
    shaper: Shaper,
    glyphs: GlyphCache,
    pictures: PictureCache,
    /// Those of the texts with inline sprites, so that the next frame of an animation needs no layout.
    letters: foldhash::HashMap<u128, Letters>,
    /// The length at which `letters` is pruned next.
    prune_at: usize,
}

impl TextLayouter {
    pub fn new(fonts: &BTreeMap<Name, Font>, rules: TextRules) -> Self {
        Self { fonts: FontSet::new(fonts, rules), ..Self::default() }
    }

    /// The hash of all the fonts, their names and the rules.
    pub fn fonts_hash(&self) -> u128 {
        self.fonts.hash
    }

    pub fn memory(&self) -> usize {
        let letters = self.letters.capacity() * (size_of::<(u128, Letters)>() + size_of::<VectorImage>());
        self.glyphs.memory() + self.pictures.memory() + letters
    }

    pub fn shrink(&mut self) {
        self.fonts.shrink();
        *self = Self { fonts: std::mem::take(&mut self.fonts), ..Self::default() };
    }

    /// The image of a text that has no inline sprites.
    pub fn lay_out(&mut self, text: &Text, style: &Style, pose: &Pose) -> Result<VectorImage, Error> {
        let content = Content::new(text, style, &[]);
        let layout = lay_out(&content, style, &mut self.fonts, &mut self.shaper)?;
        self.image(&content, &layout, style, pose)
    }

    /// The image of a text whose inline sprites show these frames. `key` covers all that it depends on but the pixels of
    /// the frames.
    pub fn lay_out_with_sprites(
        &mut self,
        (text, style, pose): (&Text, &Style, &Pose),
        frames: &[&FrameImage],
        key: u128,
    ) -> Result<VectorImage, Error> {
        let image = match self.letters.get(&key).and_then(|letters| letters.image.upgrade()) {
            Some(image) => image,
            None => self.insert_letters(key, &Content::new(text, style, frames), style, pose)?,
        };
        let mut sprites = Vec::with_capacity(frames.len());
        let mut budget = image::PictureBudget::after(distinct_cost(&image.pictures));
        for &(index, origin, height) in &self.letters[&key].sprites {
            let (picture, scale) = (self.pictures.frame(frames[index]), height / f64::from(SPRITE_UNITS));
            sprites.push(PlacedPicture {
                picture: budget.admit(picture)?,
                origin,
                scale,
                opacity: 255,
                is_solid: true,
            });
        }
        Ok(VectorImage::over(image, sprites))
    }

    fn insert_letters(
        &mut self,
        key: u128,
        content: &Content<'_>,
        style: &Style,
        pose: &Pose,
    ) -> Result<Arc<VectorImage>, Error> {
        let layout = lay_out(content, style, &mut self.fonts, &mut self.shaper)?;
        let image = Arc::new(self.image(content, &layout, style, pose)?);
        let sprites = layout.glyphs.iter().filter_map(|glyph| {
            content.parts[glyph.part].sprite.map(|sprite| (sprite.index, glyph.origin, glyph.size))
        });
        if self.letters.len() >= self.prune_at {
            self.letters.retain(|_, letters| letters.image.strong_count() > 0);
            self.prune_at = MIN_PRUNE_LEN.max(2 * self.letters.len());
        }
        self.letters.insert(key, Letters { image: Arc::downgrade(&image), sprites: sprites.collect() });
        Ok(image)
    }

    fn image(
        &mut self,
        content: &Content<'_>,
        layout: &Layout,
        style: &Style,
        pose: &Pose,
    ) -> Result<VectorImage, Error> {
        let emoji = layout.glyphs.iter().any(|glyph| glyph.emoji.is_some()).then(|| self.fonts.built_in_emoji());
        let caches = (&mut self.glyphs, &mut self.pictures);
        text_image(caches, &content.parts, layout, emoji.as_deref(), style, pose)
    }
}
