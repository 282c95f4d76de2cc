//! Glyphs: the outlines of letters, and the pictures of emoji and inline sprites.

use std::sync::Arc;

use super::digest;
use super::mosaic::halve;
use super::paint::Paint;
use super::path::Path;
use crate::image::Image;
use crate::limits::{MAX_ELEMENTS, MAX_GLYPH_SIDE, MAX_LAYERS};

/// One element of a text, in units of its own, with y down.
#[derive(Debug)]
pub struct Glyph {
    id: u128,
    checksum: u32,
    content: GlyphContent,
    bounds: [i32; 4],
    advance: i32,
}

/// What a glyph shows.
#[derive(Debug)]
pub(crate) enum GlyphContent {
    /// A letter, which takes the paint and the stroke of its layer.
    Outline(Path),
    /// Filled paths with paints of their own, from back to front.
    Layers(Vec<(Path, Paint)>),
    /// An image, and the left, top, right and bottom that it fills.
    Image(Arc<Image>, [i32; 4]),
}

impl Glyph {
    /// A glyph of this outline, after which the pen moves by `advance`.
    pub fn new(path: Path, advance: i32) -> Self {
        Self::of(GlyphContent::Outline(path), advance)
    }

    /// A colour glyph of filled paths, from back to front. Those past a viewer's limits are left out.
    pub fn layered(mut layers: Vec<(Path, Paint)>, advance: i32) -> Self {
        let mut points = 0;
        layers.retain(|(path, _)| {
            points += path.points().len() as u64;
            !path.points().is_empty() && points <= MAX_ELEMENTS
        });
        layers.truncate(MAX_LAYERS as usize);
        Self::of(GlyphContent::Layers(layers), advance)
    }

    /// A colour glyph whose image fills this left, top, right and bottom. It is halved until a viewer accepts its size.
    pub fn image(mut image: Arc<Image>, edges: [i32; 4], advance: i32) -> Self {
        while image.size().iter().any(|&side| side > MAX_GLYPH_SIDE) {
            image = Arc::new(Image::new(halve(image.pixmap())));
        }
        Self::of(GlyphContent::Image(image, edges), advance)
    }

    pub(crate) fn of(content: GlyphContent, advance: i32) -> Self {
        let union = |a: [i32; 4], b: [i32; 4]| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
        let bounds = match &content {
            GlyphContent::Outline(path) => path.bounds(),
            GlyphContent::Layers(layers) => {
                layers.iter().map(|(path, _)| path.bounds()).reduce(union).unwrap_or([0; 4])
            }
            GlyphContent::Image(_, edges) => *edges,
        };
        let describe = |words: &mut digest::Words| words.glyph(&content, advance);
        Self { id: digest::id(describe), checksum: digest::checksum(describe), content, bounds, advance }
    }

    /// The hash of the content and the advance.
    #[inline]
    pub fn id(&self) -> u128 {
        self.id
    }

    /// How far the pen moves after the glyph.
    pub fn advance(&self) -> i32 {
        self.advance
    }

    /// The outline, unless it is a colour glyph.
    pub fn outline(&self) -> Option<&Path> {
        if let GlyphContent::Outline(path) = &self.content { Some(path) } else { None }
    }

    /// The bytes of the content.
    pub fn memory(&self) -> usize {
        match &self.content {
            GlyphContent::Outline(path) => path.memory(),
            GlyphContent::Layers(layers) => {
                layers.iter().map(|(path, paint)| path.memory() + size_of::<Paint>() + paint.memory()).sum()
            }
            GlyphContent::Image(image, _) => image.bytes() as usize,
        }
    }

    pub(crate) fn content(&self) -> &GlyphContent {
        &self.content
    }

    pub(crate) fn bounds(&self) -> [i32; 4] {
        self.bounds
    }

    pub(super) fn checksum(&self) -> u32 {
        self.checksum
    }
}

impl PartialEq for Glyph {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
