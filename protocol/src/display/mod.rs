//! The display list: what one view shows at one tick, at no particular resolution. It is all that the rasteriser and
//! the codecs know of a world.

mod digest;
mod drawing;
mod figure;
mod glyph;
mod grid;
mod lattice;
mod mosaic;
mod paint;
mod path;
mod view_list;

pub use self::drawing::{Cap, CircularArc, Drawing, Geometry, GlyphRun, Join, Layer, PlacedGlyph, RoundedBox, Stroke};
pub use self::figure::Figure;
pub(crate) use self::figure::Resource;
pub use self::glyph::Glyph;
pub(crate) use self::glyph::GlyphContent;
pub use self::grid::{CHUNK_CELLS, CHUNK_SIDE, Chunk, Grid, GridLayout, Palette, PaletteEntry};
pub use self::lattice::{Arrangement, Lattice};
pub use self::mosaic::{Mosaic, TILE_SIDE, Tile, halve, level_size, mip_level};
pub use self::paint::{Gradient, GradientKind, Paint, STOP_UNITS, Stop};
pub use self::path::{Path, PathPoint, PointKind};
pub use self::view_list::{ItemTable, OwnItems, ViewList};
pub use crate::blit_list::Blend;
use crate::blit_list::{Background, Blit, BlitList, MotionHint};
use crate::geometry::WorldRect;
pub use crate::limits::{MAX_GRID_CHUNKS, MAX_PALETTE};
use crate::matching::Keyed;
use crate::pixel::Pixel;
use crate::zoom::Zoom;

/// The coordinates inside a figure are in this fraction of a pixel.
pub const FIGURE_UNITS: i32 = 256;
/// The position and the size of a `subpixel` item are in this fraction of a pixel.
pub const SUBPIXEL_UNITS: i32 = 64;
/// The `size` of a group is its scale, in this fraction of 1.
pub const SCALE_UNITS: i32 = 65_536;
/// An angle is in this fraction of a turn.
pub const ANGLE_UNITS: i32 = 65_536;
/// Stands for no figure, and for the default pose.
pub const NO_INDEX: u32 = u32::MAX;

/// An immutable description of a picture, in the world's coordinates.
///
/// The picture starts transparent. The background fills the part of it that lies in the world. Then each item is drawn,
/// in order.
#[derive(Clone, Debug)]
pub struct DisplayList {
    /// The tick that the list shows.
    pub tick: u64,
    /// The part of the world that the list shows.
    pub view: WorldRect,
    /// The world's width and height. The world starts at 0,0.
    pub world_size: [u32; 2],
    /// The colour behind the items.
    pub background: Pixel,
    /// The figures that the items refer to. Their order may differ from one list to the next, and one may appear twice.
    pub figures: Vec<Figure>,
    /// The poses that the items refer to.
    pub poses: Vec<Pose>,
    /// The items from back to front. Most of those that cannot be seen are left out.
    pub items: Vec<Item>,
}

/// A figure and where it is drawn, or the start or the end of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    /// Identifies the same thing in every list of a world. It is only a hint for the codecs: after a world is replaced,
    /// a key may stand for something else.
    pub key: u64,
    /// An index into [`DisplayList::figures`], or [`NO_INDEX`].
    pub figure: u32,
    /// An index into [`DisplayList::poses`], or [`NO_INDEX`].
    pub pose: u32,
    /// The top-left of the figure before it is turned, or the origin of a group. Inside a group it is in that group's
    /// coordinates.
    pub position: [i32; 2],
    /// The item's expected motion along x and y.
    pub motion: [MotionHint; 2],
    /// The item, or the whole group, shows only inside this rectangle. Ignored inside a group.
    pub clip: Option<WorldRect>,
    /// Multiplies every channel of the figure, or of the group's picture.
    pub opacity: u8,
    /// How far the exact opacity lies past `opacity`, in 65,536ths. It only helps a codec to predict.
    pub opacity_fraction: u16,
    /// Whether the item is placed in the picture, as a HUD is, and so also shows outside the world. Other items are
    /// clipped to the world's edges. Ignored inside a group.
    pub fixed: bool,
}

