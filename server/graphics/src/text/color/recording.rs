//! Reads the paint graph of a COLR glyph as a list of steps, in font units with y up.

use skrifa::{
    GlyphId,
    font::glyph::color::{self, Brush, ColorStop, CompositeMode, Extend, PaintSink},
    raw::types::{BoundingBox, Matrix},
};
use spritecast_protocol::Pixel;
use tiny_skia::{Path, PathBuilder, Point, Rect, Transform};

use crate::{
    limits::{COLOR_GLYPH_POINTS, COLOR_GLYPH_STEPS},
    text::{face::Face, glyph_outline::read_path},
};

/// The index in a palette that stands for the colour of the text.
const TEXT_COLOR: u16 = 0xffff;

pub(super) struct Recording {
    pub steps: Vec<Step>,
    pub uses_text_color: bool,
}

pub(super) enum Step {
    /// Fills an outline, or else all that the clips leave.
    Fill(Option<Path>, Fill),
    /// Clips to an outline. `None` has no area.
    PushClip(Option<Path>),
    /// Clips to a box that the font gives to bound a glyph.
    PushBox(Option<Path>),
    PopClip,
    PushLayer,
    PopLayer(CompositeMode),
}

pub(super) enum Fill {
    Color(Pixel),
    Gradient(Gradient),
}

pub(super) struct Gradient {
    pub form: Form,
    /// Offsets from 0 to 1, in order.
    pub stops: Vec<(f32, Pixel)>,
    pub extend: Extend,
    /// From the coordinates of the form to those of the glyph.
    pub transform: Transform,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Linear(Point, Point),
    /// The centre and the radius of two circles.
    Radial([(Point, f32); 2]),
    /// The centre, and the first and the last angle in degrees clockwise.
    Sweep(Point, [f32; 2]),
}

/// `None` for a glyph that is not in the COLR table, is broken, or is past the limits.
pub(super) fn record(face: &Face, id: u32, text_color: Pixel) -> Option<Recording> {
    let glyph = face.instance.color_glyphs().get(id.into())?;
    let mut recorder = Recorder {
        face,
        palette: face.instance.palettes().get(0).map_or(&[], |palette| palette.colors()),
        text_color,
        transforms: Vec::new(),
        points: 0,
        recording: Recording { steps: Vec::new(), uses_text_color: false },
    };
    glyph.paint(&mut recorder).ok()?;
    (!recorder.is_full()).then_some(recorder.recording)
}

struct Recorder<'a> {
    face: &'a Face,
    palette: &'a [color::Color],
    text_color: Pixel,
    transforms: Vec<Transform>,
    /// The points of the outlines and the stops of the gradients so far.
    points: usize,
    recording: Recording,
}

impl Recorder<'_> {
    fn is_full(&self) -> bool {
        self.recording.steps.len() > COLOR_GLYPH_STEPS || self.points > COLOR_GLYPH_POINTS
    }

    fn push(&mut self, step: Step) {
        if !self.is_full() {
            self.recording.steps.push(step);
        }
    }

    fn transform(&self) -> Transform {
        self.transforms.last().copied().unwrap_or_default()
    }

    fn outline(&mut self, glyph: GlyphId) -> Option<Path> {
        let path = (!self.is_full()).then(|| read_path(self.face, glyph.to_u32()))??;
        self.points += path.points().len();
        path.transform(self.transform())
    }

    fn color(&mut self, index: u16, alpha: f32) -> Pixel {
        self.recording.uses_text_color |= index == TEXT_COLOR;
        let color = match self.palette.get(usize::from(index)) {
            _ if index == TEXT_COLOR => self.text_color,
            Some(color) => Pixel::from_straight([color.red, color.green, color.blue, color.alpha]),
            None => Pixel::TRANSPARENT,
        };
        color.faded((alpha * 255.0).round() as u8)
    }

    fn fill_of(&mut self, brush: Brush<'_>, transform: Transform) -> Fill {
        let point = |at: skrifa::raw::types::Point<f32>| Point::from_xy(at.x, at.y);
        let (form, stops, extend) = match brush {
            Brush::Solid { palette_index, alpha } => return Fill::Color(self.color(palette_index, alpha)),
            Brush::LinearGradient { p0, p1, color_stops, extend } => {
                (Form::Linear(point(p0), point(p1)), color_stops, extend)
            }
            Brush::RadialGradient { c0, r0, c1, r1, color_stops, extend } => {
                (Form::Radial([(point(c0), r0), (point(c1), r1)]), color_stops, extend)
            }
            Brush::SweepGradient { c0, start_angle, end_angle, color_stops, extend } => {
                (Form::Sweep(point(c0), [start_angle, end_angle]), color_stops, extend)
            }
        };
        self.points += stops.len();
        let stop = |stop: &ColorStop| (stop.offset.clamp(0.0, 1.0), self.color(stop.palette_index, stop.alpha));
        Fill::Gradient(Gradient { form, stops: stops.iter().map(stop).collect(), extend, transform })
    }
}

fn transform_of(Matrix { xx, yx, xy, yy, dx, dy }: Matrix<f32>) -> Transform {
    Transform::from_row(xx, yx, xy, yy, dx, dy)
}

impl PaintSink for Recorder<'_> {
    fn push_transform(&mut self, transform: Matrix<f32>) {
        self.transforms.push(self.transform().pre_concat(transform_of(transform)));
    }

    fn pop_transform(&mut self) {
        self.transforms.pop();
    }

    fn push_clip_glyph(&mut self, glyph: GlyphId) {
        let outline = self.outline(glyph);
        self.push(Step::PushClip(outline));
    }

    fn push_clip_box(&mut self, BoundingBox { x_min, y_min, x_max, y_max }: BoundingBox<f32>) {
        let outline = Rect::from_ltrb(x_min, y_min, x_max, y_max).map(PathBuilder::from_rect);
        self.push(Step::PushBox(outline.and_then(|path| path.transform(self.transform()))));
    }

    fn pop_clip(&mut self) {
        self.push(Step::PopClip);
    }

    fn fill(&mut self, brush: Brush<'_>) {
        let fill = self.fill_of(brush, self.transform());
        self.push(Step::Fill(None, fill));
    }

    fn fill_glyph(&mut self, glyph: GlyphId, transform: Option<Matrix<f32>>, brush: Brush<'_>) {
        let Some(outline) = self.outline(glyph) else { return };
        let fill = self.fill_of(brush, self.transform().pre_concat(transform.map(transform_of).unwrap_or_default()));
        self.push(Step::Fill(Some(outline), fill));
    }

    fn push_layer(&mut self, _: CompositeMode) {
        self.push(Step::PushLayer);
    }

    fn pop_layer_with_mode(&mut self, mode: CompositeMode) {
        self.push(Step::PopLayer(mode));
    }
}

impl Recording {
    /// The box round the outlines, or the one that the font gives.
    pub fn bounds(&self) -> Option<Rect> {
        if let Some(Step::PushBox(Some(outline))) = self.steps.first() {
            return Some(outline.bounds());
        }
        let boxes = self.steps.iter().filter_map(|step| match step {
            Step::Fill(outline, _) | Step::PushClip(outline) => outline.as_ref().map(Path::bounds),
            _ => None,
        });
        boxes.reduce(|all, next| all.join(&next).unwrap_or(all))
    }
}
