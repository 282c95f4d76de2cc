//! Damage: the tiles of a picture that have to be drawn again.

mod compare;

use std::ops::Range;

use crate::geometry::ViewRect;

/// The side of a tile, in pixels.
pub(crate) const TILE_SIZE: u32 = 16;
/// The height of a band, a strip of rows that is drawn in one go. A band of a wide picture still fits in the
/// processor's cache.
pub(crate) const BAND_HEIGHT: u32 = 4 * TILE_SIZE;

/// For each tile of a picture, row by row, whether it is marked as damaged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Damage {
    width: u32,
    height: u32,
    columns: usize,
    tiles: Vec<bool>,
}

impl Damage {
    /// No damage, in a picture of this size. The size must be valid for a picture.
    pub(crate) fn none(width: u32, height: u32) -> Self {
        let columns = width.div_ceil(TILE_SIZE) as usize;
        Self { width, height, columns, tiles: vec![false; columns * height.div_ceil(TILE_SIZE) as usize] }
    }

    /// Every tile of a picture of this size.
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

    /// The runs of marked tiles, as indexes into [`Damage::tiles`].
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        std::iter::successors(Some(next_run(&self.tiles, 0)), |run| Some(next_run(&self.tiles, run.end)))
            .take_while(|run| !run.is_empty())
    }

    /// The number of marked tiles.
    pub(crate) fn count(&self) -> usize {
        count(&self.tiles)
    }

    pub(crate) fn is_empty(&self) -> bool {
        count_leading(&self.tiles, false) == self.tiles.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        count_leading(&self.tiles, true) == self.tiles.len()
    }

    /// Marks the tiles under `rect`, which must be empty or inside the picture.
    #[inline]
    pub(crate) fn mark(&mut self, rect: ViewRect) {
        let (columns, rows) = tiles_under(rect);
        for row in rows {
            let tiles = &mut self.tiles[row * self.columns..][columns.clone()];
            match tiles {
                // Most sprites are this narrow, and calling `memset` would cost more than setting the marks.
                [first, .., last] if columns.len() <= 3 => {
                    (*first, *last) = (true, true);
                    tiles[1] = true;
                }
                [only] => *only = true,
                _ => tiles.fill(true),
            }
        }
    }

    /// Whether any tile under `rect` is marked. `rect` must be empty or inside the picture.
    #[inline]
    pub(crate) fn touches(&self, rect: ViewRect) -> bool {
        let (columns, mut rows) = tiles_under(rect);
        rows.any(|row| self.tiles[row * self.columns..][columns.clone()].iter().any(|&marked| marked))
    }

    /// The rectangle of each band, from top to bottom.
    pub(crate) fn bands(&self) -> impl Iterator<Item = ViewRect> + use<> {
        let (width, height) = (self.width, self.height);
        (0..height)
            .step_by(BAND_HEIGHT as usize)
            .map(move |top| ViewRect::new(0, top as i32, width, BAND_HEIGHT.min(height - top)))
    }

    /// The tiles of one of [`Damage::bands`].
    pub(crate) fn tiles_of(&self, band: ViewRect) -> &[bool] {
        let rows = tiles_under(band).1;
        &self.tiles[rows.start * self.columns..rows.end * self.columns]
    }

    /// Marks all of each band that is mostly marked, since drawing a band whole is quicker than drawing many pieces.
    fn fill_dense_bands(&mut self) {
        for band in self.tiles.chunks_mut(self.columns * (BAND_HEIGHT / TILE_SIZE) as usize) {
            if 2 * count(band) > band.len() {
                band.fill(true);
            }
        }
    }

    /// The marked parts of `rect`, which must be inside the picture: one rectangle for each horizontal run of marked
    /// tiles.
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
            let last = &mut last_at_column[piece.x() as usize / TILE_SIZE as usize];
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

    #[inline(always)]
    fn next(&mut self) -> Option<ViewRect> {
        while !self.rows.is_empty() {
            let row = &self.damage.tiles[self.rows.start * self.damage.columns..][..self.columns.end];
            let (run, top) = (next_run(row, self.column), self.rows.start);
            self.column = run.end;
            if run.end == row.len() {
                (self.column, self.rows.start) = (self.columns.start, top + 1);
            }
            if !run.is_empty() {
                let edge = |tile: usize| tile as i32 * TILE_SIZE as i32;
                let tiles = ViewRect::from_edges(edge(run.start), edge(top), edge(run.end), edge(top + 1));
                return Some(tiles.intersection(self.rect));
            }
        }
        None
    }
}

/// The first run of marked tiles from the index `from` on. If there is none, it is empty and at the end.
#[inline(always)]
fn next_run(tiles: &[bool], from: usize) -> Range<usize> {
    let start = from + count_leading(&tiles[from..], false);
    start..start + count_leading(&tiles[start..], true)
}

/// How many tiles at the start have this value. They are compared eight at a time.
#[inline(always)]
fn count_leading(tiles: &[bool], value: bool) -> usize {
    let (words, rest) = bytemuck::cast_slice::<bool, u8>(tiles).as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let differing = u64::from_le_bytes(word) ^ u64::from_le_bytes([value.into(); 8]);
        if differing != 0 {
            return 8 * index + differing.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|&&tile| tile == u8::from(value)).count()
}

fn count(tiles: &[bool]) -> usize {
    tiles.iter().map(|&marked| usize::from(marked)).sum()
}

/// The columns and the rows of the tiles that `rect` overlaps.
#[inline]
fn tiles_under(rect: ViewRect) -> (Range<usize>, Range<usize>) {
    if rect.is_empty() {
        return (0..0, 0..0);
    }
    let span = |start: i32, end: i32| (start as u32 / TILE_SIZE) as usize..(end as u32).div_ceil(TILE_SIZE) as usize;
    (span(rect.x(), rect.right()), span(rect.y(), rect.bottom()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_hold_exactly_the_marked_tiles() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (mut damage, share) = (Damage::none(rng.u32(1..400), rng.u32(1..50)), rng.u32(..=20));
            damage.tiles.fill_with(|| rng.u32(..20) < share);
            let marked: Vec<_> = (0..damage.tiles.len()).filter(|&tile| damage.tiles[tile]).collect();
            assert_eq!(damage.runs().flatten().collect::<Vec<_>>(), marked);
            assert_eq!((damage.is_empty(), damage.is_full()), (marked.is_empty(), marked.len() == damage.tiles.len()));
        }
    }
}
