//! Draws a COLR glyph as an image. That is for the few whose clips, blend modes or gradients viewers cannot draw.

use std::sync::Arc;

use skrifa::font::glyph::color::{CompositeMode, Extend};
use spritecast_protocol::{Image, Pixel};
use tiny_skia::{
    BlendMode, Color, FillRule, GradientStop, LinearGradient, Mask, Paint, Path, Pixmap, PixmapPaint, RadialGradient,
    Rect, Shader, SpreadMode, SweepGradient, Transform,
};

use super::{
    bitmap::pixmap_of,
    recording::{Fill, Form, Gradient, Recording, Step},
};
use crate::{
    text::{display_glyph::subdivision, face::Face},
    vector::picture::Picture,
};

/// The pixels along the longer side of the image.
const SIDE: f32 = 192.0;
/// What each step adds to [`Picture::cost`].
const STEP_COST: usize = 2_048;

pub(super) fn picture(recording: &Recording, face: &Face) -> Option<Picture> {
    let bounds = recording.bounds()?;
    let factor = subdivision(&face.font);
    let edges = [bounds.left(), -bounds.bottom(), bounds.right(), -bounds.top()];
    let edges = edges.map(|edge| (f64::from(edge) * factor).round() as i32);
    if edges[0] >= edges[2] || edges[1] >= edges[3] {
        return None;
    }
    let sides = [bounds.width(), bounds.height()];
    let size = sides.map(|side| (SIDE * side / sides[0].max(sides[1])).round().max(1.0));
    let to_pixels =
        Transform::from_translate(-bounds.left(), -bounds.bottom()).post_scale(size[0] / sides[0], -size[1] / sides[1]);
    let size = size.map(|side| side as u32);
    let drawn = draw(&recording.steps, size, to_pixels)?;
    let pixels = drawn.data().as_chunks().0.iter().map(|pixel: &[u8; 4]| Pixel(pixel.map(|value| value.min(pixel[3]))));
    let picture = Picture::of_image(Arc::new(Image::new(pixmap_of(size, pixels)?)), edges);
    Some(Picture { cost: picture.cost + STEP_COST * recording.steps.len(), ..picture })
}

fn draw(steps: &[Step], [width, height]: [u32; 2], to_pixels: Transform) -> Option<Pixmap> {
    let (mut layers, mut clips) = (vec![Pixmap::new(width, height)?], Vec::<Mask>::new());
    let clipped = |outer: Option<&Mask>, outline: Option<&Path>| match (outer, outline) {
        (_, None) => Mask::new(width, height),
        (Some(outer), Some(path)) => {
            let mut mask = outer.clone();
            mask.intersect_path(path, FillRule::Winding, true, to_pixels);
            Some(mask)
        }
        (None, Some(path)) => {
            let mut mask = Mask::new(width, height)?;
            mask.fill_path(path, FillRule::Winding, true, to_pixels);
            Some(mask)
        }
    };
    for step in steps {
        match step {
            Step::Fill(outline, fill) => {
                let Some(shader) = shader(fill) else { continue };
                let (mut paint, layer) = (Paint { shader, ..Paint::default() }, layers.last_mut()?);
                if let Some(path) = outline {
                    layer.fill_path(path, &paint, FillRule::Winding, to_pixels, clips.last());
                } else {
                    paint.shader.transform(to_pixels);
                    let all = Rect::from_xywh(0.0, 0.0, width as f32, height as f32)?;
                    layer.fill_rect(all, &paint, Transform::identity(), clips.last());
                }
            }
            Step::PushClip(outline) | Step::PushBox(outline) => clips.push(clipped(clips.last(), outline.as_ref())?),
            Step::PopClip => drop(clips.pop()),
            Step::PushLayer => layers.push(Pixmap::new(width, height)?),
            Step::PopLayer(mode) => {
                let (layer, paint) =
                    (layers.pop()?, PixmapPaint { blend_mode: blend_mode(*mode), ..Default::default() });
                layers.last_mut()?.draw_pixmap(0, 0, layer.as_ref(), &paint, Transform::identity(), None);
            }
        }
    }
    layers.pop()
}

fn color(pixel: Pixel) -> Color {
    let [red, green, blue, alpha] = pixel.to_straight();
    Color::from_rgba8(red, green, blue, alpha)
}

fn shader(fill: &Fill) -> Option<Shader<'static>> {
    let &Gradient { form, ref stops, extend, transform } = match fill {
        Fill::Color(pixel) => return Some(Shader::SolidColor(color(*pixel))),
        Fill::Gradient(gradient) => gradient,
    };
    let stops = stops.iter().map(|&(offset, pixel)| GradientStop::new(offset, color(pixel))).collect();
    let spread = match extend {
        Extend::Repeat => SpreadMode::Repeat,
        Extend::Reflect => SpreadMode::Reflect,
        _ => SpreadMode::Pad,
    };
    match form {
        Form::Linear(from, to) => LinearGradient::new(from, to, stops, spread, transform),
        Form::Radial([(from, first), (to, last)]) => {
            RadialGradient::new(from, first.max(0.0), to, last.max(0.0), stops, spread, transform)
        }
        // tiny-skia's angles run toward positive y, which is anticlockwise in a font.
        Form::Sweep(center, [first, last]) => {
            let mirrored = transform.pre_translate(0.0, 2.0 * center.y).pre_scale(1.0, -1.0);
            SweepGradient::new(center, first, last, stops, spread, mirrored)
        }
    }
}

fn blend_mode(mode: CompositeMode) -> BlendMode {
    match mode {
        CompositeMode::Clear => BlendMode::Clear,
        CompositeMode::Src => BlendMode::Source,
        CompositeMode::Dest => BlendMode::Destination,
        CompositeMode::DestOver => BlendMode::DestinationOver,
        CompositeMode::SrcIn => BlendMode::SourceIn,
        CompositeMode::DestIn => BlendMode::DestinationIn,
        CompositeMode::SrcOut => BlendMode::SourceOut,
        CompositeMode::DestOut => BlendMode::DestinationOut,
        CompositeMode::SrcAtop => BlendMode::SourceAtop,
        CompositeMode::DestAtop => BlendMode::DestinationAtop,
        CompositeMode::Xor => BlendMode::Xor,
        CompositeMode::Plus => BlendMode::Plus,
        CompositeMode::Screen => BlendMode::Screen,
        CompositeMode::Overlay => BlendMode::Overlay,
        CompositeMode::Darken => BlendMode::Darken,
        CompositeMode::Lighten => BlendMode::Lighten,
        CompositeMode::ColorDodge => BlendMode::ColorDodge,
        CompositeMode::ColorBurn => BlendMode::ColorBurn,
        CompositeMode::HardLight => BlendMode::HardLight,
        CompositeMode::SoftLight => BlendMode::SoftLight,
        CompositeMode::Difference => BlendMode::Difference,
        CompositeMode::Exclusion => BlendMode::Exclusion,
        CompositeMode::Multiply => BlendMode::Multiply,
        CompositeMode::HslHue => BlendMode::Hue,
        CompositeMode::HslSaturation => BlendMode::Saturation,
        CompositeMode::HslColor => BlendMode::Color,
        CompositeMode::HslLuminosity => BlendMode::Luminosity,
        _ => BlendMode::SourceOver,
    }
}
