//! Text and shapes as layers of outlines, which can be drawn at any scale and angle.

use std::sync::Arc;

use spritecast_protocol::{Pixel, Pixmap};
use tiny_skia::{Path, Rect, Stroke};

use super::{
    bitmap::Purpose,
    canvas,
    coverage::Coverage,
    imprint::{self, Placed},
};
use spritecast_values::{Color, Error};

use crate::{limits::LOOK_SIDE, limits::OUTLINE_PIXELS};

/// What a point of an outline costs to draw, in pixels of its length.
const POINT_WORK: f64 = 4.0;
/// A stroke is exact to no less than this part of its reach. Asked for more than an `f32` holds, the stroker would halve
/// a curve almost without end.
const FINEST: f32 = 1.0 / 131_072.0;

/// A linear map and a shift, in plain `f64` arithmetic, which is the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Affine {
    /// Where a step along x goes.
    pub across: [f64; 2],
    /// Where a step along y goes.
    pub down: [f64; 2],
    pub shift: [f64; 2],
}

impl Affine {
    pub const IDENTITY: Self = Self::scale([1.0; 2]);

    pub const fn scale([x, y]: [f64; 2]) -> Self {
        Self { across: [x, 0.0], down: [0.0, y], shift: [0.0; 2] }
    }

    /// Mirrors inside a box of this size.
    pub fn mirror(mirrored: [bool; 2], size: [u32; 2]) -> Self {
        let shift = [0, 1].map(|axis| if mirrored[axis] { size[axis].into() } else { 0.0 });
        Self::scale(mirrored.map(|mirrored| if mirrored { -1.0 } else { 1.0 })).moved(shift)
    }

    pub fn moved(self, by: [f64; 2]) -> Self {
        Self { shift: [self.shift[0] + by[0], self.shift[1] + by[1]], ..self }
    }

    pub fn then(self, next: Self) -> Self {
        let linear = Self { shift: [0.0; 2], ..next };
        Self { across: linear.map(self.across), down: linear.map(self.down), shift: next.map(self.shift) }
    }

    #[inline]
    pub fn map(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| x * self.across[axis] + y * self.down[axis] + self.shift[axis])
    }

    /// About how much it enlarges.
    fn zoom(&self) -> f64 {
        (self.across[0].abs() + self.across[1].abs()).max(self.down[0].abs() + self.down[1].abs())
    }
}

/// A path, and a bound on its length.
#[derive(Debug)]
pub(super) struct Outline {
    path: Path,
    length: f64,
}

impl Outline {
    pub fn new(path: Path) -> Arc<Self> {
        let steps = path.points().windows(2).map(|pair| pair[1] - pair[0]);
        Arc::new(Self { length: steps.map(|step| f64::from(step.x.abs() + step.y.abs())).sum(), path })
    }

    pub fn bounds(&self) -> Rect {
        self.path.bounds()
    }

    pub fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(self.path.points()) + self.path.verbs().len()
    }
}

/// An outline at its place in a figure.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub outline: Arc<Outline>,
    pub place: Affine,
}

impl Piece {
    /// Adds its inside, or else a line along it. `whole` is its place in the picture.
    pub fn cover(&self, coverage: &mut Coverage, whole: Affine, pen: Option<&Stroke>) {
        let Some(pen) = pen else { return coverage.add(&self.outline.path, whole) };
        let pen = Stroke { width: pen.width / self.place.zoom() as f32, ..pen.clone() };
        let bounds = self.outline.bounds();
        let edges = [bounds.left(), bounds.top(), bounds.right(), bounds.bottom()].map(f32::abs);
        let reach = edges.into_iter().fold(0.0, f32::max) + pen.width;
        let resolution = (4.0 * whole.zoom() as f32).min(1.0 / (FINEST * reach));
        if let Some(line) = self.outline.path.stroke(&pen, resolution) {
            coverage.add(&line, whole);
        }
    }
}

impl From<Path> for Piece {
    fn from(path: Path) -> Self {
        Self { outline: Outline::new(path), place: Affine::IDENTITY }
    }
}

