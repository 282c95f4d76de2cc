//! Bitmaps: looks in a pose, each with its rectangle, its collision mask and its figure for the display.
//!
//! A bitmap is made in steps, and each is cached. The upright bitmap is scaled, mirrored and tinted. A rotated bitmap is
//! made from the upright one, and so is that of a member of a scaled or turned group. All know their rectangle at once.
//! They keep no pixels, and draw their mask only on first use.

pub(crate) mod cache;
pub(crate) mod display;
mod draw;
pub(crate) mod key;
mod memory;
pub(crate) mod paint;
mod recent;

use std::sync::{Arc, OnceLock};

use spritecast_protocol::ViewRect;
use spritecast_values::{
    Color, Error,
    limits::{COORDINATE, LOOK_SIDE},
    rounding::{SLACK, snapped},
};

use self::{key::Key, memory::Reservation};
use crate::{
    limits::{LARGE_LOOK_SIDE, MAP_SIDE, MEMBER_MASK_PIXELS, MEMBER_SIDE},
    look::Pose,
    mask::Mask,
    sprite::frame::FrameImage,
    tiles::{
        map::TileMap,
        solids::{PosedMap, TileSolids},
    },
    transform::{affine::Affine, rotation::Rotation},
    vector::image::{DrawMode, VectorImage},
};

/// The memory of a bitmap besides its mask and outlines.
const OVERHEAD_BYTES: usize = 512;

/// A look in one pose, and the rectangle that it covers relative to its object.
#[derive(Debug)]
pub struct Bitmap {
    /// The top-left of the rectangle, relative to the pixel that the object's position falls in.
    pub offset: [i32; 2],
    /// The size of the rectangle. Either side may be 0.
    pub size: [u32; 2],
    /// The size of the scaled look before rotation.
    pub upright_size: [u32; 2],
    /// The top-left of the scaled look before rotation, relative to the object's position, and not rounded.
    pub upright_origin: [f64; 2],
    /// The key of the upright bitmap.
    upright_key: Key,
    /// Whether its objects collide by pixel, so that it needs a mask.
    has_mask: bool,
    has_default_pose: bool,
    /// The bitmap's share of its cache's memory. Set when the cache takes the bitmap.
    reservation: Option<Reservation>,
    effects: Effects,
    content: Content,
    mask: OnceLock<Mask>,
    /// What a tile map has in place of a mask.
    map: Option<Box<PosedMap>>,
}

/// The parts of a pose that change the pixels but not the rectangle.
#[derive(Clone, Copy, Debug)]
struct Effects {
    mirrored: [bool; 2],
    smooth: bool,
    tint: Color,
}

/// What a bitmap's pixels are drawn from.
#[derive(Debug)]
enum Content {
    /// A frame of a sprite.
    Image(FrameImage),
    /// A text or a shape, and the scale that it is drawn at, which is never negative.
    Vector(Box<VectorImage>, [f64; 2]),
    /// A tile map.
    Tiles(Box<TileMap>),
    /// An upright bitmap, and its rotation.
    Rotated(Arc<Bitmap>, Rotation),
    /// An upright bitmap, and the transform from its pixels to those of this one.
    InGroup(Arc<Bitmap>, Affine),
}

impl Content {
    /// The point of the look that lies at its object's position, if the look is scaled to `size`. That of a tile map is
    /// measured from its cells, so that they stay where they are when a taller tile comes.
    fn anchor(&self, pose: &Pose, size: [f64; 2]) -> [f64; 2] {
        let Self::Tiles(map) = self else { return [0, 1].map(|axis| pose.anchor[axis].0 * size[axis]) };
        [0, 1].map(|axis| {
            let [start, length] = map.cells_span(axis).map(|part| part * size[axis] / f64::from(map.size()[axis]));
            pose.anchor[axis].0 * length + if pose.scale.0[axis] < 0.0 { size[axis] - start - length } else { start }
        })
    }
}

impl Bitmap {
    fn from_frame(frame: &FrameImage, pose: &Pose, key: Key, has_mask: bool) -> Result<Self, Error> {
        Self::new_upright(Content::Image(frame.clone()), pose, "sprite", key, has_mask)
    }

    fn from_map(map: &TileMap, pose: &Pose, key: Key) -> Result<Self, Error> {
        let bitmap = Self::new_upright(Content::Tiles(Box::new(map.clone())), pose, "tiles", key, false)?;
        Ok(Self { map: Some(Box::new(PosedMap::new(map.clone(), bitmap.stretch()))), ..bitmap })
    }