/// What an item does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ItemKind {
    /// Draws its figure.
    #[default]
    Draw,
    /// Gives the items up to the matching [`ItemKind::End`] coordinates of their own, and fades them as one picture.
    Group,
    /// Shows the items up to the matching [`ItemKind::End`] only as far as its figure is opaque.
    Clip,
    /// Ends the innermost group or clip.
    End,
    /// Repeats its figure from the world's 0,0 in place of the background. Only the first item can.
    Background,
}

/// The kind, size, angle, tint and range of zooms of an item. Most items have the default one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pose {
    /// What the item does.
    pub kind: ItemKind,
    /// The width and the height that the figure is drawn at, or `[0, 0]` for its own. For a group, its scale. A
    /// negative number mirrors.
    pub size: [i32; 2],
    /// Clockwise, in [`ANGLE_UNITS`].
    pub angle: u16,
    /// How far the exact angle, width and height lie past their values, in 65,536ths. They only help a codec to predict.
    pub fractions: [u16; 3],
    /// The centre of rotation before scaling, in [`FIGURE_UNITS`].
    pub pivot: [i32; 2],
    /// Multiplies every pixel of the figure.
    pub tint: Pixel,
    /// Whether the figure is filtered, or takes the nearest pixel.
    pub smooth: bool,
    /// Whether the position and the size are in [`SUBPIXEL_UNITS`], and are not rounded to the picture's pixels.
    pub subpixel: bool,
    /// Whether a group's members are drawn without the zoom.
    pub keep_size: bool,
    /// The least and the greatest zoom at which a figure is drawn.
    pub zooms: [Zoom; 2],
    /// The point of the picture that a fixed item outside any group is measured from, in 65,536ths of its width and
    /// height.
    pub dock: [u32; 2],
    /// How the figure, or the picture of a group, is put on what lies behind it.
    pub blend: Blend,
    /// What lies behind the figure of an [`ItemKind::Draw`].
    pub shadow: Option<Shadow>,
}

/// A blurred copy of a figure's alpha. Its lengths are in [`FIGURE_UNITS`] of the coordinates that the item lies in, so
/// the item's own size and angle do not change them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shadow {
    /// The colour where the figure is opaque.
    pub color: Pixel,
    /// Twice the standard deviation of the blur, as in CSS.
    pub blur: u32,
    /// How far it lies to the right and below.
    pub offset: [i32; 2],
}

impl Pose {
    /// The pose of an item that has none.
    pub const DEFAULT: Self = Self {
        kind: ItemKind::Draw,
        size: [0; 2],
        angle: 0,
        fractions: [0; 3],
        pivot: [0; 2],
        tint: Pixel([255; 4]),
        smooth: true,
        subpixel: false,
        keep_size: false,
        zooms: [Zoom::MIN, Zoom::MAX],
        dock: [0; 2],
        blend: Blend::Normal,
        shadow: None,
    };

    fn draws_same_as(&self, other: &Self) -> bool {
        Self { fractions: other.fractions, ..*self } == *other
    }
}

impl Item {
    /// A motionless, opaque and unclipped item in the world, with the default pose.
    #[inline]
    pub const fn new(key: u64, figure: u32, position: [i32; 2]) -> Self {
        let motion = [MotionHint { fraction: 0, velocity: 0 }; 2];
        Self {
            key,
            figure,
            pose: NO_INDEX,
            position,
            motion,
            clip: None,
            opacity: 255,
            opacity_fraction: 0,
            fixed: false,
        }
    }
}

impl Keyed for Item {
    #[inline]
    fn key(&self) -> u64 {
        self.key
    }
}

