//! Paints a text that has been laid out: its box, the outline of its letters, the letters, and its colour glyphs.

use std::{borrow::Cow, sync::Arc};

use spritecast_protocol::{
    Pixel,
    display::{self, Geometry, Join},
};
use spritecast_values::Error;
use tiny_skia::{LineJoin, Stroke};

use super::{
    color::PictureCache,
    content::Part,
    display_glyph::subdivision,
    face::Face,
    glyph_cache::GlyphCache,
    layout::{Layout, PositionedGlyph},
    runs::glyph_runs,
};
use crate::{
    limits::TEXT_PICTURE_BYTES,
    look::{Pose, Style},
    paint::Paint,
    vector::{
        drawing::Units,
        image::{Layer, VectorImage},
        picture::{Picture, PlacedPicture, display_layers},
        shape::rounded_rect_path,
    },
};

/// Counts the distinct pictures of one text against their limit. No cache affects the count.
pub(super) struct PictureBudget {
    admitted: foldhash::HashMap<u128, Arc<Picture>>,
    cost: usize,
}

impl PictureBudget {
    pub fn after(cost: usize) -> Self {
        Self { admitted: foldhash::HashMap::default(), cost }
    }

    /// Returns the first of the equal pictures, so that a text holds only one of them.
    pub fn admit(&mut self, picture: Arc<Picture>) -> Result<Arc<Picture>, Error> {
        let first = self.admitted.entry(picture.glyph.id()).or_insert_with(|| {
            self.cost += picture.cost;
            picture
        });
        if self.cost > TEXT_PICTURE_BYTES {
            return Err(Error::limit(format!(
                "its emoji and sprites are past the limit of {} MiB for one text; use fewer or smaller ones that differ",
                TEXT_PICTURE_BYTES >> 20
            ))
            .at("text"));
        }
        Ok(first.clone())
    }
}

/// `emoji` is the face of [`PositionedGlyph::emoji`]. Inline sprites are left out.
pub(super) fn text_image(
    (cache, picture_cache): (&mut GlyphCache, &mut PictureCache),
    parts: &[Part<'_>],
    layout: &Layout,
    emoji: Option<&Face>,
    style: &Style,
    pose: &Pose,
) -> Result<VectorImage, Error> {
    let Sorted { letters, replaced, pictures } = sort(picture_cache, parts, layout, emoji)?;
    let (size, faces, units) = (layout.size, &layout.faces[..], Units::new(layout.size, pose));
    let colors = by_color(&letters, parts, layout);
    let layers = outline_layers(cache, &letters, &colors, layout, style);
    let mask_layers = (!replaced.is_empty()).then(|| {
        let solid = [&letters[..], &replaced[..]].concat();
        outline_layers(cache, &solid, &by_color(&solid, parts, layout), layout, style)
    });

    let mut drawn = Vec::with_capacity(layers.len());
    drawn.extend(style.fill.as_ref().map(|paint| units.filled_box(size, paint)));
    let mut geometry = |glyphs: &[PositionedGlyph]| Geometry::Glyphs(glyph_runs(cache, glyphs, faces, units));
    let fill = |Colored { paint, area, glyphs }: &Colored<'_>| {
        display::Layer::filled(geometry(glyphs), paint.placed(area[0], area[1], units))
    };
    let fills: Vec<_> = colors.iter().map(fill).collect();
    let width = units.length(2.0 * style.stroke_width.0).cast_unsigned();
    drawn.extend(style.stroke.as_ref().filter(|_| width > 0).map(|paint| {
        let all = if let [only] = &fills[..] { only.geometry.clone() } else { geometry(&letters) };
        let stroke = Some(display::Stroke::new(width, Join::Round));
        display::Layer { stroke, ..display::Layer::filled(all, paint.placed([0.0; 2], size, units)) }
    }));
    let drawn = drawn.into_iter().chain(fills).chain(display_layers(&pictures, units));
    let mut image = VectorImage::new(size, layers, units, drawn);
    (image.mask_layers, image.pictures, image.is_text) = (mask_layers, pictures, true);
    Ok(image)
}

/// The glyphs of a text, by how they are drawn.
struct Sorted<'a> {
    letters: Cow<'a, [PositionedGlyph]>,
    /// Letters that built-in emoji are drawn in place of. They still make the collision mask, as in the first release.
    replaced: Vec<PositionedGlyph>,
    pictures: Vec<PlacedPicture>,
}