    /// `field` is the field that an error names if the image is too large even before it is scaled.
    fn from_vector(vector: VectorImage, pose: &Pose, field: &str, key: Key, has_mask: bool) -> Result<Self, Error> {
        let scale = pose.scale.0.map(f64::abs);
        let checked = vector.check_work(scale[0].max(scale[1]));
        let bitmap = Self::new_upright(Content::Vector(Box::new(vector), scale), pose, field, key, has_mask)?;
        checked.map(|()| bitmap).map_err(|error| error.at(field))
    }

    fn new_upright(
        content: Content,
        pose: &Pose,
        field: &str,
        upright_key: Key,
        has_mask: bool,
    ) -> Result<Self, Error> {
        let (natural_size, corner, is_tiled, is_rescaled) = match &content {
            Content::Image(frame) => (frame.size().map(f64::from), None, matches!(frame, FrameImage::Tiled(_)), false),
            Content::Vector(vector, _) => (vector.size, vector.corner, false, vector.is_drawing_rescaled()),
            Content::Tiles(map) => (map.size().map(f64::from), None, true, false),
            Content::Rotated(..) | Content::InGroup(..) => unreachable!("these are made from an upright bitmap"),
        };
        // Neither a large image nor a line costs the area of its box.
        let max_size = match &content {
            Content::Vector(vector, _) if vector.is_text => [LARGE_LOOK_SIDE, LOOK_SIDE],
            Content::Tiles(_) => [MAP_SIDE; 2],
            _ if is_tiled || corner.is_some() => [LARGE_LOOK_SIDE; 2],
            _ => [LOOK_SIDE; 2],
        };
        let scale = pose.scale.0;
        let size_field = if (0..2).any(|axis| natural_size[axis] > max_size[axis].into()) { field } else { "scale" };
        let scaled = [0, 1].map(|axis| snapped(natural_size[axis] * scale[axis].abs() + 0.5));
        let upright_size = checked_size(scaled, max_size, size_field)?;
        let (upright_origin, offset) = match corner {
            Some(corner) => {
                let upright_origin = [0, 1].map(|axis| corner[axis] * scale[axis].abs());
                (upright_origin, checked_offset(upright_origin.map(snapped), field)?)
            }
            None => {
                let anchor = content.anchor(pose, upright_size.map(f64::from));
                (anchor.map(|value| 0.0 - value), checked_offset(anchor.map(|value| -snapped(value)), "anchor")?)
            }
        };
        Ok(Self {
            offset,
            size: upright_size,
            upright_size,
            upright_origin,
            upright_key,
            has_mask,
            has_default_pose: scale == [1.0; 2] && pose.smooth && pose.tint.is_white() && !is_tiled && !is_rescaled,
            reservation: None,
            effects: Effects { mirrored: scale.map(|factor| factor < 0.0), smooth: pose.smooth, tint: pose.tint },
            content,
            mask: OnceLock::new(),
            map: None,
        })
    }

    /// A bitmap with another rectangle, which is drawn from this upright one.
    fn derived(&self, offset: [i32; 2], size: [u32; 2], content: Content) -> Self {
        let Self { upright_size, upright_origin, upright_key, has_mask, effects, .. } = *self;
        let (reservation, mask, has_default_pose) = (None, OnceLock::new(), false);
        let map = self.map.as_ref().map(|map| match &content {
            Content::Rotated(_, rotation) => Box::new(map.then(rotation.transform())),
            Content::InGroup(_, transform) => Box::new(map.then(*transform)),
            _ => unreachable!("a derived bitmap is turned or in a group"),
        });
        Self {
            offset,
            size,
            upright_size,
            upright_origin,
            upright_key,
            has_mask,
            has_default_pose,
            reservation,
            effects,
            content,
            mask,
            map,
        }
    }

    fn rotated(upright: &Arc<Self>, rotation: Rotation) -> Result<Self, Error> {
        let offset =
            checked_offset([0, 1].map(|axis| f64::from(upright.offset[axis]) + rotation.corner[axis]), "pivot")?;
        Ok(upright.derived(offset, rotation.size.map(|side| side as u32), Content::Rotated(upright.clone(), rotation)))
    }