/// Pieces that are painted as one, so that their overlaps do not show.
#[derive(Debug)]
pub(super) struct Layer {
    pub pieces: Vec<Piece>,
    /// Paints a line along the pieces, rather than their inside. Its width is in the figure's pixels.
    pub pen: Option<Stroke>,
    pub color: Color,
    /// The same pieces, ready for a figure that is neither scaled nor turned.
    pub imprints: Option<Vec<Placed>>,
}

impl Layer {
    pub fn filled(pieces: impl IntoIterator<Item = impl Into<Piece>>, color: Color) -> Self {
        Self { pieces: pieces.into_iter().map(Into::into).collect(), pen: None, color, imprints: None }
    }

    fn paint(&self, picture: &mut Pixmap, placing: Affine) {
        if let Some(imprints) = self.imprints.as_ref().filter(|_| placing == Affine::IDENTITY) {
            return imprint::print(imprints, picture, self.color.pixel());
        }
        let mut coverage = Coverage::new([picture.width(), picture.height()]);
        for piece in &self.pieces {
            piece.cover(&mut coverage, piece.place.then(placing), self.pen.as_ref());
        }
        coverage.paint(picture, self.color.pixel());
    }

    fn memory(&self) -> usize {
        let pieces = self.pieces.iter().map(|piece| size_of::<Piece>() + piece.outline.memory());
        pieces.chain(self.imprints.iter().flatten().map(|(imprint, _)| imprint.memory())).sum()
    }

    fn work(&self, scale: f64) -> f64 {
        let pen = self.pen.as_ref().map(|pen| f64::from(pen.width) * scale);
        let work = |Piece { outline, place }: &Piece| {
            let (length, points) = (outline.length * place.zoom() * scale, outline.path.points().len() as f64);
            pen.map_or(length + points * POINT_WORK, |width| 2.0 * length + points * (8.0 * POINT_WORK + 2.0 * width))
        };
        self.pieces.iter().map(work).sum()
    }
}

/// A text or a shape, in a box whose top-left is 0,0.
#[derive(Debug, Default)]
pub(super) struct Figure {
    pub size: [f64; 2],
    /// Where the box lies from the object, for a figure that its points place rather than its anchor.
    pub corner: Option<[f64; 2]>,
    /// Back to front.
    pub layers: Vec<Layer>,
    /// What is solid, if that is not what is painted.
    pub solid: Option<Vec<Layer>>,
}

impl Figure {
    pub fn shows_solidity(&self) -> bool {
        self.solid.is_none()
    }

    /// Its size in whole pixels, if a bitmap can have that.
    pub fn whole_size(&self) -> Option<[u32; 2]> {
        let size = self.size.map(|side| ((side + 0.5) as u32).max(1));
        size.iter().all(|&side| side <= LOOK_SIDE).then_some(size)
    }

    pub fn memory(&self) -> usize {
        self.layers.iter().chain(self.solid.iter().flatten()).map(Layer::memory).sum()
    }

    /// Refuses a figure that would hold up its world while it is drawn.
    pub fn check_work(&self, scale: f64) -> Result<(), Error> {
        let work = |layers: &[Layer]| layers.iter().map(|layer| layer.work(scale)).sum::<f64>();
        if work(&self.layers).max(self.solid.as_deref().map_or(0.0, work)) <= OUTLINE_PIXELS {
            return Ok(());
        }
        Err(Error::limit(format!(
            "its outlines are past the limit of {OUTLINE_PIXELS} pixels of outline in one look; use fewer points or \
             letters, a thinner stroke, or several objects"
        )))
    }

    pub fn draw(&self, placing: Affine, size: [u32; 2], purpose: Purpose) -> Pixmap {
        let mut picture = canvas(size);
        let layers = self.solid.as_ref().filter(|_| purpose == Purpose::Solidity).unwrap_or(&self.layers);
        for layer in layers.iter().filter(|layer| layer.color.pixel() != Pixel::TRANSPARENT) {
            layer.paint(&mut picture, placing);
        }
        picture
    }
}
