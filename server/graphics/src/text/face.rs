//! A font at one weight and slant: an instance of a variable font, or a font that is thickened or slanted by geometry.

use skrifa::font::Variation;
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    formats::font::{Font, ITALIC_AXIS, SLANT_AXIS, WEIGHT_AXIS},
    panic::catch_panic,
    typography::Weight,
};

/// From this weight on, a font that is lighter than it is thickened.
const MIN_BOLD: Weight = Weight(600);
/// What an italic asks of a font's axis of slant, in degrees anticlockwise, as in CSS.
const ITALIC_SLANT: f32 = -14.0;

pub(super) struct Face {
    /// Identifies the outlines and the metrics.
    pub id: u128,
    pub font: Font,
    /// The font at the face's place on its axes.
    pub instance: skrifa::Font,
    pub units_per_em: f64,
    pub is_thickened: bool,
    pub is_slanted: bool,
    /// Whether the last letter of a line may lean past its advance, because an italic was asked for.
    pub leans: bool,
    /// Whether glyphs are drawn in their own colours.
    pub has_color: bool,
    /// The space that the letters need above and below the baseline, in ems.
    pub extents: [f64; 2],
    /// What the font asks for between lines, in ems, added to each of `extents`.
    pub spaced_extents: [f64; 2],
}

impl Face {
    /// The font's default instance, in one colour.
    pub fn unstyled(font: &Font) -> Self {
        Self::of_instance(font, font.face().clone())
    }

    /// The font as near as it comes to a weight, and made italic if that is asked for and it is not.
    pub fn new(font: &Font, weight: Weight, italic: bool) -> Self {
        let (description, axes) = (font.description(), font.face().axes());
        let (own_weight, needs_slant) = (description.nearest_weight(weight), italic && !description.is_italic);
        let slant = match axes.get_by_tag(ITALIC_AXIS) {
            Some(_) => Variation::new(ITALIC_AXIS, 1.0),
            None => Variation::new(SLANT_AXIS, ITALIC_SLANT),
        };
        let variations = [Variation::new(WEIGHT_AXIS, own_weight.0.into()), slant];
        let variations = &variations[..1 + usize::from(needs_slant)];
        let instance = catch_panic(|| font.face().instance_builder().variations(variations).build())
            .filter(|instance| instance.normalized_coords().iter().any(|place| place.to_bits() != 0));
        let is_default_instance = instance.is_none();
        let face = Self::of_instance(font, instance.unwrap_or_else(|| font.face().clone()));
        let is_thickened = weight >= MIN_BOLD && own_weight < MIN_BOLD && !description.has_color;
        let is_slanted = needs_slant && !description.has_italic_axis && !description.has_color;
        let id = match is_default_instance && !is_thickened && !is_slanted {
            true => font.id(),
            false => {
                let style = [own_weight.0, is_thickened.into(), needs_slant.into()];
                font.id() ^ xxh3_128(bytemuck::bytes_of(&style))
            }
        };
        let has_color = description.has_color;
        Self { id, is_thickened, is_slanted, leans: italic && !has_color, has_color, ..face }
    }

    fn of_instance(font: &Font, instance: skrifa::Font) -> Self {
        let units_per_em = f64::from(instance.units_per_em());
        let line = catch_panic(|| instance.metrics().h_line()).flatten();
        let extents = |share_of_gap: f64| {
            line.as_ref().map_or([1.0, 0.25], |line| {
                let leading = line.line_gap.to_f64().max(0.0) * share_of_gap;
                [line.ascender.to_f64(), line.descender.to_f64()].map(|units| (units.abs() + leading) / units_per_em)
            })
        };
        Self {
            id: font.id(),
            font: font.clone(),
            units_per_em,
            is_thickened: false,
            is_slanted: false,
            leans: false,
            has_color: false,
            extents: extents(0.0),
            spaced_extents: extents(0.5),
            instance,
        }
    }

    /// The advance of a glyph before shaping, in pixels at this size.
    pub fn advance_at(&self, glyph: u32, size: f64) -> f64 {
        f64::from(self.advance(glyph)) * size / self.units_per_em
    }

    /// The advance of a glyph before shaping, in font units.
    pub fn advance(&self, glyph: u32) -> f32 {
        catch_panic(|| self.instance.glyph_metrics().h_advance(glyph.into())).unwrap_or(0.0)
    }
}