    /// `transform` maps the pixels of `upright` to the coordinates that the new rectangle is in. A member cannot be
    /// refused for what its group does, so a rectangle past the limits is cut off, and a very large one has no mask.
    fn in_group(upright: &Arc<Self>, transform: Affine) -> Self {
        let [min, max] = transform.bounds([[0.0; 2], upright.upright_size.map(f64::from)]);
        let corner = min.map(|edge| snapped(edge).clamp(-COORDINATE, COORDINATE));
        let size = [0, 1].map(|axis| (((max[axis] - SLACK).ceil() - corner[axis]) as u32).min(MEMBER_SIDE));
        let size = if upright.is_empty() || transform.inverse().is_none() { [0; 2] } else { size };
        let content = Content::InGroup(upright.clone(), transform.translated(corner.map(|edge| -edge)));
        // No turn makes a side longer than this, so a member that is not enlarged always has its mask.
        let turned_side = u64::from(upright.size[0]) + u64::from(upright.size[1]) + 2;
        let is_enlarged = size.iter().any(|&side| u64::from(side) > turned_side);
        let is_too_large = is_enlarged && u64::from(size[0]) * u64::from(size[1]) > MEMBER_MASK_PIXELS;
        let member = upright.derived(corner.map(|edge| edge as i32), size, content);
        Self { has_mask: upright.has_mask && !is_too_large, ..member }
    }

    /// Whether [`Self::mask`] has been allowed for, in memory and in time.
    pub fn has_mask(&self) -> bool {
        self.has_mask
    }