fn sort<'a>(
    cache: &mut PictureCache,
    parts: &[Part<'_>],
    Layout { glyphs, faces, .. }: &'a Layout,
    emoji: Option<&Face>,
) -> Result<Sorted<'a>, Error> {
    let mut sorted = Sorted { letters: Cow::Borrowed(glyphs), replaced: Vec::new(), pictures: Vec::new() };
    if emoji.is_none() && faces.iter().all(|face| !face.has_color) && parts.iter().all(|part| part.sprite.is_none()) {
        return Ok(sorted);
    }
    let (mut letters, mut budget) = (Vec::with_capacity(glyphs.len()), PictureBudget::after(0));
    for &glyph in glyphs.iter().filter(|glyph| parts[glyph.part].sprite.is_none()) {
        let own_face = &*faces[glyph.face];
        let (face, id) = emoji.zip(glyph.emoji).unwrap_or((own_face, glyph.id));
        let (opaque, opacity) = emoji_color(parts[glyph.part].color);
        let Some(picture) = face.has_color.then(|| cache.glyph(face, id, opaque)).flatten() else {
            letters.push(glyph);
            continue;
        };
        let scale = glyph.size / face.units_per_em / subdivision(&face.font);
        let (picture, origin, is_solid) = (budget.admit(picture)?, glyph.origin, glyph.emoji.is_none());
        let mut placed = PlacedPicture { picture, origin, scale, opacity, is_solid };
        if !is_solid {
            fit(&mut placed, own_face.advance_at(glyph.id, glyph.size));
            sorted.replaced.push(glyph);
        }
        sorted.pictures.push(placed);
    }
    Ok(Sorted { letters: letters.into(), ..sorted })
}

/// The colour for the parts of a glyph that take the text's, and the opacity of the whole glyph.
fn emoji_color(paint: &Paint) -> (Pixel, u8) {
    let ([red, green, blue, _], opacity) = match paint {
        Paint::Color(color) => (color.rgba(), color.rgba()[3]),
        Paint::Gradient(gradient) => (gradient.stops[0].color.rgba(), u8::MAX),
    };
    (Pixel([red, green, blue, u8::MAX]), opacity)
}

/// Centres a picture in the width of the letter that it replaces, and makes it smaller if it would not fit.
fn fit(placed: &mut PlacedPicture, width: f64) {
    let [least, most] = placed.picture.bounds;
    let scale = placed.scale.min(width / (most[0] - least[0]));
    let middle = [0, 1].map(|axis| (least[axis] + most[axis]) / 2.0);
    placed.origin[0] += width / 2.0 - middle[0] * scale;
    placed.origin[1] += middle[1] * (placed.scale - scale);
    placed.scale = scale;
}

/// The letters that have one paint.
struct Colored<'a> {
    paint: &'a Paint,
    /// The top-left and the size of the box that a gradient covers.
    area: [[f64; 2]; 2],
    glyphs: Cow<'a, [PositionedGlyph]>,
}

fn by_color<'a>(letters: &'a [PositionedGlyph], parts: &[Part<'a>], layout: &Layout) -> Vec<Colored<'a>> {
    let mut colors: Vec<Colored<'a>> = Vec::new();
    for stretch in letters.chunk_by(|one, next| one.part == next.part) {
        let Part { color: paint, has_own_color, .. } = parts[stretch[0].part];
        let area = match has_own_color && paint.gradient().is_some() {
            true => span_box(stretch, &layout.faces),
            false => [[0.0; 2], layout.size],
        };
        match colors.iter_mut().find(|known| known.area == area && known.paint == paint) {
            Some(known) => known.glyphs.to_mut().extend(stretch),
            None => colors.push(Colored { paint, area, glyphs: stretch.into() }),
        }
    }
    colors
}

/// The top-left and the size of the box round some letters.
fn span_box(letters: &[PositionedGlyph], faces: &[Arc<Face>]) -> [[f64; 2]; 2] {
    let (mut least, mut most) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
    for &PositionedGlyph { face, id, size, origin: [x, _], baseline, .. } in letters {
        let [above, below] = faces[face].extents.map(|ems| ems * size);
        least = [least[0].min(x), least[1].min(baseline - above)];
        most = [most[0].max(x + faces[face].advance_at(id, size)), most[1].max(baseline + below)];
    }
    [least, [most[0] - least[0], most[1] - least[1]]]
}

fn outline_layers(
    cache: &mut GlyphCache,
    letters: &[PositionedGlyph],
    colors: &[Colored<'_>],
    &Layout { size, ref faces, .. }: &Layout,
    style: &Style,
) -> Vec<Layer> {
    let [fill, stroke] =
        [&style.fill, &style.stroke].map(|paint| paint.as_ref().map(|paint| paint.in_box([0.0; 2], size)));
    let background = fill.map(|paint| Layer::filled(rounded_rect_path(size, [0.0; 2], 0.0), paint));
    // The stroke is twice as wide as asked and lies behind the glyphs, which cover its inner half and so keep their
    // weight.
    let stroke_style =
        Stroke { width: 2.0 * style.stroke_width.0 as f32, line_join: LineJoin::Round, ..Stroke::default() };
    let stroke = stroke.map(|paint| cache.layer(letters, faces, Some(stroke_style), paint));
    let fill = |Colored { paint, area, glyphs }: &Colored<'_>| {
        cache.layer(glyphs, faces, None, paint.in_box(area[0], area[1]))
    };
    background.into_iter().chain(stroke).chain(colors.iter().map(fill)).collect()
}
