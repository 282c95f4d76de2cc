//! Writes an animated GIF. Each frame holds only the pixels that changed, in a palette of its own.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, Write},
};

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Frame, Repeat};

/// Red, green, blue, and an alpha of 0 or 255.
type Color = [u8; 4];

const TRANSPARENT: Color = [0; 4];
/// The most colours in a palette, besides index 0, which is transparent and leaves a pixel unchanged.
const MAX_COLORS: usize = 255;
/// About how many pixels a palette is learnt from.
const SAMPLES: usize = 50_000;
/// The shortest delay of a frame, in hundredths of a second. Browsers play a shorter one as a tenth of a second.
const MIN_DELAY: f64 = 2.0;

pub(crate) struct Animation<W: Write> {
    encoder: Encoder<W>,
    width: usize,
    /// The pixels that a player shows after the frames written so far.
    shown: Vec<Color>,
    /// The pixels and delay of the last frame, held back because its disposal method depends on the next frame.
    pending: Option<(Vec<Color>, u16)>,
    /// The rounding error of the delays so far, in hundredths of a second, which is carried into the next.
    delay_error: f64,
}

impl<W: Write> Animation<W> {
    pub fn new(file: W, [width, height]: [u32; 2]) -> io::Result<Self> {
        let mut encoder = Encoder::new(file, width as u16, height as u16, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        let (width, shown) = (width as usize, vec![TRANSPARENT; width as usize * height as usize]);
        Ok(Self { encoder, width, shown, pending: None, delay_error: 0.0 })
    }

    /// Adds a frame that is shown for `seconds`. The pixels are RGBA with straight alpha.
    pub fn push(&mut self, pixels: &[[u8; 4]], seconds: f64) -> io::Result<()> {
        let flatten = |&[r, g, b, a]: &Color| if a < 128 { TRANSPARENT } else { [r, g, b, 255] };
        let next: Vec<_> = pixels.iter().map(flatten).collect();
        if let Some((colors, delay)) = self.pending.take() {
            // A frame cannot make a pixel transparent again; only disposing of the frame before it can.
            let clear_after = colors.iter().zip(&next).any(|(old, new)| *old != TRANSPARENT && *new == TRANSPARENT);
            self.write(colors, delay, clear_after)?;
        }
        let wanted = self.delay_error + (100.0 * seconds).max(MIN_DELAY);
        let delay = wanted.round().max(MIN_DELAY);
        self.delay_error = wanted - delay;
        self.pending = Some((next, delay as u16));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        if let Some((colors, delay)) = self.pending.take() {
            self.write(colors, delay, false)?;
        }
        self.encoder.into_inner().map_err(io::Error::other)
    }

    /// Writes one frame. With `clear_after`, the frame covers the whole picture, which a player clears after showing
    /// it.
    fn write(&mut self, colors: Vec<Color>, delay: u16, clear_after: bool) -> io::Result<()> {
        let [left, top, right, bottom] =
            if clear_after { [0, 0, self.width, colors.len() / self.width] } else { self.changed_box(&colors) };
        let offsets = (top..bottom).flat_map(|y| (left..right).map(move |x| (y, x))).map(|(y, x)| y * self.width + x);
        let changes: Vec<_> =
            offsets.map(|at| if colors[at] == self.shown[at] { TRANSPARENT } else { colors[at] }).collect();
        let (palette, indexes) = quantise(&changes);
        let frame = Frame {
            delay,
            dispose: if clear_after { DisposalMethod::Background } else { DisposalMethod::Keep },
            transparent: Some(0),
            left: left as u16,
            top: top as u16,
            width: (right - left) as u16,
            height: (bottom - top) as u16,
            palette: Some(palette),
            buffer: indexes.into(),
            ..Frame::default()
        };
        self.shown = if clear_after { vec![TRANSPARENT; colors.len()] } else { colors };
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }

    /// The left, top, right and bottom edge of the pixels that differ from those shown. The box is never empty, because
    /// GIF allows no empty frame.
    fn changed_box(&self, colors: &[Color]) -> [usize; 4] {
        let changed = (0..colors.len()).filter(|&at| colors[at] != self.shown[at]);
        let boxes = changed.map(|at| (at % self.width, at / self.width)).map(|(x, y)| [x, y, x + 1, y + 1]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1], a[2].max(b[2]), b[3]]).unwrap_or([0, 0, 1, 1])
    }
}

/// Returns a palette, which is exact if the colours are few enough, and each pixel's index in that palette.
fn quantise(pixels: &[Color]) -> (Vec<u8>, Vec<u8>) {
    let opaque: Vec<_> = pixels.iter().copied().filter(|color| *color != TRANSPARENT).collect();
    let distinct: BTreeSet<_> = opaque.chunk_by(PartialEq::eq).map(|run| run[0]).collect();
    let (mut palette, mut indexes) = (vec![0; 3], HashMap::from([(TRANSPARENT, 0)]));
    if distinct.len() <= MAX_COLORS {
        palette.extend(distinct.iter().flat_map(|color| &color[..3]));
        indexes.extend(distinct.into_iter().zip(1..=u8::MAX));
    } else {
        let samples = opaque.repeat(SAMPLES.div_ceil(4 * opaque.len()));
        let network = NeuQuant::new((samples.len() / SAMPLES).clamp(1, 30) as i32, MAX_COLORS, samples.as_flattened());
        palette.extend(network.color_map_rgb());
        indexes.extend(distinct.into_iter().map(|color| (color, 1 + network.index_of(&color) as u8)));
    }
    let runs = pixels.chunk_by(PartialEq::eq);
    (palette, runs.flat_map(|run| std::iter::repeat_n(indexes[&run[0]], run.len())).collect())
}
