//! Turns display lists into the frames of one codec, drawing them first for a codec that needs that.

use std::sync::Arc;

use crate::codecs::pixels::PixelsEncoder;
use crate::codecs::sprites::SpritesEncoder;
use crate::codecs::vector::VectorEncoder;
use crate::compositor::without_additive;
use crate::display::{DisplayList, Figure, Item, Pose, ViewList};
use crate::geometry::WorldRect;
use crate::image::Image;
use crate::limits::MAX_EXPANDED_BYTES;
use crate::pixel::Pixel;
use crate::raster::{DrawError, RasterCache, Rasterizer};
use crate::slots::SlotCache;
use crate::wire::hello::Codec;
use crate::wire::message::tag;
use crate::zoom::{Camera, Zoom, is_picture_size};

pub(super) struct FrameEncoder {
    codec: CodecEncoder,
    rasterizer: Rasterizer,
    has_sent_items: bool,
}

enum CodecEncoder {
    Pixels(Box<PixelsEncoder>),
    Sprites(SpritesEncoder),
    Vector(VectorEncoder),
}

impl FrameEncoder {
    pub(super) fn new(codec: Codec, rasters: RasterCache) -> Self {
        let codec = match codec {
            Codec::Pixels => CodecEncoder::Pixels(Box::default()),
            Codec::Sprites => CodecEncoder::Sprites(SpritesEncoder::default()),
            Codec::Vector => CodecEncoder::Vector(VectorEncoder::default()),
        };
        Self { codec, rasterizer: Rasterizer::new(rasters), has_sent_items: false }
    }

    pub(super) fn codec(&self) -> Codec {
        match self.codec {
            CodecEncoder::Pixels(_) => Codec::Pixels,
            CodecEncoder::Sprites(_) => Codec::Sprites,
            CodecEncoder::Vector(_) => Codec::Vector,
        }
    }

    /// Whether the last list was encoded as it is, and not drawn first.
    pub(super) fn has_sent_items(&self) -> bool {
        self.has_sent_items
    }

    pub(super) fn tag(&self) -> u8 {
        match self.codec {
            CodecEncoder::Pixels(_) => tag::PIXELS,
            CodecEncoder::Sprites(_) => tag::SPRITES,
            CodecEncoder::Vector(_) => tag::VECTOR,
        }
    }

    pub(super) fn memory(&self) -> usize {
        self.rasterizer.memory()
            + match &self.codec {
                CodecEncoder::Pixels(pixels) => pixels.memory(),
                CodecEncoder::Sprites(sprites) => sprites.memory(),
                CodecEncoder::Vector(vector) => vector.memory(),
            }
    }

    /// Advances to `list`, and returns whether that made a new frame.
    pub(super) fn encode(&mut self, list: &ViewList, camera: Camera, cache: &mut SlotCache) -> Result<bool, DrawError> {
        let mut blits = || -> Result<_, DrawError> {
            Ok(Arc::new(without_additive(self.rasterizer.rasterize(&list.get(), camera, MAX_EXPANDED_BYTES)?)?))
        };
        match &mut self.codec {
            CodecEncoder::Pixels(pixels) => Ok(pixels.encode(&blits()?, cache)?),
            CodecEncoder::Sprites(sprites) => Ok(sprites.encode(blits()?, cache)?),
            CodecEncoder::Vector(vector) => match vector.encode(list, cache) {
                Some(is_frame) => {
                    self.has_sent_items = true;
                    Ok(is_frame)
                }
                None => {
                    self.has_sent_items = false;
                    let picture = as_picture(&list.get(), camera, &mut self.rasterizer)?;
                    vector.encode(&Arc::new(picture).into(), cache).ok_or(DrawError::Work)
                }
            },
        }
    }

    /// The body of the current frame for a viewer that is `behind` frames behind, or for one that has no frame. Returns
    /// `None` if a keyframe is cheaper.
    pub(super) fn body(&self, behind: Option<u64>, cache: &SlotCache) -> Option<Vec<u8>> {
        match (&self.codec, behind) {
            (CodecEncoder::Pixels(pixels), Some(behind)) => pixels.delta_body(behind),
            (CodecEncoder::Sprites(sprites), Some(behind)) => sprites.delta_body(behind),
            (CodecEncoder::Vector(vector), Some(behind)) => vector.delta_body(behind),
            (CodecEncoder::Pixels(pixels), None) => Some(pixels.keyframe_body()),
            (CodecEncoder::Sprites(sprites), None) => Some(sprites.keyframe_body()),
            (CodecEncoder::Vector(vector), None) => Some(vector.keyframe_body(cache)),
        }
    }

    pub(super) fn checksum(&self) -> u32 {
        match &self.codec {
            CodecEncoder::Pixels(pixels) => pixels.checksum(),
            CodecEncoder::Sprites(sprites) => sprites.checksum(),
            CodecEncoder::Vector(vector) => vector.checksum(),
        }
    }
}

/// A list that shows the picture of `list` as its one figure, for when a `vector` viewer could not hold the list itself.
fn as_picture(list: &DisplayList, mut camera: Camera, rasterizer: &mut Rasterizer) -> Result<DisplayList, DrawError> {
    while !is_picture_size(camera.zoomed(list.view).size()) && camera.zoom > Zoom::MIN {
        [camera.zoom, camera.screen_zoom] =
            [camera.zoom, camera.screen_zoom].map(|zoom| Zoom::from_bits(zoom.bits() / 2));
    }
    let image = Arc::new(Image::new(rasterizer.render(list, camera)?));
    let mut picture = DisplayList::new(list.tick, list.view, list.world_size, Pixel::TRANSPARENT);
    let figure = picture.add_figure(Figure::Image(image));
    // Only what is fixed shows outside the world, and a picture can be fixed if it scales as the fixed screens do.
    let world = WorldRect::new(0, 0, list.world_size[0], list.world_size[1]);
    let fixed = camera.zoom == camera.screen_zoom && world.intersection(list.view) != list.view;
    let mut add = |fixed: bool, zooms| {
        let pose = picture.add_pose(Pose { size: list.view.size().map(u32::cast_signed), zooms, ..Pose::DEFAULT });
        let position = if fixed { [0; 2] } else { [list.view.x(), list.view.y()] };
        picture.items.push(Item { pose, fixed, ..Item::new(fixed.into(), figure, position) });
    };
    if fixed && camera.zoom == Zoom::ONE {
        // The list also serves lower zooms, which may leave the fixed screens at their size.
        add(false, [Zoom::MIN, Zoom::from_bits(Zoom::ONE.bits() - 1)]);
        add(true, [Zoom::ONE, Zoom::MAX]);
    } else {
        add(fixed, Pose::DEFAULT.zooms);
    }
    Ok(picture)
}
