//! Turns a COLR glyph into filled outlines, which stay sharp at every size.

use skrifa::font::glyph::color::{CompositeMode, Extend};
use spritecast_protocol::display::{self, Glyph, GradientKind, Paint, STOP_UNITS, Stop};
use tiny_skia::Point;

use super::recording::{Fill, Form, Gradient, Recording, Step};
use crate::{
    text::{
        display_glyph::{display_path, subdivision},
        face::Face,
    },
    transform::affine::Affine,
    vector::{
        image::Layer,
        outline::{Outline, PlacedOutline},
        picture::{LAYER_UNIT, Picture},
    },
};

/// How far apart the centres of a radial gradient's circles may be to count as one, as a share of the larger radius.
const CENTER_TOLERANCE: f32 = 0.02;

/// `None` for a glyph that clips, blends, or has a kind of gradient that viewers do not draw.
pub(super) fn picture(recording: &Recording, face: &Face) -> Option<Picture> {
    let factor = subdivision(&face.font);
    let (transform, mut layers, mut displayed) = (Affine::scale([factor, -factor]), Vec::new(), Vec::new());
    let to_layer = transform.then(Affine::scale([1.0 / LAYER_UNIT; 2]));
    for step in &recording.steps {
        match step {
            Step::Fill(Some(path), fill) => {
                let paint = match fill {
                    Fill::Color(color) => Paint::Color(*color),
                    Fill::Gradient(gradient) => display_gradient(gradient, transform)?.into(),
                };
                displayed.push((display_path(&face.font, path), paint.clone()));
                let placed = PlacedOutline { outline: Outline::new(path.clone()), transform: to_layer };
                layers.push(Layer::filled([placed], paint));
            }
            Step::PushBox(_) | Step::PopClip | Step::PushLayer | Step::PopLayer(CompositeMode::SrcOver) => {}
            Step::Fill(None, _) | Step::PushClip(_) | Step::PopLayer(_) => return None,
        }
    }
    let bounds = recording.bounds()?;
    let corners = [[bounds.left(), bounds.top()], [bounds.right(), bounds.bottom()]].map(|at| at.map(f64::from));
    Some(Picture::of_layers(layers, Glyph::layered(displayed, 0), transform.bounds(corners)))
}

/// `to_glyph` maps font units to those of the glyph.
fn display_gradient(gradient: &Gradient, to_glyph: Affine) -> Option<display::Gradient> {
    // `first` is the offset at which the stops begin.
    let (kind, origin, axis, first) = match gradient.form {
        _ if gradient.extend != Extend::Pad => return None,
        Form::Linear(from, to) => (GradientKind::Linear, from, to - from, 0.0),
        Form::Radial([(start, inner), (center, outer)])
            if (0.0..outer).contains(&inner) && start.distance(center) <= CENTER_TOLERANCE * outer =>
        {
            (GradientKind::Radial, center, Point::from_xy(outer, 0.0), inner / outer)
        }
        Form::Radial(_) | Form::Sweep(..) => return None,
    };
    let mut points = [origin, origin + axis, origin + Point::from_xy(-axis.y, axis.x)];
    gradient.transform.map_points(&mut points);
    let [origin, ends @ ..] = points.map(|point| to_glyph.map([point.x.into(), point.y.into()]));
    let axes = ends.map(|end| [0, 1].map(|axis| (end[axis] - origin[axis]).round() as i32));
    let stops = gradient.stops.iter().map(|&(offset, color)| Stop {
        offset: (((first + offset * (1.0 - first)) * STOP_UNITS as f32).round() as u32).min(STOP_UNITS),
        color,
    });
    display::Gradient::new(kind, origin.map(|value| value.round() as i32), axes, stops.collect())
}
