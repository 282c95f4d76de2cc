//! Draws over the picture: the outlines of dirty rectangles (F2), and the frame rate and bandwidth (F3).

use std::time::{Duration, Instant};

use spritecast_protocol::ViewRect;

use super::layout::Layout;

const OUTLINE_COLOR: u32 = 0xff_00ff;
const METER_PERIOD: Duration = Duration::from_secs(1);
/// The side of one pixel of the bitmap font, in window pixels.
const FONT_SCALE: usize = 2;

pub(super) fn outline_dirty_rects(dirty: &[ViewRect], layout: Layout, buffer: &mut [u32]) {
    for rect in dirty {
        let (columns, rows) =
            (layout.to_window(0, rect.x(), rect.right()), layout.to_window(1, rect.y(), rect.bottom()));
        for y in rows.clone() {
            let line = &mut buffer[y * layout.window[0]..][columns.clone()];
            if y == rows.start || y + 1 == rows.end {
                line.fill(OUTLINE_COLOR);
            }
            (line[0], line[columns.len() - 1]) = (OUTLINE_COLOR, OUTLINE_COLOR);
        }
    }
}

/// Measures the frames shown and the bytes received per second.
pub(super) struct RateMeter {
    since: Instant,
    frames: u32,
    /// The total of bytes received when this period began.
    bytes: u64,
    text: String,
}

impl RateMeter {
    pub fn new() -> Self {
        Self { since: Instant::now(), frames: 0, bytes: 0, text: format_rates(0.0, 0.0) }
    }

    /// Counts a frame if there is a new one. Returns whether a period ended, which updates the text.
    pub fn record(&mut self, new_frame: bool, total_bytes: u64) -> bool {
        self.frames += u32::from(new_frame);
        let elapsed = self.since.elapsed();
        if elapsed >= METER_PERIOD {
            let rate = |count: f64| count / elapsed.as_secs_f64();
            let text = format_rates(rate(self.frames.into()), rate((total_bytes - self.bytes) as f64));
            *self = Self { since: Instant::now(), frames: 0, bytes: total_bytes, text };
        }
        elapsed >= METER_PERIOD
    }

    /// Draws the rates in white on black, in the window's top-left corner.
    pub fn draw(&self, layout: Layout, buffer: &mut [u32]) {
        let glyphs: Vec<_> = self.text.chars().map(glyph).collect();
        for (y, line) in buffer.chunks_exact_mut(layout.window[0]).take(11 * FONT_SCALE).enumerate() {
            for (x, pixel) in line.iter_mut().take((glyphs.len() * 6 + 3) * FONT_SCALE).enumerate() {
                let (column, row) = ((x / FONT_SCALE).wrapping_sub(2), (y / FONT_SCALE).wrapping_sub(2));
                let bits = glyphs.get(column / 6).and_then(|glyph| glyph.get(row)).unwrap_or(&0);
                *pixel = if bits << 1 & 0b10_0000 >> (column % 6) == 0 { 0 } else { 0xff_ffff };
            }
        }
    }
}

fn format_rates(frames: f64, bytes: f64) -> String {
    match bytes {
        ..1e3 => format!("{frames:.0} fps  {bytes:.0} B/s"),
        1e3..1e6 => format!("{frames:.0} fps  {:.1} kB/s", bytes / 1e3),
        _ => format!("{frames:.0} fps  {:.1} MB/s", bytes / 1e6),
    }
}

/// A character of the 5 × 7 bitmap font: one byte for each row, with the leftmost pixel in bit 4.
fn glyph(character: char) -> [u8; 7] {
    match character {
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
