//! The bit fields of drawings and mosaics.
//!
//! A drawing is written as its difference from a base: an earlier drawing, or none. A decoder holds what it has read as
//! a [`Recipe`], with slot numbers, since a viewer that catches up may not have what the slots held in between.

use std::sync::Arc;

use super::grids::{GridRecipe, read_grid};
use crate::codecs::steps::SLOT_ORDER;
use crate::display::{
    Cap, CircularArc, Drawing, Figure, Geometry, GlyphRun, Gradient, Join, Layer, Mosaic, Paint, PathPoint,
    PlacedGlyph, RoundedBox, Stroke,
};
use crate::image::ImageId;
use crate::limits::{MAX_ELEMENTS, MAX_LAYERS};
use crate::pixel::Pixel;
use crate::slots::{SlotCache, SlotStore};
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::{DecodeError, ensure_at_most};
use crate::wire::paint::{read_color, read_gradient, write_color, write_gradient};
use crate::wire::path::{LENGTH_ORDER, read_path, read_slid_line, slid_line_bits, write_path};
use crate::wire::sequence;

/// The order of the Exp-Golomb code for a glyph's slot.
const GLYPH_ORDER: u32 = 5;

/// How a layer's geometry is written.
mod code {
    pub(super) const AS_IN_BASE: u32 = 0;
    pub(super) const GLYPHS: u32 = 1;
    pub(super) const PATH: u32 = 2;
    pub(super) const BOX: u32 = 3;
    pub(super) const AS_BEFORE: u32 = 4;
    pub(super) const SLID_LINE: u32 = 5;
    pub(super) const ARC: u32 = 8;
    /// These two may come before any other, in this order.
    pub(super) const GRADIENT_PREFIX: u32 = 6;
    pub(super) const BUTT_PREFIX: u32 = 7;
}

/// A figure as it was read.
pub(super) enum Recipe {
    Drawing { size: [u32; 2], layers: Vec<Layer<u32>> },
    Mosaic { size: [u32; 2], level: u32, tiles: Vec<[u32; 2]> },
    Grid(Box<GridRecipe>),
}

/// The paint and the stroke that a layer keeps unless new ones are written.
fn paint_of<G>(old: Option<&Layer<G>>) -> (Paint, Option<Stroke>) {
    old.map_or((Pixel([255; 4]).into(), None), |old| (old.paint.clone(), old.stroke))
}

/// The gradient that a new one is written as a difference from: that of the base's layer, or of the layer before.
fn gradient_of<'a, G>(old: Option<&'a Layer<G>>, before: Option<&'a Layer<G>>) -> Option<&'a Gradient> {
    [old, before].into_iter().find_map(|layer| layer?.paint.gradient())
}

pub(super) fn write_drawing(drawing: &Drawing, base: Option<&Drawing>, slots: &SlotCache, out: &mut BitWriter) {
    let (old_size, old_layers) = base.map_or(([0; 2], &[][..]), |base| (base.size(), base.layers()));
    if out.flag(drawing.size() != old_size) {
        out.differences(drawing.size().map(u32::cast_signed), old_size.map(u32::cast_signed), LENGTH_ORDER);
    }
    let layers = drawing.layers();
    out.unsigned(layers.len() as u32, 1);
    for (index, layer) in layers.iter().enumerate() {
        let old = old_layers.get(index);
        let (paint, stroke) = paint_of(old);
        let new_gradient = layer.paint.gradient().filter(|_| layer.paint != paint);
        if out.flag(layer.paint != paint && new_gradient.is_none())
            && let Paint::Color(color) = layer.paint
        {
            write_color(color, out);
        }
        if out.flag(layer.stroke != stroke)
            && out.flag(layer.stroke.is_some())
            && let Some(Stroke { width, join, cap: _ }) = layer.stroke
        {
            out.unsigned(width, LENGTH_ORDER);
            out.flag(join == Join::Miter);
        }
        if let Some(gradient) = new_gradient {
            out.unsigned(code::GRADIENT_PREFIX, 0);
            write_gradient(gradient, gradient_of(old, layers[..index].last()), out);
        }
        if layer.stroke != stroke && layer.stroke.is_some_and(|stroke| stroke.cap == Cap::Butt) {
            out.unsigned(code::BUTT_PREFIX, 0);
        }
        let old = old.map(|old| &old.geometry);
        match &layer.geometry {
            geometry if index > 0 && *geometry == layers[index - 1].geometry => out.unsigned(code::AS_BEFORE, 0),
            geometry if Some(geometry) == old => out.unsigned(code::AS_IN_BASE, 0),
            Geometry::Glyphs(runs) => {
                out.unsigned(code::GLYPHS, 0);
                write_runs(runs, runs_of(old), slots, out);
            }
            Geometry::Path(path) => match slid_line_bits(path, points_of(old)) {
                Some(bits) => {
                    out.unsigned(code::SLID_LINE, 0);
                    let length = bits.len();
                    out.copy(&bits.finish(), 0..length);
                }
                None => {
                    out.unsigned(code::PATH, 0);
                    write_path(path, points_of(old), out);
                }
            },
            Geometry::Box(shape) => {
                out.unsigned(code::BOX, 0);
                write_numbers(&box_numbers(*shape), &box_numbers(box_of(old)), out);
            }
            Geometry::Arc(arc) => {
                out.unsigned(code::ARC, 0);
                write_numbers(&arc.numbers(), &arc_of(old).numbers(), out);
            }
        }
    }
}

