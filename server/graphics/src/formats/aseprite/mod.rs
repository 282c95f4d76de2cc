//! Draws the frames of an `.aseprite` file as Aseprite exports them: its visible layers, tile maps included.

mod blend;
mod document;

use std::{collections::BTreeMap, io::Read};

use flate2::bufread::ZlibDecoder;
use spritecast_values::Error;

use self::{
    blend::{MODES, blend, multiply},
    document::{Cel, Document, Frame, Layer, Reader, Tileset, damaged},
};
use super::{
    color_key::{ColorKey, RowConverter},
    delay::Delay,
    metadata::Metadata,
    pixels::{RowSink, area},
    profile::{ColorModel, ToSrgb},
};
use crate::limits::{ASEPRITE_WORK, WHOLE_IMAGE_PIXELS};

/// What it costs to start on a cel or a layer, in pixels.
const SETUP_WORK: u64 = 1_024;

type Rgba = [u8; 4];

/// A file whose structure has been read and is within the limits.
pub(crate) struct AsepriteFile<'a> {
    document: Document<'a>,
    decode_cost: usize,
}

impl<'a> AsepriteFile<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let document = Document::parse(bytes)?;
        let tile_pixels = document.tilesets.values().map(tileset_pixels).fold(0, u64::saturating_add);
        let groups = document.layers.iter().filter(|layer| layer.is_composed && layer.is_visible).count() as u64;
        let canvases = (1 + groups) * (area(document.size) + SETUP_WORK) + document.layers.len() as u64;
        let mut work = canvases.saturating_mul(document.frames.len() as u64).saturating_add(tile_pixels);
        for (&layer, cel) in document.frames.iter().flat_map(|frame| &frame.cels) {
            let cell = match cel.tile_masks {
                Some(_) => area(tileset(&document, &document.layers[layer])?.tile_size).max(1),
                None => 1,
            };
            work = work.saturating_add(area(cel.size).saturating_mul(cell)).saturating_add(SETUP_WORK);
        }
        if work > ASEPRITE_WORK || area(document.size).max(tile_pixels) > WHOLE_IMAGE_PIXELS {
            return Err(Error::limit(format!(
                "the file's frames and layers are past the limit of {ASEPRITE_WORK} pixels to draw; use fewer or smaller frames"
            )));
        }
        let depth = |layer: &Layer| std::iter::successors(layer.group, |&group| document.layers[group].group).count();
        let levels =
            1 + document.layers.iter().map(|layer| depth(layer) + usize::from(layer.is_composed)).max().unwrap_or(0);
        // A byte of the file becomes at most eight in its document.
        let decode_cost = 4 * (levels * area(document.size) as usize + tile_pixels as usize) + 8 * bytes.len();
        Ok(Self { document, decode_cost })
    }

    pub fn size(&self) -> [u32; 2] {
        self.document.size
    }

    pub fn frames(&self) -> usize {
        self.document.frames.len()
    }

    /// About the most bytes that [`Self::decode`] holds at once.
    pub fn decode_cost(&self) -> usize {
        self.decode_cost
    }

    pub fn decode(&self, key: Option<ColorKey>, sink: RowSink<'_>) -> Result<Metadata, Error> {
        let (document, mut metadata) = (&self.document, Metadata { tags: self.document.tags(), ..Metadata::default() });
        let model = if document.pixel_bytes == 2 { ColorModel::Gray } else { ColorModel::Rgb };
        let profile = ToSrgb::from_icc(document.profile, model, &mut metadata.warnings);
        let mut converter = RowConverter::new(key, profile.as_ref());
        let mut painter =
            Painter { document, palette: [[0; 4]; 256], has_alpha_palette: false, tiles: BTreeMap::new() };
        for (&id, tileset) in &document.tilesets {
            let mut pixels = vec![0; tileset_pixels(tileset) as usize * document.pixel_bytes];
            ZlibDecoder::new(tileset.data).read_exact(&mut pixels).map_err(damaged)?;
            painter.tiles.insert(id, pixels);
        }
        for frame in &document.frames {
            frame.palettes.iter().try_for_each(|&(kind, chunk)| painter.change_palette(kind, Reader(chunk)))?;
            let canvas = painter.draw_group(frame, None)?;
            canvas
                .chunks_exact(document.size[0] as usize)
                .try_for_each(|row| sink(document.size, converter.convert(row)))?;
        }
        if document.frames.len() > 1 {
            metadata.delays = document.frames.iter().map(|frame| Delay::exact(frame.milliseconds)).collect();
        }
        Ok(metadata)
    }
}

fn tileset_pixels(tileset: &Tileset<'_>) -> u64 {
    area(tileset.tile_size) * u64::from(tileset.count)
}

fn tileset<'d, 'a>(document: &'d Document<'a>, layer: &Layer) -> Result<&'d Tileset<'a>, Error> {
    let missing = || Error::invalid("a tile map's tileset is in another file; embed it, or export a PNG");
    document.tilesets.get(&layer.tileset).ok_or_else(missing)
}

/// Draws one frame after another.
struct Painter<'a> {
    document: &'a Document<'a>,
    palette: [Rgba; 256],
    /// The file has the newer chunk for palettes, so the older ones only repeat it.
    has_alpha_palette: bool,
    /// The pixels of each tileset, as they are stored.
    tiles: BTreeMap<u32, Vec<u8>>,
}