    /// What blocks, if the look is a tile map. Such a bitmap has no mask.
    #[inline]
    pub fn tile_solids(&self) -> Option<TileSolids<'_>> {
        self.map.as_deref().map(TileSolids)
    }

    /// Maps the look's own pixels to those of an upright bitmap.
    fn stretch(&self) -> Affine {
        let (natural, size) = (self.natural_size(), self.upright_size);
        Affine::scale([0, 1].map(|axis| f64::from(size[axis]) / natural[axis]))
            .then(Affine::mirror(self.effects.mirrored, size))
    }

    /// How many points of dashes and of a `path` it took to make, which its size says nothing of.
    pub fn generated_points(&self) -> usize {
        if let Content::Vector(vector, _) = &self.upright().content { vector.generated_points } else { 0 }
    }

    /// The size of the look before it is scaled and turned.
    pub fn natural_size(&self) -> [f64; 2] {
        match &self.content {
            Content::Image(frame) => frame.size().map(f64::from),
            Content::Vector(vector, _) => vector.size,
            Content::Tiles(map) => map.size().map(f64::from),
            Content::Rotated(upright, _) | Content::InGroup(upright, _) => upright.natural_size(),
        }
    }

    /// The pixels that are solid for collision.
    #[inline]
    pub fn mask(&self) -> &Mask {
        self.mask.get_or_init(|| Mask::from_alpha(self.size, |window| self.draw(DrawMode::Mask, window)))
    }

    /// Whether a pixel of the rectangle can be seen. Only that pixel is drawn.
    pub fn is_visible_at(&self, [x, y]: [i32; 2]) -> bool {
        let is_inside = ViewRect::new(0, 0, self.size[0], self.size[1]).contains(x, y);
        is_inside && self.draw(DrawMode::Image, ViewRect::new(x, y, 1, 1)).pixels()[0].alpha() > 0
    }

    /// Whether a point lies inside [`Self::silhouette`]. It is relative to the object, whose pose this bitmap has.
    pub fn silhouette_contains(&self, pose: &Pose, point: [f64; 2]) -> bool {
        let upright = self.upright();
        let local = [0, 1].map(|axis| point[axis] - f64::from(upright.offset[axis]));
        let [x, y] = Affine::rotation(-pose.angle.0, upright.pivot(pose)).map(local).map(|value| value.floor() as i32);
        let is_box = matches!(&upright.content, Content::Vector(vector, _) if vector.inside.is_none());
        ViewRect::new(0, 0, upright.size[0], upright.size[1]).contains(x, y)
            && (is_box || upright.draw(DrawMode::Mask, ViewRect::new(x, y, 1, 1)).pixels()[0].alpha() > 0)
    }

    /// The top-left of the scaled look before rotation, relative to the pixel that the object's position falls in.
    pub fn upright_offset(&self) -> [i32; 2] {
        self.upright().offset
    }

    /// Maps the pixels of an upright bitmap to the coordinates of its object. With `subpixel`, a scaled look is
    /// stretched from its rounded box to its exact one.
    fn to_object(&self, pose: &Pose, subpixel: bool) -> Affine {
        let has_own_origin = matches!(&self.content, Content::Vector(vector, _) if vector.corner.is_some());
        if !subpixel || pose.scale.0.map(f64::abs) == [1.0; 2] || self.is_empty() {
            return Affine::rotation(pose.angle.0, self.pivot(pose)).translated(self.offset.map(f64::from));
        }
        let size = [0, 1].map(|axis| self.natural_size()[axis] * pose.scale.0[axis].abs());
        let origin = self.content.anchor(pose, size).map(|at| -at);
        Affine::scale([0, 1].map(|axis| size[axis] / f64::from(self.upright_size[axis])))
            .then(Affine::rotation(pose.angle.0, [0, 1].map(|axis| pose.pivot[axis].0 * size[axis])))
            .translated(if has_own_origin { self.upright_origin } else { origin })
    }

    /// The centre of rotation, from the top-left of the scaled look.
    fn pivot(&self, pose: &Pose) -> [f64; 2] {
        [0, 1].map(|axis| pose.pivot[axis].0 * f64::from(self.upright_size[axis]))
    }

    /// Whether the rectangle has no pixels.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.size[0] == 0 || self.size[1] == 0
    }

    fn is_upright(&self) -> bool {
        matches!(self.content, Content::Image(_) | Content::Vector(..) | Content::Tiles(_))
    }

    /// The upright bitmap that this one is made from, or else this one.
    fn upright(&self) -> &Self {
        match &self.content {
            Content::Rotated(upright, _) | Content::InGroup(upright, _) => upright,
            Content::Image(_) | Content::Vector(..) | Content::Tiles(_) => self,
        }
    }

    /// The frame that the bitmap is drawn from, if its look is a sprite.
    fn sprite_frame(&self) -> Option<&FrameImage> {
        if let Content::Image(frame) = &self.upright().content { Some(frame) } else { None }
    }

    /// The bytes that the bitmap holds once its mask is drawn.
    fn memory(&self) -> usize {
        self.reservation.as_ref().map_or_else(|| self.count_memory(), Reservation::bytes)
    }

    /// Visits every glyph of a text, so a bitmap in a cache keeps the result in its reservation.
    fn count_memory(&self) -> usize {
        let content = match &self.content {
            Content::Vector(vector, _) => vector.memory(),
            Content::Tiles(map) => map.memory(),
            _ => 0,
        };
        OVERHEAD_BYTES + content + if self.has_mask { Mask::memory_for(self.size) } else { 0 }
    }

    /// What the bitmap counts toward a world's limit on looks: its memory, and four bytes for each pixel that has to be
    /// drawn for its mask. It depends on nothing but the look and the pose.
    pub fn weight(&self) -> u64 {
        let is_unchanged = matches!(&self.content, Content::Image(frame) if frame.size() == self.size);
        let drawn = if self.has_mask && !is_unchanged { u64::from(self.size[0]) * u64::from(self.size[1]) } else { 0 };
        self.memory() as u64 + 4 * drawn
    }
}

/// Converts a size to integers, or rejects it with an error that names `field`.
fn checked_size([width, height]: [f64; 2], max_size: [u32; 2], field: &str) -> Result<[u32; 2], Error> {
    let is_too_wide = width > max_size[0].into();
    if width <= max_size[0].into() && height <= max_size[1].into() {
        return Ok([width as u32, height as u32]);
    }
    let max_side = max_size[usize::from(!is_too_wide)];
    let cure = if field == "text" { "set wrap_width, or use a smaller size or less text" } else { "make it smaller" };
    let fault = format!("the look would be {width}x{height}, past the limit of {max_side} pixels for a side of a look");
    Err(Error::limit(format!("{fault}; {cure}")).at(field))
}

/// Converts an offset to integers, or rejects it with an error that names `field`.
fn checked_offset([x, y]: [f64; 2], field: &str) -> Result<[i32; 2], Error> {
    if x.abs().max(y.abs()) <= COORDINATE {
        return Ok([x as i32, y as i32]);
    }
    let fault = format!("the look would lie {x},{y} from its object, past the limit of {COORDINATE} for a coordinate");
    Err(Error::limit(format!("{fault}; use smaller numbers")).at(field))
}
