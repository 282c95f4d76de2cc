//! Bitmaps: looks that are scaled, rotated and tinted, ready to be shown and to collide.
//!
//! A bitmap is made in two steps, and each is cached. The upright bitmap is scaled, mirrored and tinted, and a rotated
//! bitmap is made from the upright one. Both know their rectangle at once, but draw their pixels and their mask only on
//! first use.

pub(crate) mod cache;
pub(crate) mod key;
mod memory;
pub(crate) mod paint;
mod recent;

use std::sync::{Arc, OnceLock};

use spritecast_protocol::{Image, Pixel, Pixmap, mul};
use spritecast_values::{
    Color, Error,
    limits::{COORDINATE, LOOK_SIDE},
    rounding::snapped,
};

use self::memory::Reservation;
use crate::{
    look::Pose,
    mask::Mask,
    transform::{
        affine::Affine,
        resize::{mirror, resize},
        rotation::Rotation,
    },
    vector::image::{DrawMode, VectorImage},
};

/// The memory of a bitmap besides its pixels, mask and outlines.
const OVERHEAD_BYTES: usize = 512;
/// Rotated bitmaps up to this side are trimmed for display. Viewers cache the rotations of a look up to about this
/// side.
const MAX_TRIMMED_SIDE: u32 = 128;

/// A look drawn in one pose, and the rectangle that it covers relative to its object.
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
    /// The bitmap's share of its cache's memory. Set when the cache takes the bitmap.
    reservation: Option<Reservation>,
    effects: Effects,
    content: Content,
    image: OnceLock<Arc<Image>>,
    mask: OnceLock<Mask>,
    /// The image and the offset that [`Self::display_image`] returns for a small rotated bitmap.
    trimmed: OnceLock<(Arc<Image>, [i32; 2])>,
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
    Image(Arc<Image>),
    /// A text or a shape, and the scale that it is drawn at, which is never negative.
    Vector(VectorImage, [f64; 2]),
    /// An upright bitmap, and its rotation.
    Rotated(Arc<Bitmap>, Rotation),
}

impl Bitmap {
    fn from_image(image: &Arc<Image>, pose: &Pose) -> Result<Self, Error> {
        let natural_size = [image.pixmap().width(), image.pixmap().height()].map(f64::from);
        Self::upright(Content::Image(image.clone()), natural_size, None, pose, "sprite")
    }

    /// `field` is the field that an error names if the image is too large even before it is scaled.
    fn from_vector(vector: VectorImage, pose: &Pose, field: &str) -> Result<Self, Error> {
        let (natural_size, corner, scale) = (vector.size, vector.corner, pose.scale.0.map(f64::abs));
        let checked = vector.check_work(scale[0].max(scale[1]));
        let bitmap = Self::upright(Content::Vector(vector, scale), natural_size, corner, pose, field)?;
        checked.map(|()| bitmap).map_err(|error| error.at(field))
    }

    fn upright(
        content: Content,
        natural_size: [f64; 2],
        corner: Option<[f64; 2]>,
        pose: &Pose,
        field: &str,
    ) -> Result<Self, Error> {
        let scale = pose.scale.0;
        let size_field = if natural_size.iter().any(|&side| side > f64::from(LOOK_SIDE)) { field } else { "scale" };
        let upright_size =
            checked_size([0, 1].map(|axis| snapped(natural_size[axis] * scale[axis].abs() + 0.5)), size_field)?;
        let (upright_origin, offset) = match corner {
            Some(corner) => {
                let upright_origin = [0, 1].map(|axis| corner[axis] * scale[axis].abs());
                (upright_origin, checked_offset(upright_origin.map(snapped), field)?)
            }
            None => {
                let anchor = [0, 1].map(|axis| pose.anchor[axis].0 * f64::from(upright_size[axis]));
                (anchor.map(|value| 0.0 - value), checked_offset(anchor.map(|value| -snapped(value)), "anchor")?)
            }
        };
        let effects = Effects { mirrored: scale.map(|factor| factor < 0.0), smooth: pose.smooth, tint: pose.tint };
        Ok(Self {
            offset,
            size: upright_size,
            upright_size,
            upright_origin,
            reservation: None,
            effects,
            content,
            image: OnceLock::new(),
            mask: OnceLock::new(),
            trimmed: OnceLock::new(),
        })
    }

