//! Writes figures and whole display lists as 32-bit words, to hash them.
//!
//! The same words give two hashes. The 128-bit id keys caches. The XXH32 checksum is that of `docs/vector.md`, which
//! a heartbeat of the `vector` codec carries.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;
use xxhash_rust::xxh32::xxh32;

use super::drawing::{Cap, Geometry, Join, Layer, Stroke};
use super::figure::Figure;
use super::glyph::GlyphContent;
use super::grid::{Chunk, GridLayout, Palette, PaletteEntry};
use super::mosaic::Tile;
use super::paint::{GradientKind, Paint};
use super::path::Path;
use super::{DisplayList, Item, Pose, Shadow};
use crate::geometry::ViewRect;

pub(super) struct Words {
    bytes: Vec<u8>,
    /// Whether a glyph or a tile is written as its id, or as its checksum.
    uses_ids: bool,
}

pub(super) fn id(describe: impl FnOnce(&mut Words)) -> u128 {
    let mut words = Words { bytes: Vec::with_capacity(512), uses_ids: true };
    describe(&mut words);
    xxh3_128(&words.bytes)
}

pub(super) fn checksum(describe: impl FnOnce(&mut Words)) -> u32 {
    let mut words = Words { bytes: Vec::with_capacity(512), uses_ids: false };
    describe(&mut words);
    xxh32(&words.bytes, 0)
}

impl Words {
    #[inline]
    fn unsigned<const N: usize>(&mut self, values: [u32; N]) {
        self.append(values.map(u32::to_le_bytes).as_flattened());
    }

