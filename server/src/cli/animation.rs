//! Writes an animated GIF. Each frame holds only the pixels that changed, in a palette of its own.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, Write},
};

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Frame, Repeat};
use spritecast_protocol::Pixmap;

/// Red, green, blue, and an alpha of 0 or 255.
type Color = [u8; 4];

const TRANSPARENT: Color = [0; 4];
/// The most colours in a palette, besides index 0, which is transparent and leaves a pixel unchanged.
const MAX_COLORS: usize = 255;
/// About how many pixels a palette is learnt from.
const SAMPLES: usize = 50_000;
/// The shortest delay of a frame, in hundredths of a second. Browsers play a shorter one as a tenth of a second.
const MIN_DELAY: f64 = 2.0;

pub(super) struct Animation<W: Write> {
    /// The file, until the first picture gives the size that its encoder needs.
    file: Option<W>,
    encoder: Option<Encoder<W>>,
    width: usize,
    /// The pixels that a player shows after the frames written so far.
    shown: Vec<Color>,
    /// The pixels and delay of the last frame, held back because its disposal method depends on the next frame.
    pending: Option<(Vec<Color>, u16)>,
    /// The rounding error of the delays so far, in hundredths of a second, which is carried into the next.
    delay_error: f64,
}

impl<W: Write> Animation<W> {
    pub fn new(file: W) -> Self {
        Self { file: Some(file), encoder: None, width: 0, shown: Vec::new(), pending: None, delay_error: 0.0 }
    }

    /// Adds a frame that is shown for `seconds`. All frames must have the same size.
    pub fn push(&mut self, picture: &Pixmap, seconds: f64) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            let mut encoder =
                Encoder::new(file, picture.width() as u16, picture.height() as u16, &[]).map_err(io::Error::other)?;
            encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
            self.encoder = Some(encoder);
            self.width = picture.width() as usize;
            self.shown = vec![TRANSPARENT; picture.pixels().len()];
        }
        let flatten = |&[r, g, b, a]: &Color| if a < 128 { TRANSPARENT } else { [r, g, b, 255] };
        let next: Vec<_> = picture.to_straight().as_chunks().0.iter().map(flatten).collect();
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
        self.encoder.ok_or_else(|| io::Error::other("it has no frame"))?.into_inner().map_err(io::Error::other)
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
        let Some(encoder) = &mut self.encoder else { return Ok(()) };
        encoder.write_frame(&frame).map_err(io::Error::other)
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
