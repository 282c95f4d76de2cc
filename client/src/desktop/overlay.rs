//! What F2 and F3 draw over the picture.

use std::time::{Duration, Instant};

use super::layout::Layout;
use crate::ViewRect;

const OUTLINE: u32 = 0xff_00ff;
const METER_PERIOD: Duration = Duration::from_secs(1);
/// Window pixels to one dot of a letter.
const DOT: usize = 2;

pub(super) fn outline(dirty: &[ViewRect], layout: Layout, canvas: &mut [u32]) {
    for rect in dirty {
        let (columns, rows) =
            (layout.to_window(0, rect.x(), rect.right()), layout.to_window(1, rect.y(), rect.bottom()));
        for y in rows.clone() {
            let line = &mut canvas[y * layout.window[0]..][columns.clone()];
            if y == rows.start || y + 1 == rows.end {
                line.fill(OUTLINE);
            }
            (line[0], line[columns.len() - 1]) = (OUTLINE, OUTLINE);
        }
    }
}

/// Frames shown and bytes received in the last second.
pub(super) struct Meter {
    since: Instant,
    frames: u32,
    bytes: u64,
    reading: String,
}

impl Meter {
    pub fn new() -> Self {
        Self { since: Instant::now(), frames: 0, bytes: 0, reading: reading(0.0, 0.0) }
    }

    /// Says whether there is a new reading.
    pub fn count(&mut self, new_frame: bool, all_bytes: u64) -> bool {
        self.frames += u32::from(new_frame);
        let elapsed = self.since.elapsed();
        if elapsed >= METER_PERIOD {
            let rate = |count: f64| count / elapsed.as_secs_f64();
            let reading = reading(rate(self.frames.into()), rate((all_bytes - self.bytes) as f64));
            *self = Self { since: Instant::now(), frames: 0, bytes: all_bytes, reading };
        }
        elapsed >= METER_PERIOD
    }

    /// White on black, in the top-left corner.
    pub fn draw(&self, layout: Layout, canvas: &mut [u32]) {
        let letters: Vec<_> = self.reading.chars().map(glyph).collect();
        for (y, line) in canvas.chunks_exact_mut(layout.window[0]).take(11 * DOT).enumerate() {
            for (x, pixel) in line.iter_mut().take((letters.len() * 6 + 3) * DOT).enumerate() {
                let (column, row) = ((x / DOT).wrapping_sub(2), (y / DOT).wrapping_sub(2));
                let dots = letters.get(column / 6).and_then(|letter| letter.get(row)).unwrap_or(&0);
                *pixel = if dots << 1 & 0b10_0000 >> (column % 6) == 0 { 0 } else { 0xff_ffff };
            }
        }
    }
}

fn reading(frames: f64, bytes: f64) -> String {
    match bytes {
        ..1e3 => format!("{frames:.0} fps  {bytes:.0} B/s"),
        1e3..1e6 => format!("{frames:.0} fps  {:.1} kB/s", bytes / 1e3),
        _ => format!("{frames:.0} fps  {:.1} MB/s", bytes / 1e6),
    }
}

/// Seven rows of five dots.
fn glyph(letter: char) -> [u8; 7] {
    match letter {
        '0' => [14, 17, 19, 21, 25, 17, 14],
        '1' => [4, 12, 4, 4, 4, 4, 14],
        '2' => [14, 17, 1, 2, 4, 8, 31],
        '3' => [30, 1, 1, 14, 1, 1, 30],
        '4' => [2, 6, 10, 18, 31, 2, 2],
        '5' => [31, 16, 30, 1, 1, 17, 14],
        '6' => [6, 8, 16, 30, 17, 17, 14],
        '7' => [31, 1, 2, 4, 8, 8, 8],
        '8' => [14, 17, 17, 14, 17, 17, 14],
        '9' => [14, 17, 17, 15, 1, 2, 12],
        '.' => [0, 0, 0, 0, 0, 12, 12],
        '/' => [1, 1, 2, 4, 8, 16, 16],
        'B' => [30, 17, 17, 30, 17, 17, 30],
        'M' => [17, 27, 21, 21, 17, 17, 17],
        'f' => [6, 9, 8, 28, 8, 8, 8],
        'k' => [16, 16, 18, 20, 24, 20, 18],
        'p' => [0, 0, 30, 17, 30, 16, 16],
        's' => [0, 0, 15, 16, 14, 1, 30],
        _ => [0; 7],
    }
}