    fn rotated(upright: Arc<Self>, rotation: Rotation) -> Result<Self, Error> {
        let Self { offset, upright_size, upright_origin, effects, .. } = *upright;
        let offset = checked_offset([0, 1].map(|axis| f64::from(offset[axis]) + rotation.corner[axis]), "pivot")?;
        let size = checked_size(rotation.size, "angle")?;
        Ok(Self {
            offset,
            size,
            upright_size,
            upright_origin,
            reservation: None,
            effects,
            content: Content::Rotated(upright, rotation),
            image: OnceLock::new(),
            mask: OnceLock::new(),
            trimmed: OnceLock::new(),
        })
    }

    /// The pixels, of exactly `size`, or `None` if that is empty.
    #[inline]
    pub fn image(&self) -> Option<&Arc<Image>> {
        let draw =
            || self.unchanged_frame().cloned().unwrap_or_else(|| Arc::new(Image::new(self.draw(DrawMode::Image))));
        (!self.is_empty()).then(|| self.image.get_or_init(draw))
    }

    /// The image to send to viewers and its offset within the rectangle, or `None` if the bitmap is empty.
    ///
    /// Rotations with the same quantised angle have rectangles that differ by a pixel. With their empty borders trimmed
    /// they are one image, which is then sent only once.
    #[inline]
    pub fn display_image(&self) -> Option<(&Arc<Image>, [i32; 2])> {
        let Some(rotation) = self.small_rotation() else { return self.image().map(|image| (image, [0; 2])) };
        let (image, inset) = self.trimmed.get_or_init(|| {
            let (picture, inset) = rotation.trim(self.draw(DrawMode::Image));
            (Arc::new(Image::new(picture)), inset)
        });
        Some((image, *inset))
    }

    /// The rotation, if the bitmap is rotated and small enough to be trimmed.
    #[inline]
    fn small_rotation(&self) -> Option<&Rotation> {
        let Content::Rotated(_, rotation) = &self.content else { return None };
        (!self.is_empty() && self.size[0].max(self.size[1]) <= MAX_TRIMMED_SIDE).then_some(rotation)
    }

    /// The pixels that are solid for collision.
    #[inline]
    pub fn mask(&self) -> &Mask {
        self.mask.get_or_init(|| self.with_pixels(DrawMode::Mask, Mask::from_alpha).unwrap_or_default())
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.size[0] == 0 || self.size[1] == 0
    }

    fn is_rotated(&self) -> bool {
        matches!(self.content, Content::Rotated(..))
    }

    /// The frame that the bitmap is drawn from, if its look is a sprite.
    fn sprite_frame(&self) -> Option<&Arc<Image>> {
        match &self.content {
            Content::Image(image) => Some(image),
            Content::Vector(..) => None,
            Content::Rotated(upright, _) => upright.sprite_frame(),
        }
    }

    /// The bytes that the bitmap holds once it is drawn.
    fn memory(&self) -> usize {
        let [width, height] = self.size.map(|side| side as usize);
        let pixels = if self.unchanged_frame().is_some() { 0 } else { 4 * width * height };
        let outlines = if let Content::Vector(vector, _) = &self.content { vector.memory() } else { 0 };
        OVERHEAD_BYTES + pixels + 8 * width.div_ceil(64) * height + outlines
    }

    /// The sprite's frame, if the pose leaves its pixels unchanged, so that the bitmap can share them.
    fn unchanged_frame(&self) -> Option<&Arc<Image>> {
        let Content::Image(image) = &self.content else { return None };
        let same_size = self.size == [image.pixmap().width(), image.pixmap().height()];
        (same_size && self.effects.mirrored == [false; 2] && self.effects.tint.is_white()).then_some(image)
    }

