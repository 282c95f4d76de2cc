//! The tiles of a picture that must be drawn again.

mod compare;

use std::ops::Range;

use crate::ViewRect;

/// The side of a tile.
pub(crate) const TILE: u32 = 16;
/// The rows that are drawn together. A band of a wide picture still fits in the processor's cache.
pub(crate) const BAND: u32 = 4 * TILE;

/// A mark for each tile, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Damage {
    width: u32,
    height: u32,
    columns: usize,
    tiles: Vec<bool>,
}

impl Damage {
    /// No tile of a picture of this size, which must be a valid one.
    pub(crate) fn none(width: u32, height: u32) -> Self {
        let columns = width.div_ceil(TILE) as usize;
        Self { width, height, columns, tiles: vec![false; columns * height.div_ceil(TILE) as usize] }
    }

    pub(crate) fn all(width: u32, height: u32) -> Self {
        let mut damage = Self::none(width, height);
        damage.tiles.fill(true);
        damage
    }

    pub(crate) fn tiles(&self) -> &[bool] {
        &self.tiles
    }

    pub(crate) fn tiles_mut(&mut self) -> &mut [bool] {
        &mut self.tiles
    }

    pub(crate) fn count(&self) -> usize {
        count(&self.tiles)
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.tiles.contains(&true)
    }

    pub(crate) fn is_full(&self) -> bool {
        !self.tiles.contains(&false)
    }

    /// Marks the tiles under a rectangle that is empty or inside the picture.
    #[inline]
    pub(crate) fn mark(&mut self, rect: ViewRect) {
        let (columns, rows) = tiles_under(rect);
        for row in rows {
            let tiles = &mut self.tiles[row * self.columns..][columns.clone()];
            match tiles {
                // Most sprites are this narrow, and a call to `memset` costs more than the marks.
                [first, .., last] if columns.len() <= 3 => {
                    (*first, *last) = (true, true);
                    tiles[1] = true;
                }
                [only] => *only = true,
                _ => tiles.fill(true),
            }
        }
    }

    /// Whether a tile is marked under a rectangle that is empty or inside the picture.
    #[inline]
    pub(crate) fn touches(&self, rect: ViewRect) -> bool {
        let (columns, mut rows) = tiles_under(rect);
        rows.any(|row| self.tiles[row * self.columns..][columns.clone()].iter().any(|&marked| marked))
    }

    /// The pixel rows of each band.
    pub(crate) fn bands(&self) -> impl Iterator<Item = ViewRect> + use<> {
        let (width, height) = (self.width, self.height);
        (0..height).step_by(BAND as usize).map(move |top| ViewRect::new(0, top as i32, width, BAND.min(height - top)))
    }

    /// The tiles of one of [`Damage::bands`].
    pub(crate) fn tiles_of(&self, band: ViewRect) -> &[bool] {
        let rows = tiles_under(band).1;
        &self.tiles[rows.start * self.columns..rows.end * self.columns]
    }

    /// Marks the rest of each band that is mostly marked: drawing it whole is quicker than in many pieces.
    fn thicken(&mut self) {
        for band in self.tiles.chunks_mut(self.columns * (BAND / TILE) as usize) {
            if 2 * count(band) > band.len() {
                band.fill(true);
            }
        }
    }

    /// The marked parts of a rectangle that is inside the picture: one piece for each run of tiles in each row of them.
    #[inline]
    pub(crate) fn pieces(&self, rect: ViewRect) -> Pieces<'_> {
        let (columns, rows) = tiles_under(rect);
        Pieces { damage: self, rect, column: columns.start, columns, rows }
    }

    /// The marked tiles as rectangles that do not overlap.
    pub(crate) fn rects(&self) -> Vec<ViewRect> {
        let mut rects: Vec<ViewRect> = Vec::new();
        let mut last_at_column: Vec<Option<usize>> = vec![None; self.columns];
        for piece in self.pieces(ViewRect::new(0, 0, self.width, self.height)) {
            let last = &mut last_at_column[piece.x() as usize / TILE as usize];
            match last.map(|index| &mut rects[index]) {
                Some(above) if above.bottom() == piece.y() && above.right() == piece.right() => {
                    *above = above.union(piece);
                }
                _ => {
                    *last = Some(rects.len());
                    rects.push(piece);
                }
            }
        }
        rects
    }
}

/// See [`Damage::pieces`].
pub(crate) struct Pieces<'a> {
    damage: &'a Damage,
    rect: ViewRect,
    columns: Range<usize>,
    rows: Range<usize>,
    column: usize,
}

impl Iterator for Pieces<'_> {
    type Item = ViewRect;

    #[inline]
    fn next(&mut self) -> Option<ViewRect> {
        while !self.rows.is_empty() {
            let row = &self.damage.tiles[self.rows.start * self.damage.columns..][..self.columns.end];
            let start = self.column + row[self.column..].iter().take_while(|&&marked| !marked).count();
            self.column = start + row[start..].iter().take_while(|&&marked| marked).count();
            if start < self.column {
                let [left, top, right, bottom] =
                    [start, self.rows.start, self.column, self.rows.start + 1].map(|tile| tile as i32 * TILE as i32);
                return Some(ViewRect::from_edges(left, top, right, bottom).intersection(self.rect));
            }
            self.column = self.columns.start;
            self.rows.start += 1;
        }
        None
    }
}

fn count(tiles: &[bool]) -> usize {
    tiles.iter().map(|&marked| usize::from(marked)).sum()
}

/// The columns and rows of tiles.
#[inline]
fn tiles_under(rect: ViewRect) -> (Range<usize>, Range<usize>) {
    if rect.is_empty() {
        return (0..0, 0..0);
    }
    let span = |start: i32, end: i32| (start as u32 / TILE) as usize..(end as u32).div_ceil(TILE) as usize;
    (span(rect.x(), rect.right()), span(rect.y(), rect.bottom()))
}
