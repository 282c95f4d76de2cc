//! Renders an SVG file to pixels, once, when it is loaded.
//!
//! Rendering reads no file and no network. resvg cannot be interrupted, so two cost estimates reject an expensive file
//! beforehand: `expansion` for what its references expand to, and `render_cost` for the pixels that it would touch.

mod arcs;
mod colors;
mod css;
mod errors;
mod expansion;
mod fonts;
mod images;
mod modern;
mod render_cost;
pub(crate) mod source;

use std::sync::{Arc, Mutex, PoisonError};

use resvg::usvg::{self, ImageHrefResolver, ImageKind, Resolvers, Tree, roxmltree};
use spritecast_protocol::Pixel;
use spritecast_values::{Error, Name, limits::LOOK_SIDE};
use tiny_skia::Transform;

use self::{
    errors::{damaged, external_link, too_many_elements},
    fonts::Fonts,
};
use super::{
    color_key::{ColorKey, RowConverter},
    font::Font,
    metadata::Metadata,
    pixels::{RowSink, check_size},
    raster::RasterFile,
    signature::{FileKind, identify},
};
use crate::limits::{SVG_BANDED_WORK, SVG_DEPTH, SVG_ELEMENTS, SVG_WORK};

/// The height of the bands in which an image is drawn, if it has a side past [`LOOK_SIDE`].
const BAND_ROWS: u32 = 512;

/// An SVG file that has been parsed and is within the limits.
pub(crate) struct SvgFile {
    tree: Tree,
    size: [u32; 2],
    band_rows: u32,
    scale: Transform,
    decode_cost: usize,
    warnings: Vec<String>,
}

impl SvgFile {
    /// Parses a file to be rendered at this size. If only one side is given, the other keeps the aspect ratio.
    pub fn open(bytes: &[u8], [width, height]: [Option<u32>; 2], fonts: &[(Name, Font)]) -> Result<Self, Error> {
        let parser = Parser::new(fonts);
        let tree = parser.parse(bytes, false)?;
        let natural = [tree.size().width(), tree.size().height()];
        let to_pixels = |side: f32| (side.round() as u32).max(1);
        let size = match (width, height) {
            (Some(width), Some(height)) => [width, height],
            (Some(width), None) => [width, to_pixels(width as f32 * natural[1] / natural[0])],
            (None, Some(height)) => [to_pixels(height as f32 * natural[0] / natural[1]), height],
            (None, None) => natural.map(to_pixels),
        };
        check_size(size)?;
        let scale = Transform::from_scale(size[0] as f32 / natural[0], size[1] as f32 / natural[1]);
        // Bands can round an edge differently, and the pixels of a smaller image are part of released worlds' hashes.
        let band_rows = if size[0].max(size[1]) > LOOK_SIDE { BAND_ROWS.min(size[1]) } else { size[1] };
        let max_work = SVG_WORK.min(SVG_BANDED_WORK / f64::from(size[1].div_ceil(band_rows)));
        let decode_cost = render_cost::check(&tree, scale, [size[0], band_rows], max_work)?;
        parser.fonts.warnings().for_each(|warning| parser.warn(warning));
        let warnings = parser.warnings.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self { tree, size, band_rows, scale, decode_cost, warnings })
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// About the most bytes that [`Self::decode`] holds at once.
    pub fn decode_cost(&self) -> usize {
        self.decode_cost
    }

    pub fn decode(&self, key: Option<ColorKey>, sink: RowSink<'_>) -> Result<Metadata, Error> {
        let ([width, height], mut band, mut converter) = (self.size, Vec::new(), RowConverter::new(key, None));
        let (mut warnings, mut is_blank) = (self.warnings.clone(), true);
        for top in (0..height).step_by(self.band_rows as usize) {
            let rows = self.band_rows.min(height - top);
            band.clear();
            band.resize(width as usize * rows as usize, Pixel::TRANSPARENT);
            let bytes = bytemuck::cast_slice_mut(&mut band);
            let mut target = tiny_skia::PixmapMut::from_bytes(bytes, width, rows).expect("the bytes are of this size");
            resvg::render(&self.tree, self.scale.post_translate(0.0, -(top as f32)), &mut target);
            is_blank = is_blank && band.iter().all(|pixel| pixel.alpha() == 0);
            for row in band.chunks_exact_mut(width as usize) {
                // Filters can round a premultiplied channel above its alpha, which no image file could store.
                row.iter_mut().for_each(|pixel| *pixel = Pixel(pixel.0.map(|value| value.min(pixel.alpha()))));
                let straight = || row.iter().map(|pixel| pixel.to_straight()).collect::<Vec<_>>();
                sink(self.size, if key.is_some() { converter.convert(&straight()) } else { row })?;
            }
        }
        if is_blank {
            warnings.push("the SVG draws nothing, as its scripts and animations are not run; save it as a PNG".into());
        }
        Ok(Metadata { warnings, ..Metadata::default() })
    }
}