    /// Whether exactly the visible pixels are solid.
    fn mask_matches_image(&self) -> bool {
        match &self.content {
            Content::Rotated(upright, _) => upright.mask_matches_image(),
            Content::Vector(vector, _) if !vector.mask_matches_image() => false,
            _ => self.effects.tint.is_opaque(),
        }
    }

    /// Calls `read` on the pixels for `mode`, or returns `None` if the bitmap is empty. The cached image is used where
    /// it serves, except by a small rotated bitmap, which keeps only its trimmed image.
    fn with_pixels<T>(&self, mode: DrawMode, read: impl FnOnce(&Pixmap) -> T) -> Option<T> {
        match mode {
            DrawMode::Mask if !self.is_empty() && !self.mask_matches_image() => Some(read(&self.draw(mode))),
            _ if self.small_rotation().is_some() => Some(read(&self.draw(mode))),
            _ => self.image().map(|image| read(image.pixmap())),
        }
    }

    fn draw(&self, mode: DrawMode) -> Pixmap {
        let Effects { mirrored, smooth, .. } = self.effects;
        let mut picture = match &self.content {
            Content::Rotated(upright, rotation) => return upright.draw_rotated(rotation, self.size, mode),
            Content::Image(image) => resize(image.pixmap(), self.size, smooth),
            Content::Vector(vector, scale) => match vector.pixel_size().filter(|_| !smooth) {
                Some(natural_size) => resize(&vector.draw(Affine::IDENTITY, natural_size, mode), self.size, false),
                None => vector.draw(self.vector_transform(vector, *scale), self.size, mode),
            },
        };
        mirror(&mut picture, mirrored);
        self.tinted(picture, mode)
    }

    /// Draws this upright bitmap rotated. Outlines are rotated before they are rasterised, so they stay sharp.
    fn draw_rotated(&self, rotation: &Rotation, size: [u32; 2], mode: DrawMode) -> Pixmap {
        match &self.content {
            Content::Vector(vector, scale) if self.effects.smooth && !rotation.is_right_angle() => {
                let transform = self
                    .vector_transform(vector, *scale)
                    .then(Affine::mirror(self.effects.mirrored, self.upright_size));
                self.tinted(vector.draw(transform.then(rotation.transform()), size, mode), mode)
            }
            _ => self
                .with_pixels(mode, |upright| rotation.apply(upright, size, self.effects.smooth))
                .expect("an empty bitmap is never rotated"),
        }
    }

    /// Maps a vector image's coordinates to the upright bitmap. The points of a line or a polygon stay exactly where
    /// the scale puts them. Other images are stretched to fill the rounded size.
    fn vector_transform(&self, vector: &VectorImage, scale: [f64; 2]) -> Affine {
        match vector.corner {
            Some(_) => Affine::scale(scale)
                .translated([0, 1].map(|axis| self.upright_origin[axis] - f64::from(self.offset[axis]))),
            None => Affine::scale([0, 1].map(|axis| f64::from(self.upright_size[axis]) / vector.size[axis])),
        }
    }

    fn tinted(&self, mut picture: Pixmap, mode: DrawMode) -> Pixmap {
        if mode == DrawMode::Image && !self.effects.tint.is_white() {
            let tint = self.effects.tint.pixel();
            for pixel in picture.pixels_mut() {
                *pixel = Pixel(std::array::from_fn(|channel| mul(pixel.0[channel], tint.0[channel])));
            }
        }
        picture
    }
}

/// Converts a size to integers, or rejects it with an error that names `field`.
fn checked_size([width, height]: [f64; 2], field: &str) -> Result<[u32; 2], Error> {
    if width.max(height) <= f64::from(LOOK_SIDE) {
        return Ok([width as u32, height as u32]);
    }
    let cure = if field == "text" { "set wrap_width, or use a smaller size or less text" } else { "make it smaller" };
    let fault =
        format!("the look would be {width}x{height}, past the limit of {LOOK_SIDE} pixels for a side of a look");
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