/// Reads a drawing, whose bytes are taken from `allowance`.
pub(super) fn read_drawing(
    base: Option<&Recipe>,
    allowance: &mut u64,
    bits: &mut BitReader,
) -> Result<Recipe, DecodeError> {
    let (mut size, old_layers) = match base {
        Some(Recipe::Drawing { size, layers }) => (*size, &layers[..]),
        _ => ([0; 2], &[][..]),
    };
    if bits.flag()? {
        size = bits.differences(size.map(u32::cast_signed), LENGTH_ORDER)?.map(i32::cast_unsigned);
    }
    let (count, mut layers) = (bits.unsigned(1)?, Vec::<Layer<u32>>::new());
    ensure_at_most(count.into(), MAX_LAYERS, "the layers of a drawing")?;
    for index in 0..count as usize {
        let old = old_layers.get(index);
        let (mut paint, mut stroke) = paint_of(old);
        if bits.flag()? {
            paint = read_color(bits)?.into();
        }
        if bits.flag()? {
            stroke = None;
            if bits.flag()? {
                let width = bits.unsigned(LENGTH_ORDER)?;
                let join = if bits.flag()? { Join::Miter } else { Join::Round };
                stroke = Some(Stroke::new(width, join));
            }
        }
        let mut form = bits.unsigned(0)?;
        if form == code::GRADIENT_PREFIX {
            paint = read_gradient(gradient_of(old, layers.last()), bits)?.into();
            form = bits.unsigned(0)?;
        }
        if form == code::BUTT_PREFIX {
            stroke = stroke.map(|stroke| Stroke { cap: Cap::Butt, ..stroke });
            form = bits.unsigned(0)?;
        }
        let old = old.map(|old| &old.geometry);
        let geometry = match form {
            code::AS_IN_BASE => old.cloned(),
            code::AS_BEFORE => layers.last().map(|layer| layer.geometry.clone()),
            code::GLYPHS => Some(Geometry::Glyphs(read_runs(runs_of(old), bits)?.into())),
            code::PATH => Some(Geometry::Path(Arc::new(read_path(points_of(old), bits)?))),
            code::SLID_LINE => Some(Geometry::Path(Arc::new(read_slid_line(points_of(old), bits)?))),
            code::BOX => {
                let mut numbers = box_numbers(box_of(old));
                read_numbers(&mut numbers, bits)?;
                let [left, top, right, bottom, x, y, border] = numbers;
                Some(Geometry::Box(RoundedBox { edges: [left, top, right, bottom], radii: [x, y], border }))
            }
            code::ARC => {
                let mut numbers = arc_of(old).numbers();
                read_numbers(&mut numbers, bits)?;
                let [x, y, radius, start, sweep] = numbers;
                Some(Geometry::Arc(CircularArc { centre: [x, y], radius, start, sweep }))
            }
            _ => None,
        };
        let layer =
            Layer { geometry: geometry.ok_or(DecodeError::Malformed("a layer has no outline"))?, paint, stroke };
        *allowance = allowance.checked_sub(layer.memory() as u64).ok_or(DecodeError::Limit("the size of figures"))?;
        layers.push(layer);
    }
    Ok(Recipe::Drawing { size, layers })
}

