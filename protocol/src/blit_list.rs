//! The blit list: a display list after rasterisation, as images at whole pixels. It is all that the compositor and the
//! `pixels` and `sprites` codecs know of a world.
//!
//! Its world is zoomed: every coordinate is in pixels of the picture.

use std::sync::Arc;

use crate::geometry::{ViewRect, WorldRect};
use crate::image::Image;
use crate::matching::Keyed;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// An immutable description of a picture.
///
/// The picture starts transparent. The background fills the part of it that lies in the world. Then each item is drawn,
/// in order, inside its clip.
#[derive(Clone, Debug)]
pub(crate) struct BlitList {
    /// The tick that the list shows.
    pub tick: u64,
    /// The part of the world that the list shows. The picture has this size.
    pub view: WorldRect,
    /// The world's width and height. The world starts at 0,0.
    pub world_size: [u32; 2],
    /// What lies behind the items.
    pub background: Background,
    /// The images that the items refer to. Their order may differ from one list to the next, and an image may appear
    /// twice.
    pub images: Vec<Arc<Image>>,
    /// The items from back to front.
    pub items: Vec<Blit>,
}

/// What lies behind the items.
#[derive(Clone, Debug)]
pub(crate) enum Background {
    /// One colour, which may be transparent.
    Color(Pixel),
    /// An image, repeated from the world's 0,0.
    Tiled(Arc<Image>),
}

/// An image, and where and how it is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Blit {
    /// Identifies the same object in every list of a world, and is unique within a list. It is only a hint for the
    /// codecs: after a world is replaced, a key may stand for another object.
    pub key: u64,
    /// An index into [`BlitList::images`].
    pub image: u32,
    /// The image's top-left pixel: in the world, or in the view if the item is `fixed`.
    pub position: [i32; 2],
    /// The item's expected motion along x and y.
    pub motion: [MotionHint; 2],
    /// The item is drawn only inside this rectangle, which is in the coordinates of `position`.
    pub clip: Option<WorldRect>,
    /// Multiplies every channel of the image before it is drawn.
    pub opacity: u8,
    /// Whether the item is placed in the view, as a HUD is, and so also shows outside the world. Other items are
    /// clipped to the world's edges.
    pub fixed: bool,
    /// Always [`Blend::Normal`] in a list for the `pixels` and `sprites` codecs.
    pub blend: Blend,
}

/// How a pixel is put on the one behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Blend {
    /// It covers that one as far as it is opaque.
    #[default]
    Normal,
    /// All four channels are added, as light adds up.
    Add,
}

impl Blend {
    /// What `above` and `below` give together.
    #[inline]
    pub fn apply(self, above: Pixel, below: Pixel) -> Pixel {
        match self {
            Self::Normal => above.over(below),
            Self::Add => Pixel(std::array::from_fn(|channel| above.0[channel].saturating_add(below.0[channel]))),
        }
    }
}

/// An item's expected motion along one axis, in 65,536ths of a pixel. It helps a codec to predict, and never changes
/// the picture.
///
/// In `n` ticks the item is expected at `position + ((fraction + n * velocity) >> 16)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MotionHint {
    /// How far past its whole pixel the item is.
    pub fraction: u16,
    /// How far the item moves in a tick.
    pub velocity: i32,
}

impl Background {
    #[inline]
    pub(crate) fn image(&self) -> Option<&Arc<Image>> {
        match self {
            Self::Color(_) => None,
            Self::Tiled(image) => Some(image),
        }
    }

    fn draws_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Color(a), Self::Color(b)) => a == b,
            (Self::Tiled(a), Self::Tiled(b)) => a.id() == b.id(),
            _ => false,
        }
    }
}

impl Keyed for Blit {
    #[inline]
    fn key(&self) -> u64 {
        self.key
    }
}

impl Blit {
    /// A motionless, opaque and unclipped item at `position` in the view.
    #[inline]
    pub(crate) fn fixed(image: u32, position: [i32; 2]) -> Self {
        Self {
            key: 0,
            image,
            position,
            motion: Default::default(),
            clip: None,
            opacity: 255,
            fixed: true,
            blend: Blend::Normal,
        }
    }

    /// Whether the two items would look the same if they had the same image.
    #[inline]
    pub(crate) fn has_same_placement(&self, other: &Self) -> bool {
        self.position == other.position
            && (self.clip, self.opacity, self.fixed, self.blend)
                == (other.clip, other.opacity, other.fixed, other.blend)
    }
}

impl BlitList {
    /// A list that shows a finished picture of `view` as its one item.
    pub(crate) fn from_picture(tick: u64, view: WorldRect, world_size: [u32; 2], picture: Pixmap) -> Self {
        let (images, items) = (vec![Arc::new(Image::new(picture))], vec![Blit::fixed(0, [0, 0])]);
        Self { tick, view, world_size, background: Background::Color(Pixel::TRANSPARENT), images, items }
    }

    #[inline]
    pub(crate) fn image(&self, item: &Blit) -> &Arc<Image> {
        &self.images[item.image as usize]
    }

    /// Whether the two lists would look the same without their items.
    pub(crate) fn has_same_view_and_background(&self, other: &Self) -> bool {
        (self.view, self.world_size) == (other.view, other.world_size)
            && self.background.draws_same_as(&other.background)
    }

    /// Whether the two lists draw the same images in the same places, over the same background.
    pub(crate) fn draws_same_as(&self, other: &Self) -> bool {
        let same = |(a, b): (&Blit, &Blit)| a.has_same_placement(b) && self.image(a).id() == other.image(b).id();
        self.has_same_view_and_background(other)
            && self.items.len() == other.items.len()
            && self.items.iter().zip(&other.items).all(same)
    }

    /// The most pixels that drawing the items can touch.
    pub(crate) fn overdraw(&self) -> u64 {
        self.items.iter().map(|item| self.image(item).area().min(self.view.area())).sum()
    }

    /// The part of the picture that lies in the world.
    #[inline]
    pub(crate) fn world_area(&self) -> ViewRect {
        let [width, height] = self.world_size;
        WorldRect::new(0, 0, width, height).intersection(self.view).seen_from(self.view)
    }

    /// Returns two rectangles of the picture: the item's whole image, and the part of it that is left after clipping.
    #[inline(always)]
    pub(crate) fn place(&self, item: &Blit) -> (ViewRect, ViewRect) {
        let ([width, height], [x, y]) = (self.image(item).size(), item.position);
        let (origin, limit) = match item.fixed {
            true => (WorldRect::EMPTY, ViewRect::new(0, 0, self.view.width(), self.view.height())),
            false => (self.view, self.world_area()),
        };
        let (left, top) = (x.saturating_sub(origin.x()), y.saturating_sub(origin.y()));
        let whole = ViewRect::new(left, top, width, height);
        let clipped = match item.clip {
            None => whole,
            Some(clip) => clip.intersection(WorldRect::new(x, y, width, height)).seen_from(origin),
        };
        (whole, clipped.intersection(limit))
    }
}
