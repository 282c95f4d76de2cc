//! A run-length encoded image. A long thin line or a plain panel takes memory and time by its outline, not its box.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// From this length on, equal pixels are stored as one, and transparent ones are left out.
const MIN_REPEATS: usize = 8;
/// Set in [`Run::start`] if the run repeats one pixel.
const SOLID: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Run {
    x: u16,
    length: u16,
    /// An index into [`Runs::pixels`].
    start: u32,
}

/// The pixels of one run.
pub(crate) enum RunPixels<'a> {
    Solid(Pixel),
    Varied(&'a [Pixel]),
}

/// The runs of each row, from left to right. Pixels outside them are transparent.
#[derive(Debug)]
pub(crate) struct Runs {
    width: u32,
    /// The index of each row's first run, and then the number of runs.
    rows: Vec<u32>,
    runs: Vec<Run>,
    pixels: Vec<Pixel>,
    area: u64,
}

/// Whether each word is this one. They are compared in pairs.
#[inline(always)]
fn are_all(words: &[u32; MIN_REPEATS], word: u32) -> bool {
    let ([a, b, c, d], pair) = (bytemuck::cast::<_, [u64; 4]>(*words), u64::from(word) << 32 | u64::from(word));
    (a ^ pair) | (b ^ pair) | (c ^ pair) | (d ^ pair) == 0
}

impl Runs {
    /// An image of no rows yet. With its rows it must have a size that a picture may have.
    pub(crate) fn new(width: u32) -> Self {
        Self { width, rows: vec![0], runs: Vec::new(), pixels: Vec::new(), area: 0 }
    }

    /// Adds a row that has `pixels` from column `left` on.
    pub(crate) fn push_row(&mut self, left: usize, pixels: &[Pixel]) {
        let words: &[u32] = bytemuck::cast_slice(pixels);
        let (mut varied_from, mut at) = (0, 0);
        while at < words.len() {
            let mut repeats = 1;
            if words[at..].first_chunk().is_some_and(|chunk| are_all(chunk, words[at])) {
                repeats = MIN_REPEATS;
                while words[at + repeats..].first_chunk().is_some_and(|chunk| are_all(chunk, words[at])) {
                    repeats += MIN_REPEATS;
                }
                repeats += words[at + repeats..].iter().take_while(|&&word| word == words[at]).count();
                self.push_run(left + varied_from, at - varied_from, &pixels[varied_from..at]);
                if words[at] != 0 {
                    self.push_run(left + at, repeats, &pixels[at..=at]);
                }
                varied_from = at + repeats;
            }
            at += repeats;
        }
        self.push_run(left + varied_from, at - varied_from, &pixels[varied_from..]);
        self.rows.push(self.runs.len() as u32);
    }

    fn push_run(&mut self, x: usize, length: usize, pixels: &[Pixel]) {
        if length > 0 {
            let start = self.pixels.len() as u32 | if pixels.len() < length { SOLID } else { 0 };
            self.runs.push(Run { x: x as u16, length: length as u16, start });
            self.pixels.extend_from_slice(pixels);
            self.area += length as u64;
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.runs.shrink_to_fit();
        self.pixels.shrink_to_fit();
    }

    pub(super) fn size(&self) -> [u32; 2] {
        [self.width, self.rows.len() as u32 - 1]
    }

    /// The pixels in all runs.
    pub(super) fn area(&self) -> u64 {
        self.area
    }

    pub(crate) fn memory(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.runs[..]) + size_of_val(&self.pixels[..])
    }

    pub(super) fn hash(&self) -> u128 {
        let parts: [&[u8]; 3] =
            [bytemuck::cast_slice(&self.rows), bytemuck::cast_slice(&self.runs), bytemuck::cast_slice(&self.pixels)];
        xxh3_128_with_seed(bytemuck::bytes_of(&parts.map(|part| xxh3_128_with_seed(part, 0))), !u64::from(self.width))
    }

    /// The number of runs in row `y`.
    #[inline(always)]
    pub(crate) fn count(&self, y: usize) -> usize {
        (self.rows[y + 1] - self.rows[y]) as usize
    }

    /// The part of a run of row `y` between the columns `left` and `right`: its first column, its length and its pixels.
    #[inline(always)]
    pub(crate) fn cut(
        &self,
        y: usize,
        index: usize,
        left: usize,
        right: usize,
    ) -> Option<(usize, usize, RunPixels<'_>)> {
        let run = self.runs[self.rows[y] as usize + index];
        let (first, end) = (left.max(run.x.into()), right.min(usize::from(run.x) + usize::from(run.length)));
        if first >= end {
            return None;
        }
        let start = (run.start & !SOLID) as usize;
        let pixels = match run.start & SOLID {
            0 => RunPixels::Varied(&self.pixels[start + first - usize::from(run.x)..]),
            _ => RunPixels::Solid(self.pixels[start]),
        };
        Some((first, end - first, pixels))
    }

    pub(crate) fn expand(&self) -> Pixmap {
        let [width, height] = self.size();
        let mut pixmap = Pixmap::new(width, height).expect("runs have the size of a picture");
        for y in 0..height as usize {
            for (x, length, pixels) in (0..self.count(y)).filter_map(|index| self.cut(y, index, 0, width as usize)) {
                let target = &mut pixmap.row_mut(y as u32)[x..x + length];
                match pixels {
                    RunPixels::Solid(pixel) => target.fill(pixel),
                    RunPixels::Varied(pixels) => target.copy_from_slice(&pixels[..length]),
                }
            }
        }
        pixmap
    }
}