/// Parses an SVG and the SVGs embedded in it. They share one limit on expansion.
struct Parser<'a> {
    fonts: Fonts<'a>,
    expansion_cost: Mutex<u64>,
    /// Why an embedded image was rejected. usvg itself would silently leave the image out.
    image_error: Mutex<Option<Error>>,
    decoded_pixels: Mutex<u64>,
    warnings: Mutex<Vec<String>>,
}

impl<'a> Parser<'a> {
    fn new(fonts: &'a [(Name, Font)]) -> Self {
        Self {
            fonts: Fonts::new(fonts),
            expansion_cost: Mutex::default(),
            image_error: Mutex::default(),
            decoded_pixels: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    fn parse(&self, bytes: &[u8], embedded: bool) -> Result<Tree, Error> {
        let text = self.plain_text(bytes)?;
        let document = parse_xml(&text)?;
        expansion::check(&document, &mut self.expansion_cost.lock().unwrap_or_else(PoisonError::into_inner))?;
        if loses_html_text(&document) {
            self.warn(
                "the SVG's text in a foreignObject is left out; export it with labels as SVG text, or as a PNG".into(),
            );
        }
        let image_href = ImageHrefResolver {
            resolve_data: Box::new(move |_, data, _, _| self.embedded_image(data, embedded)),
            resolve_string: Box::new(|link, _, _| self.reject_image(external_link(link))),
        };
        let options = usvg::Options { max_depth: 2 * SVG_DEPTH, font_size: 16.0, ..usvg::Options::default() };
        let tree =
            Tree::from_xmltree(&document, &options, &Resolvers { image_href, font: &self.fonts }).map_err(damaged)?;
        self.image_error.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(tree), Err)
    }

    /// The text of a file, without any CSS that usvg would misread.
    fn plain_text(&self, bytes: &[u8]) -> Result<String, Error> {
        let text = source::text(bytes)?;
        if !modern::is_modern(&text) {
            return Ok(text);
        }
        let (document, mut cost) =
            (parse_xml(&text)?, self.expansion_cost.lock().unwrap_or_else(PoisonError::into_inner));
        // The rewritten document is counted in place of this one.
        expansion::check(&document, &mut { *cost })?;
        let mut work = *cost;
        let (text, warnings) = modern::rewrite(&document, &mut work)?;
        *cost += (work - *cost) / 8;
        warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(text)
    }

    fn embedded_image(&self, data: Arc<Vec<u8>>, embedded: bool) -> Option<ImageKind> {
        let prepared = match identify(&data) {
            Ok(FileKind::Svg) if embedded => {
                return self.reject_image(Error::limit("the SVG embeds an SVG that embeds another; flatten it"));
            }
            Ok(FileKind::Svg) => {
                return self.parse(&data, true).map(ImageKind::SVG).map_or_else(|error| self.reject_image(error), Some);
            }
            Ok(FileKind::Raster(format)) => match RasterFile::open(&data, format) {
                Ok(file) => images::prepare(
                    &data,
                    &file,
                    &mut self.decoded_pixels.lock().unwrap_or_else(PoisonError::into_inner),
                ),
                Err(error) => return self.reject_image(error),
            },
            Ok(FileKind::Aseprite) => Err(Error::invalid("it is an Aseprite file; embed a PNG")),
            Err(error) => Err(error),
        };
        prepared.map_err(|error| self.warn(format!("an image in the SVG is left out: {error}"))).ok()
    }

    /// Adds a warning, unless it has been given already or there are many.
    fn warn(&self, warning: String) {
        const MAX_WARNINGS: usize = 8;
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn reject_image(&self, error: Error) -> Option<ImageKind> {
        *self.image_error.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
        None
    }
}

fn parse_xml(text: &str) -> Result<roxmltree::Document<'_>, Error> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, nodes_limit: 2 * SVG_ELEMENTS, entity_resolver: None };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => too_many_elements(),
        error => damaged(error),
    })
}

/// Whether a document has text in a `foreignObject`, which is not drawn, and offers nothing in its place.
fn loses_html_text(document: &roxmltree::Document<'_>) -> bool {
    let has_fallback = |node: roxmltree::Node<'_, '_>| {
        node.parent().is_some_and(|parent| parent.has_tag_name("switch")) && node.next_sibling_element().is_some()
    };
    let mut foreign = document.descendants().filter(|node| node.has_tag_name("foreignObject") && !has_fallback(*node));
    foreign.any(|node| {
        node.descendants().any(|inner| inner.is_text() && inner.text().is_some_and(|text| !text.trim().is_empty()))
    })
}
