//! What a bitmap puts into a display list: its figure, and the pose that draws the figure where the bitmap lies.

use std::sync::Arc;

use spritecast_protocol::display::{self, ANGLE_UNITS, FIGURE_UNITS, Figure, SUBPIXEL_UNITS};
use spritecast_values::rounding::{SLACK, snapped};

use super::{Bitmap, Content};
use crate::{
    look::Pose,
    sprite::{frame::FrameImage, pyramid::Pyramid},
    tiles::map::TileMap,
    transform::affine::Affine,
};

/// A pivot further than this from its look is replaced by the look's centre, since an angle is not precise enough there.
const MAX_PIVOT_PIXELS: f64 = 4_096.0;

/// What an object shows, before its pose.
pub enum LookFigure<'a> {
    /// A figure that is the same for every view.
    Whole(Figure),
    /// A large image, of which each view gets some tiles.
    Tiled(&'a Arc<Pyramid>),
    /// A tile map, of which each view gets some cells.
    Map(&'a TileMap),
}

/// How a bitmap's figure is drawn.
pub struct Placement {
    /// The pose of its item.
    pub pose: display::Pose,
    /// From the object's position to that of the item, in pixels. It is whole unless the pose is `subpixel`.
    pub offset: [f64; 2],
}

/// A number as a whole part and 65,536ths.
fn split(value: f64) -> (i32, u16) {
    let fixed = (value * 65_536.0).floor() as i64;
    ((fixed >> 16).clamp((-i32::MAX).into(), i32::MAX.into()) as i32, fixed as u16)
}

/// Sets a pose's `size` to the nearest whole numbers, none of which is 0, and its angle.
pub fn set_size_and_angle(pose: &mut display::Pose, size: Option<[f64; 2]>, degrees: f64) {
    let (angle, fraction) = split(degrees.rem_euclid(360.0) * (f64::from(ANGLE_UNITS) / 360.0) + 0.5);
    (pose.angle, pose.fractions[0]) = (angle as u16, if degrees == 0.0 { 0 } else { fraction });
    for (axis, side) in size.into_iter().flatten().enumerate() {
        let (whole, fraction) = split(side.abs().max(1.0) + 0.5 + SLACK);
        (pose.size[axis], pose.fractions[1 + axis]) = if side < 0.0 { (-whole, !fraction) } else { (whole, fraction) };
    }
}

impl Bitmap {
    /// The figure that the bitmap shows.
    pub fn figure(&self) -> LookFigure<'_> {
        match &self.content {
            Content::Image(FrameImage::Plain(image)) => LookFigure::Whole(Figure::Image(image.clone())),
            Content::Image(FrameImage::Tiled(pyramid)) => LookFigure::Tiled(pyramid),
            Content::Vector(vector, _) => LookFigure::Whole(Figure::Drawing(vector.drawing.clone())),
            Content::Tiles(map) => LookFigure::Map(map),
            Content::Rotated(inner, _) | Content::InGroup(inner, _) => inner.figure(),
        }
    }

    /// Whether [`Self::figure`] is [`LookFigure::Whole`].
    #[inline]
    pub fn has_whole_figure(&self) -> bool {
        match &self.content {
            Content::Image(FrameImage::Plain(_)) | Content::Vector(..) => true,
            Content::Image(FrameImage::Tiled(_)) | Content::Tiles(_) => false,
            Content::Rotated(inner, _) | Content::InGroup(inner, _) => inner.has_whole_figure(),
        }
    }

    /// The figure that a group with this look clips its members to: a sprite itself, the inside of a closed shape, and
    /// the box of a text or a line.
    pub fn silhouette(&self) -> LookFigure<'_> {
        match &self.upright().content {
            Content::Vector(vector, _) => LookFigure::Whole(Figure::Drawing(vector.silhouette().clone())),
            _ => self.figure(),
        }
    }

    /// Whether an item in the default pose at the corner of the bitmap's rectangle draws its figure.
    #[inline]
    pub fn has_default_pose(&self) -> bool {
        self.has_default_pose
    }

    /// Whether the figure may reach past the rectangle. The points of a scaled line stay exact, and its rectangle is rounded.
    pub fn may_overhang(&self) -> bool {
        let upright = self.upright();
        let Content::Vector(vector, scale) = &upright.content else { return false };
        let end = |axis: usize| {
            upright.upright_origin[axis] + vector.size[axis] * scale[axis] - f64::from(upright.offset[axis])
        };
        vector.corner.is_some() && (0..2).any(|axis| end(axis) > f64::from(upright.size[axis]) + SLACK)
    }

    /// How to draw the figure of a bitmap that was made for `pose`.
    pub fn placement(&self, pose: &Pose, subpixel: bool) -> Placement {
        let (upright, scale) = (self.upright(), pose.scale.0);
        let (natural, figure_size, corner) = match &upright.content {
            Content::Vector(vector, _) => (vector.size, vector.drawing.size().map(f64::from), vector.corner),
            _ => {
                let size = upright.natural_size();
                (size, size.map(|side| side * f64::from(FIGURE_UNITS)), None)
            }
        };
        let is_scaled = scale.map(f64::abs) != [1.0; 2];
        // The points of a line or a polygon stay exactly where the scale puts them. Other looks fill their rounded box.
        let is_exact = is_scaled && (subpixel || corner.is_some());
        let exact_size = [0, 1].map(|axis| natural[axis] * scale[axis].abs());
        let size = if is_exact { exact_size } else { upright.upright_size.map(f64::from) };
        let mut offset = match corner {
            _ if !is_exact => upright.offset.map(f64::from),
            Some(_) => upright.upright_origin,
            None => upright.content.anchor(pose, size).map(|at| -at),
        };

        let mut pivot = pose.pivot.map(|fraction| fraction.0);
        let is_far = (0..2).any(|axis| (pivot[axis] - 0.5).abs() * size[axis] > size[axis] + MAX_PIVOT_PIXELS);
        if is_far && pose.angle.0 != 0.0 {
            let centre = size.map(|side| side / 2.0);
            let moved = Affine::rotation(pose.angle.0, [0, 1].map(|axis| pivot[axis] * size[axis])).map(centre);
            (offset, pivot) = ([0, 1].map(|axis| offset[axis] + snapped(moved[axis] - centre[axis] + 0.5)), [0.5; 2]);
        }

        let subpixel = subpixel || is_exact;
        let mut item =
            display::Pose { tint: pose.tint.pixel(), smooth: pose.smooth, subpixel, ..display::Pose::DEFAULT };
        let units = if subpixel { f64::from(SUBPIXEL_UNITS) } else { 1.0 };
        let drawn = if subpixel { size } else { exact_size };
        let has_own_size =
            scale != [1.0; 2] || figure_size != natural.map(|side| (side * f64::from(FIGURE_UNITS)).round());
        let item_size = has_own_size.then(|| [0, 1].map(|axis| (drawn[axis] * units).copysign(scale[axis])));
        set_size_and_angle(&mut item, item_size, pose.angle.0);
        if pose.angle.0 != 0.0 {
            item.pivot = [0, 1].map(|axis| (pivot[axis] * figure_size[axis]).round() as i32);
        }
        Placement { pose: item, offset }
    }

    /// Maps the pixels of a sprite's frame or of a tile map to the coordinates of its object, for a bitmap that was made for `pose`.
    pub fn frame_transform(&self, pose: &Pose) -> Affine {
        let upright = self.upright();
        upright
            .stretch()
            .then(Affine::rotation(pose.angle.0, upright.pivot(pose)))
            .translated(upright.offset.map(f64::from))
    }
}