fn runs_of<G>(geometry: Option<&Geometry<G>>) -> &[GlyphRun<G>] {
    if let Some(Geometry::Glyphs(runs)) = geometry { runs } else { &[] }
}

fn points_of<G>(geometry: Option<&Geometry<G>>) -> &[PathPoint] {
    if let Some(Geometry::Path(path)) = geometry { path.points() } else { &[] }
}

fn box_of<G>(geometry: Option<&Geometry<G>>) -> RoundedBox {
    if let Some(Geometry::Box(shape)) = geometry { *shape } else { RoundedBox::default() }
}

fn arc_of<G>(geometry: Option<&Geometry<G>>) -> CircularArc {
    if let Some(Geometry::Arc(arc)) = geometry { *arc } else { CircularArc::default() }
}

/// Writes those of the numbers that differ from the old ones.
fn write_numbers(numbers: &[i32], old: &[i32], out: &mut BitWriter) {
    for (&number, &old) in numbers.iter().zip(old) {
        if out.flag(number != old) {
            out.differences([number], [old], LENGTH_ORDER);
        }
    }
}

fn read_numbers(numbers: &mut [i32], bits: &mut BitReader) -> Result<(), DecodeError> {
    for number in numbers {
        if bits.flag()? {
            [*number] = bits.differences([*number], LENGTH_ORDER)?;
        }
    }
    Ok(())
}

fn box_numbers(RoundedBox { edges: [left, top, right, bottom], radii: [x, y], border }: RoundedBox) -> [i32; 7] {
    [left, top, right, bottom, x, y, border]
}

/// The origin and the scale that a run is written as a difference from: those of the base's run, or of the run before.
fn run_header<G>(run: Option<&GlyphRun<G>>) -> [i32; 3] {
    run.map_or([0; 3], |run| [run.origin[0], run.origin[1], run.scale.cast_signed()])
}

fn write_runs(runs: &[GlyphRun], old_runs: &[GlyphRun], slots: &SlotCache, out: &mut BitWriter) {
    out.unsigned(runs.len() as u32, 1);
    for (index, run) in runs.iter().enumerate() {
        let old = old_runs.get(index);
        let (header, old_header) = (run_header(Some(run)), run_header(old.or(runs[..index].last())));
        if out.flag(header != old_header) {
            out.differences(header, old_header, LENGTH_ORDER);
        }
        for placed in sequence::write(old.map_or(&[], |old| &old.glyphs), &run.glyphs, out) {
            out.unsigned(slots.slot_of(ImageId(placed.glyph.id())), GLYPH_ORDER);
            if out.flag(placed.offset != [0; 2]) {
                out.differences(placed.offset, [0; 2], LENGTH_ORDER);
            }
        }
    }
}

fn read_runs(old_runs: &[GlyphRun<u32>], bits: &mut BitReader) -> Result<Vec<GlyphRun<u32>>, DecodeError> {
    let (count, mut runs, mut total) = (bits.unsigned(1)?, Vec::new(), 0);
    for index in 0..count as usize {
        let old = old_runs.get(index);
        let mut header = run_header(old.or(runs.last()));
        if bits.flag()? {
            header = bits.differences(header, LENGTH_ORDER)?;
        }
        let glyphs = sequence::read(old.map_or(&[], |old| &old.glyphs), bits, |count, glyphs, bits| {
            for _ in 0..count {
                let glyph = bits.unsigned(GLYPH_ORDER)?;
                let offset = if bits.flag()? { bits.differences([0; 2], LENGTH_ORDER)? } else { [0; 2] };
                glyphs.push(PlacedGlyph { glyph, offset });
            }
            Ok(())
        })?;
        total += 1 + glyphs.len() as u64;
        ensure_at_most(total, MAX_ELEMENTS, "the size of a figure")?;
        runs.push(GlyphRun { origin: [header[0], header[1]], scale: header[2].cast_unsigned(), glyphs });
    }
    Ok(runs)
}