impl Painter<'_> {
    fn change_palette(&mut self, kind: u16, mut chunk: Reader<'_>) -> Result<(), Error> {
        if kind == 0x2019 {
            self.has_alpha_palette = true;
            let (_, first, last, _) = (chunk.dword()?, chunk.dword()?, chunk.dword()?, chunk.bytes(8)?);
            for index in first..=last.min(255) {
                let has_name = chunk.word()? & 1 != 0;
                self.palette[index as usize] = chunk.array()?;
                if has_name {
                    chunk.string()?;
                }
            }
        } else if !self.has_alpha_palette {
            let mut index = 0;
            for _ in 0..chunk.word()? {
                let [skipped, count] = chunk.array()?;
                index += usize::from(skipped);
                for _ in 0..=count.wrapping_sub(1) {
                    let [r, g, b] =
                        chunk.array()?.map(|value| if kind == 0x0011 { value << 2 | value >> 4 } else { value });
                    self.palette[index % 256] = [r, g, b, u8::MAX];
                    index += 1;
                }
            }
        }
        Ok(())
    }

    /// The picture of the layers in a composed group, or of those in none.
    fn draw_group(&self, frame: &Frame<'_>, group: Option<usize>) -> Result<Vec<Rgba>, Error> {
        let layers = &self.document.layers;
        let is_drawn = |&index: &usize| {
            let layer = &layers[index];
            layer.group == group && layer.is_visible && (layer.is_composed || frame.cels.contains_key(&index))
        };
        // The layers of a group follow it directly.
        let first = group.map_or(0, |group| group + 1);
        let mut order: Vec<_> =
            (first..layers.len()).take_while(|&index| layers[index].group >= group).filter(is_drawn).collect();
        order.sort_by_key(|index| {
            let z = frame.cels.get(index).map_or(0, |cel| cel.z);
            (*index as i32 + z, z)
        });
        let mut canvas = vec![[0; 4]; area(self.document.size) as usize];
        for index in order {
            let layer = &layers[index];
            if let Some(cel) = frame.cels.get(&index) {
                self.draw_cel(&mut canvas, cel, layer)?;
            } else {
                for (below, above) in canvas.iter_mut().zip(self.draw_group(frame, Some(index))?) {
                    *below = blend(self.mode(layer), *below, above, layer.opacity);
                }
            }
        }
        Ok(canvas)
    }

    /// Grey has no hue, so the modes of hue, saturation, colour and luminosity are normal for it.
    fn mode(&self, layer: &Layer) -> u16 {
        let is_normal = layer.mode >= MODES || self.document.pixel_bytes == 2 && (12..=15).contains(&layer.mode);
        if is_normal { 0 } else { layer.mode }
    }

    fn draw_cel(&self, canvas: &mut [Rgba], cel: &Cel<'_>, layer: &Layer) -> Result<(), Error> {
        let (pixel_bytes, [width, height]) = (self.document.pixel_bytes, self.document.size.map(i64::from));
        let (mode, opacity) = (self.mode(layer), multiply(cel.opacity.into(), layer.opacity.into()) as u8);
        let mut put = |x: usize, y: usize, stored: &[u8]| {
            let [x, y] = [i64::from(cel.corner[0]) + x as i64, i64::from(cel.corner[1]) + y as i64];
            let color = self.color(stored, layer);
            if color[3] > 0 && (0..width).contains(&x) && (0..height).contains(&y) {
                let below = &mut canvas[(y * width + x) as usize];
                *below = blend(mode, *below, color, opacity);
            }
        };
        let mut data: Box<dyn Read> =
            if cel.is_compressed { Box::new(ZlibDecoder::new(cel.data)) } else { Box::new(cel.data) };
        let mut row = vec![0; cel.size[0] as usize * if cel.tile_masks.is_some() { 4 } else { pixel_bytes }];
        for y in 0..cel.size[1] as usize * usize::from(!row.is_empty()) {
            data.read_exact(&mut row).map_err(damaged)?;
            let Some([number_mask, flip_masks @ ..]) = cel.tile_masks else {
                row.chunks_exact(pixel_bytes).enumerate().for_each(|(x, stored)| put(x, y, stored));
                continue;
            };
            let [tile_width, tile_height] = tileset(self.document, layer)?.tile_size.map(|side| side as usize);
            let tile_bytes = (tile_width * tile_height * pixel_bytes).max(1);
            for (x, tile) in row.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).enumerate() {
                let [flip_x, flip_y, transposed] = flip_masks.map(|mask| tile & mask != 0);
                let pixels = self.tiles[&layer.tileset].chunks_exact(tile_bytes).nth((tile & number_mask) as usize);
                for (index, stored) in pixels.unwrap_or_default().chunks_exact(pixel_bytes).enumerate() {
                    let (u, v) = (index % tile_width, index / tile_width);
                    let (u, v) = if transposed { (v, u) } else { (u, v) };
                    if u < tile_width && v < tile_height {
                        let (u, v) =
                            (if flip_x { tile_width - 1 - u } else { u }, if flip_y { tile_height - 1 - v } else { v });
                        put(x * tile_width + u, y * tile_height + v, stored);
                    }
                }
            }
        }
        Ok(())
    }

    fn color(&self, stored: &[u8], layer: &Layer) -> Rgba {
        match *stored {
            [r, g, b, a] => [r, g, b, a],
            [gray, a] => [gray, gray, gray, a],
            [index] if layer.is_background || index != self.document.transparent_index => {
                self.palette[usize::from(index)]
            }
            _ => [0; 4],
        }
    }
}