impl DisplayList {
    /// A list of no items.
    pub fn new(tick: u64, view: WorldRect, world_size: [u32; 2], background: Pixel) -> Self {
        Self { tick, view, world_size, background, figures: Vec::new(), poses: Vec::new(), items: Vec::new() }
    }

    /// Adds a figure, and returns its index.
    pub fn add_figure(&mut self, figure: Figure) -> u32 {
        self.figures.push(figure);
        self.figures.len() as u32 - 1
    }

    /// Adds a pose unless it is the default, and returns the index for an item.
    pub fn add_pose(&mut self, pose: Pose) -> u32 {
        if pose == Pose::DEFAULT {
            return NO_INDEX;
        }
        self.poses.push(pose);
        self.poses.len() as u32 - 1
    }

    /// Makes a figure the background. The list must have no items yet.
    pub fn set_background(&mut self, figure: Figure) {
        let pose = self.add_pose(Pose { kind: ItemKind::Background, ..Pose::DEFAULT });
        let figure = self.add_figure(figure);
        self.items.push(Item { pose, ..Item::new(0, figure, [0; 2]) });
    }

    /// An item's figure, if it has one.
    #[inline]
    pub fn figure(&self, item: &Item) -> Option<&Figure> {
        self.figures.get(item.figure as usize)
    }

    /// An item's pose.
    #[inline]
    pub fn pose(&self, item: &Item) -> &Pose {
        self.poses.get(item.pose as usize).unwrap_or(&Pose::DEFAULT)
    }

    /// The bytes that the list holds, apart from its figures' content, which it shares with the world.
    pub fn memory(&self) -> usize {
        size_of_val(&self.items[..]) + size_of_val(&self.poses[..]) + size_of_val(&self.figures[..])
    }

    /// The bytes of the images and the tiles that the figures refer to. One that is used twice counts twice.
    pub fn image_bytes(&self) -> u64 {
        let bytes = |figure: &Figure| match figure {
            Figure::Image(image) => image.bytes(),
            Figure::Mosaic(mosaic) => mosaic.tiles().iter().map(|(_, tile)| Resource::from(tile).bytes()).sum(),
            Figure::Grid(grid) => grid.palette().entries().iter().map(|entry| entry.image.bytes()).sum(),
            Figure::Drawing(_) => 0,
        };
        self.figures.iter().map(bytes).sum()
    }

    /// The list that draws the same as a blit list.
    pub(crate) fn from_blits(blits: &BlitList) -> Self {
        let mut list = Self::new(blits.tick, blits.view, blits.world_size, Pixel::TRANSPARENT);
        list.figures = blits.images.iter().cloned().map(Figure::Image).collect();
        match &blits.background {
            Background::Color(color) => list.background = *color,
            Background::Tiled(image) => list.set_background(Figure::Image(image.clone())),
        }
        for &Blit { key, image, position, motion, clip, opacity, fixed, blend } in &blits.items {
            let pose = if blend == Blend::Normal { NO_INDEX } else { list.add_pose(Pose { blend, ..Pose::DEFAULT }) };
            list.items.push(Item { pose, motion, clip, opacity, fixed, ..Item::new(key, image, position) });
        }
        list
    }

    /// Whether the two lists give the same picture at every zoom.
    pub(crate) fn draws_same_as(&self, other: &Self) -> bool {
        (self.view, self.world_size, self.background) == (other.view, other.world_size, other.background)
            && self.items.len() == other.items.len()
            && self.items.iter().zip(&other.items).all(|(own, theirs)| self.draws_item_same_as(own, other, theirs))
    }

    #[inline]
    fn draws_item_same_as(&self, a: &Item, other: &Self, b: &Item) -> bool {
        (a.position, a.clip, a.opacity, a.fixed) == (b.position, b.clip, b.opacity, b.fixed)
            && self.figure(a).map(Figure::id) == other.figure(b).map(Figure::id)
            && self.pose(a).draws_same_as(other.pose(b))
    }
}