pub(super) fn write_mosaic(mosaic: &Mosaic, slots: &SlotCache, out: &mut BitWriter) {
    out.differences(mosaic.size().map(u32::cast_signed), [0; 2], LENGTH_ORDER);
    out.unsigned(mosaic.level(), 0);
    out.unsigned(mosaic.tiles().len() as u32, SLOT_ORDER);
    let mut next = [0; 2];
    for (number, tile) in mosaic.tiles() {
        let entry = [*number, slots.slot_of(tile.id())].map(u32::cast_signed);
        out.differences(entry, next, 0);
        next = entry.map(|value| value + 1);
    }
}

/// Reads a mosaic, or a grid whose base may be `own`. Its bytes are taken from `allowance`.
pub(super) fn read_mosaic_or_grid(
    own: Option<&Recipe>,
    allowance: &mut u64,
    bits: &mut BitReader,
) -> Result<Recipe, DecodeError> {
    let size = bits.differences([0; 2], LENGTH_ORDER)?.map(i32::cast_unsigned);
    if size == [0; 2] {
        let base = if let Some(Recipe::Grid(own)) = own { Some(&**own) } else { None };
        return Ok(Recipe::Grid(Box::new(read_grid(base, allowance, bits)?)));
    }
    let (level, count) = (bits.unsigned(0)?, bits.unsigned(SLOT_ORDER)?);
    let (mut tiles, mut next) = (Vec::new(), [0; 2]);
    ensure_at_most(count.into(), MAX_ELEMENTS, "the size of a figure")?;
    for _ in 0..count {
        let entry = bits.differences(next, 0)?;
        tiles.push(entry.map(i32::cast_unsigned));
        next = entry.map(|value| value.wrapping_add(1));
    }
    let recipe = Recipe::Mosaic { size, level, tiles };
    *allowance = allowance.checked_sub(recipe.memory() as u64).ok_or(DecodeError::Limit("the size of figures"))?;
    Ok(recipe)
}

impl Recipe {
    /// About the bytes of the figure that the recipe makes.
    pub(super) fn memory(&self) -> usize {
        match self {
            Self::Drawing { layers, .. } => layers.iter().map(Layer::memory).sum(),
            Self::Mosaic { tiles, .. } => 24 * tiles.len(),
            Self::Grid(grid) => grid.memory(),
        }
    }

    /// The figure, with what the slots hold at present.
    pub(super) fn resolve(&self, store: &SlotStore) -> Result<Figure, DecodeError> {
        match self {
            Self::Drawing { size, layers } => {
                let layers = layers.iter().map(|layer| resolve_layer(layer, store)).collect::<Result<_, _>>()?;
                Ok(Figure::Drawing(Arc::new(Drawing::new(*size, layers))))
            }
            Self::Grid(grid) => grid.resolve(store),
            Self::Mosaic { size, level, tiles } => {
                let tiles = tiles.iter().map(|&[number, slot]| Ok((number, store.tile(slot)?)));
                let mosaic = Mosaic::new(*size, *level, tiles.collect::<Result<_, DecodeError>>()?);
                Ok(Figure::Mosaic(Arc::new(mosaic.ok_or(DecodeError::Malformed("a mosaic's tiles do not fit it"))?)))
            }
        }
    }
}

fn resolve_layer(layer: &Layer<u32>, store: &SlotStore) -> Result<Layer, DecodeError> {
    let glyph = |placed: &PlacedGlyph<u32>| {
        Ok(PlacedGlyph { glyph: store.glyph(placed.glyph)?.clone(), offset: placed.offset })
    };
    let run = |run: &GlyphRun<u32>| {
        let glyphs = run.glyphs.iter().map(glyph).collect::<Result<_, DecodeError>>()?;
        Ok(GlyphRun { origin: run.origin, scale: run.scale, glyphs })
    };
    let geometry = match &layer.geometry {
        Geometry::Box(shape) => Geometry::Box(*shape),
        Geometry::Arc(arc) => Geometry::Arc(*arc),
        Geometry::Path(path) => Geometry::Path(path.clone()),
        Geometry::Glyphs(runs) => Geometry::Glyphs(runs.iter().map(run).collect::<Result<_, DecodeError>>()?),
    };
    Ok(Layer { geometry, paint: layer.paint.clone(), stroke: layer.stroke })
}