    /// One copy of this serves all lengths, which keeps the browser's module small.
    #[cfg_attr(target_family = "wasm", inline(never))]
    fn append(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn signed<const N: usize>(&mut self, values: [i32; N]) {
        self.unsigned(values.map(i32::cast_unsigned));
    }

    fn resource(&mut self, id: u128, checksum: impl FnOnce() -> u32) {
        if self.uses_ids { self.append(&id.to_le_bytes()) } else { self.unsigned([checksum()]) }
    }

    fn path(&mut self, path: &Path) {
        self.unsigned([path.points().len() as u32]);
        for point in path.points() {
            self.signed([point.kind as i32, point.at[0], point.at[1]]);
        }
    }

    fn paint(&mut self, paint: &Paint, stroke: Option<Stroke>) {
        let [width, shape] = stroke.map_or([0; 2], |Stroke { width, join, cap }| {
            [width, u32::from(join == Join::Miter) | u32::from(cap == Cap::Butt) << 1]
        });
        match paint {
            Paint::Color(color) => self.unsigned([u32::from_le_bytes(color.0), width, shape]),
            Paint::Gradient(gradient) => {
                let kind = if gradient.kind() == GradientKind::Linear { 4 } else { 8 };
                self.unsigned([gradient.stops().len() as u32, width, shape | kind]);
                self.signed(gradient.coordinates());
                gradient.stops().iter().for_each(|stop| self.unsigned([stop.offset, u32::from_le_bytes(stop.color.0)]));
            }
        }
    }

    pub(super) fn glyph(&mut self, content: &GlyphContent, advance: i32) {
        self.signed([advance]);
        match content {
            GlyphContent::Outline(path) => self.path(path),
            GlyphContent::Layers(layers) => {
                self.signed([-1, layers.len() as i32]);
                for (path, paint) in layers {
                    self.paint(paint, None);
                    self.path(path);
                }
            }
            GlyphContent::Image(image, edges) => {
                self.signed([-2]);
                self.signed(*edges);
                self.unsigned(image.size());
                self.resource(image.id().0, || image.checksum());
            }
        }
    }

    pub(super) fn drawing(&mut self, size: [u32; 2], layers: &[Layer]) {
        self.unsigned(size);
        for Layer { geometry, paint, stroke } in layers {
            self.paint(paint, *stroke);
            match geometry {
                Geometry::Glyphs(runs) => {
                    self.unsigned([1, runs.len() as u32]);
                    for run in runs.iter() {
                        self.signed(run.origin);
                        self.unsigned([run.scale, run.glyphs.len() as u32]);
                        for placed in &run.glyphs {
                            self.resource(placed.glyph.id(), || placed.glyph.checksum());
                            self.signed(placed.offset);
                        }
                    }
                }
                Geometry::Path(path) => {
                    self.unsigned([2]);
                    self.path(path);
                }
                Geometry::Arc(arc) => {
                    self.unsigned([4]);
                    self.signed(arc.numbers());
                }
                Geometry::Box(shape) => {
                    self.unsigned([3]);
                    self.signed(shape.edges);
                    self.signed([shape.radii[0], shape.radii[1], shape.border]);
                }
            }
        }
    }

    pub(super) fn mosaic(&mut self, size: [u32; 2], level: u32, tiles: &[(u32, Tile)]) {
        self.unsigned([size[0], size[1], level]);
        for (number, tile) in tiles {
            self.unsigned([*number]);
            self.resource(tile.id().0, || match tile {
                Tile::Plain(image) => image.checksum(),
                Tile::Packed(packed) => packed.checksum(),
            });
        }
    }

    pub(super) fn palette(&mut self, entries: &[PaletteEntry]) {
        for PaletteEntry { value, image, offset } in entries {
            self.unsigned([*value]);
            self.resource(image.id().0, || image.checksum());
            self.signed(*offset);
        }
    }

    pub(super) fn grid(&mut self, layout: GridLayout, window: ViewRect, chunks: &[Arc<Chunk>], palette: &Palette) {
        self.signed(layout.to_numbers());
        self.signed([window.x(), window.y(), window.right(), window.bottom()]);
        self.resource(palette.id(), || checksum(|words| words.palette(palette.entries())));
        for chunk in chunks {
            self.resource(chunk.id(), || checksum(|words| words.unsigned(chunk.cells())));
        }
    }

    fn item(&mut self, item: &Item, figure: u32, pose: &Pose) {
        let is_posed = !pose.draws_same_as(&Pose::DEFAULT);
        let flags = u32::from(item.fixed) | u32::from(item.clip.is_some()) << 1 | u32::from(is_posed) << 2;
        let [x, y] = item.position.map(i32::cast_unsigned);
        self.unsigned([figure, x, y, u32::from(item.opacity) | flags << 8]);
        if let Some(clip) = item.clip {
            self.signed([clip.x(), clip.y(), clip.right(), clip.bottom()]);
        }
        if is_posed {
            let Pose {
                kind,
                size,
                angle,
                fractions: _,
                pivot,
                tint,
                smooth,
                subpixel,
                keep_size,
                zooms,
                dock,
                blend,
                shadow,
            } = *pose;
            let flags = u32::from(smooth)
                | u32::from(subpixel) << 1
                | u32::from(keep_size) << 2
                | (blend as u32) << 3
                | u32::from(shadow.is_some()) << 4
                | u32::from(dock != [0; 2]) << 5;
            self.unsigned([kind as u32, flags, angle.into(), u32::from_le_bytes(tint.0)]);
            self.signed([size[0], size[1], pivot[0], pivot[1]]);
            self.append(zooms.map(|zoom| zoom.bits().to_le_bytes()).as_flattened());
            if let Some(Shadow { color, blur, offset }) = shadow {
                self.unsigned([u32::from_le_bytes(color.0), blur]);
                self.signed(offset);
            }
            if dock != [0; 2] {
                self.unsigned(dock);
            }
        }
    }
}

impl DisplayList {
    /// The checksum that a heartbeat of the `vector` codec carries.
    pub(crate) fn checksum(&self) -> u32 {
        let of_figure = |figure: &Figure| match figure {
            Figure::Image(image) => image.checksum(),
            Figure::Mosaic(mosaic) => checksum(|words| words.mosaic(mosaic.size(), mosaic.level(), mosaic.tiles())),
            Figure::Grid(grid) => {
                checksum(|words| words.grid(grid.layout(), grid.window(), grid.chunks(), grid.palette()))
            }
            Figure::Drawing(drawing) => drawing.checksum(),
        };
        let figures: Vec<u32> = self.figures.iter().map(of_figure).collect();
        checksum(|words| {
            words.signed([self.view.x(), self.view.y()]);
            words.unsigned(self.view.size());
            words.unsigned([self.world_size[0], self.world_size[1], u32::from_le_bytes(self.background.0)]);
            for item in &self.items {
                words.item(item, figures.get(item.figure as usize).copied().unwrap_or(0), self.pose(item));
            }
        })
    }
}
