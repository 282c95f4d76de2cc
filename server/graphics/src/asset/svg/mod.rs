//! SVG files, drawn once into a bitmap.
//!
//! A drawing reads no file and no network. resvg cannot be stopped once it runs, so a drawing is weighed twice before:
//! for what its references expand to, and for the pixels that it would touch.

mod arcs;
mod expansion;
mod source;
mod work;

use std::sync::{Arc, Mutex, PoisonError};

use image::{ImageFormat, RgbaImage};
use resvg::usvg::{self, FontData, FontKey, FontResolver, ImageHrefResolver, ImageKind, Resolvers, Tree, roxmltree};
pub(super) use source::is_svg;
use spritecast_protocol::{Pixel, Pixmap};
use tiny_skia::Transform;

use super::{
    blank, check_size,
    raster::{Keyed, Raster},
};
use spritecast_values::Error;

use crate::{asset::ColorKey, limits::SVG_DEPTH, limits::SVG_ELEMENTS};

/// A drawing that is parsed, and within the limits.
pub(super) struct Svg {
    tree: Tree,
    size: [u32; 2],
    scale: Transform,
    cost: usize,
}

impl Svg {
    /// With only one of the sides given, the other keeps the drawing's proportions.
    pub fn open(bytes: &[u8], width: Option<u32>, height: Option<u32>) -> Result<Self, Error> {
        let parser = Parser::default();
        let tree = parser.parse(bytes, false)?;
        let natural = [tree.size().width(), tree.size().height()];
        let whole = |side: f32| (side.round() as u32).max(1);
        let size = match (width, height) {
            (Some(width), Some(height)) => [width, height],
            (Some(width), None) => [width, whole(width as f32 * natural[1] / natural[0])],
            (None, Some(height)) => [whole(height as f32 * natural[0] / natural[1]), height],
            (None, None) => natural.map(whole),
        };
        check_size(size)?;
        let scale = Transform::from_scale(size[0] as f32 / natural[0], size[1] as f32 / natural[1]);
        let cost = work::weigh(&tree, scale, size)?;
        Ok(Self { tree, size, scale, cost })
    }

    /// About the most bytes that [`Svg::draw`] holds at once.
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn draw(&self, key: Option<ColorKey>) -> Result<Pixmap, Error> {
        let [width, height] = self.size;
        let mut picture = blank(self.size)?;
        let bytes = bytemuck::cast_slice_mut(picture.pixels_mut());
        let mut target = tiny_skia::PixmapMut::from_bytes(bytes, width, height).expect("the bytes are of this size");
        resvg::render(&self.tree, self.scale, &mut target);
        // Filters can round a colour above its alpha, which no file could hold.
        picture.pixels_mut().iter_mut().for_each(|pixel| *pixel = Pixel(pixel.0.map(|value| value.min(pixel.alpha()))));
        if key.is_none() {
            return Ok(picture);
        }
        Keyed::new(key)
            .apply(&RgbaImage::from_raw(width, height, picture.to_straight()).expect("the bytes are of this size"))
    }
}

/// Parses a drawing and those embedded in it, on one allowance.
#[derive(Default)]
struct Parser {
    expanded: Mutex<u64>,
    /// Why an embedded image was refused: usvg would only leave it out.
    refusal: Mutex<Option<Error>>,
}

impl Parser {
    fn parse(&self, bytes: &[u8], embedded: bool) -> Result<Tree, Error> {
        let text = source::text(bytes)?;
        let parsing =
            roxmltree::ParsingOptions { allow_dtd: true, nodes_limit: 2 * SVG_ELEMENTS, entity_resolver: None };
        let document = roxmltree::Document::parse_with_options(&text, parsing).map_err(|error| match error {
            roxmltree::Error::NodesLimitReached => too_many_elements(),
            error => broken(error),
        })?;
        expansion::weigh(&document, &mut self.expanded.lock().unwrap_or_else(PoisonError::into_inner))?;
        let image_href = ImageHrefResolver {
            resolve_data: Box::new(move |_, data, _, _| self.image(data, embedded)),
            resolve_string: Box::new(|link, _, _| self.refuse(linked(link))),
        };
        let options = usvg::Options { max_depth: 2 * SVG_DEPTH, font_size: 16.0, ..usvg::Options::default() };
        let tree =
            Tree::from_xmltree(&document, &options, &Resolvers { image_href, font: &BuiltInFont }).map_err(broken)?;
        self.refusal.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(tree), Err)
    }

    fn image(&self, data: Arc<Vec<u8>>, embedded: bool) -> Option<ImageKind> {
        let image = match Raster::format_of(&data) {
            Some(format) => Raster::open(&data, format).map(drop).map(|()| match format {
                ImageFormat::Png => Some(ImageKind::PNG(data.clone())),
                ImageFormat::Jpeg => Some(ImageKind::JPEG(data.clone())),
                ImageFormat::Gif => Some(ImageKind::GIF(data.clone())),
                ImageFormat::WebP => Some(ImageKind::WEBP(data.clone())),
                _ => None,
            }),
            None if !is_svg(&data) => Ok(None),
            None if embedded => Err(Error::limit("the SVG embeds an SVG that embeds another; flatten it")),
            None => self.parse(&data, true).map(|tree| Some(ImageKind::SVG(tree))),
        };
        image.unwrap_or_else(|error| self.refuse(error))
    }

    fn refuse(&self, error: Error) -> Option<ImageKind> {
        *self.refusal.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
        None
    }
}

/// Answers every request for a font with the built-in one.
struct BuiltInFont;

impl FontResolver for BuiltInFont {
    fn select_font(&self, _: &usvg::Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(super::font::built_in_file(), 0))
    }
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the SVG is damaged or cut off ({cause}); save it again, and send it whole"))
}

fn linked(link: &str) -> Error {
    let link: String = link.chars().take(80).collect();
    Error::invalid(format!("the SVG links to the image {link:?}, but may read no file or URL; embed the image in it"))
}

fn too_many_elements() -> Error {
    Error::limit(format!(
        "the SVG, with its references expanded, is past the limit of {SVG_ELEMENTS} elements; simplify it, or save it as a PNG"
    ))
}
