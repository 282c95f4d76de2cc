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

const CLEAR: Color = [0; 4];
/// Index 0 is kept for what a frame leaves as it is.
const COLORS: usize = 255;
/// About how many pixels a palette is learnt from.
const SAMPLES: usize = 50_000;
/// Browsers play a shorter delay as a tenth of a second.
const LEAST_DELAY: f64 = 2.0;

pub(super) struct Animation<W: Write> {
    /// The file, until the first picture gives the size that its encoder needs.
    file: Option<W>,
    encoder: Option<Encoder<W>>,
    width: usize,
    /// What the frames that were written leave on a player's screen.
    shown: Vec<Color>,
    /// How a frame is written depends on the one after it.
    waiting: Option<(Vec<Color>, u16)>,
    /// Hundredths of a second that rounding has left over.
    owed: f64,
}

impl<W: Write> Animation<W> {
    pub fn new(file: W) -> Self {
        Self { file: Some(file), encoder: None, width: 0, shown: Vec::new(), waiting: None, owed: 0.0 }
    }

    /// Adds a frame. All have the same size.
    pub fn push(&mut self, picture: &Pixmap, seconds: f64) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            let mut encoder =
                Encoder::new(file, picture.width() as u16, picture.height() as u16, &[]).map_err(io::Error::other)?;
            encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
            (self.encoder, self.width, self.shown) =
                (Some(encoder), picture.width() as usize, vec![CLEAR; picture.pixels().len()]);
        }
        let flatten = |&[r, g, b, a]: &Color| if a < 128 { CLEAR } else { [r, g, b, 255] };
        let next: Vec<_> = picture.to_straight().as_chunks().0.iter().map(flatten).collect();
        if let Some((colors, delay)) = self.waiting.take() {
            // A frame cannot make a pixel transparent again; only wiping the one before it can.
            let wipe = colors.iter().zip(&next).any(|(old, new)| *old != CLEAR && *new == CLEAR);
            self.write(colors, delay, wipe)?;
        }
        let wanted = self.owed + (100.0 * seconds).max(LEAST_DELAY);
        let delay = wanted.round().max(LEAST_DELAY);
        (self.owed, self.waiting) = (wanted - delay, Some((next, delay as u16)));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        if let Some((colors, delay)) = self.waiting.take() {
            self.write(colors, delay, false)?;
        }
        self.encoder.ok_or_else(|| io::Error::other("it has no frame"))?.into_inner().map_err(io::Error::other)
    }

    fn write(&mut self, colors: Vec<Color>, delay: u16, wipe: bool) -> io::Result<()> {
        let [left, top, right, bottom] =
            if wipe { [0, 0, self.width, colors.len() / self.width] } else { self.changed_box(&colors) };
        let places = (top..bottom).flat_map(|y| (left..right).map(move |x| (y, x))).map(|(y, x)| y * self.width + x);
        let changes: Vec<_> = places.map(|at| if colors[at] == self.shown[at] { CLEAR } else { colors[at] }).collect();
        let (palette, indexes) = quantise(&changes);
        let frame = Frame {
            delay,
            dispose: if wipe { DisposalMethod::Background } else { DisposalMethod::Keep },
            transparent: Some(0),
            left: left as u16,
            top: top as u16,
            width: (right - left) as u16,
            height: (bottom - top) as u16,
            palette: Some(palette),
            buffer: indexes.into(),
            ..Frame::default()
        };
        self.shown = if wipe { vec![CLEAR; colors.len()] } else { colors };
        self.encoder.iter_mut().try_for_each(|encoder| encoder.write_frame(&frame)).map_err(io::Error::other)
    }

    /// Left, top, right and bottom. It is never empty, because a frame may not be.
    fn changed_box(&self, colors: &[Color]) -> [usize; 4] {
        let changed = (0..colors.len()).filter(|&at| colors[at] != self.shown[at]);
        let boxes = changed.map(|at| (at % self.width, at / self.width)).map(|(x, y)| [x, y, x + 1, y + 1]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1], a[2].max(b[2]), b[3]]).unwrap_or([0, 0, 1, 1])
    }
}

/// A palette, which is exact if the colours are few enough, and the index of each pixel in it.
fn quantise(pixels: &[Color]) -> (Vec<u8>, Vec<u8>) {
    let solid: Vec<_> = pixels.iter().copied().filter(|color| *color != CLEAR).collect();
    let distinct: BTreeSet<_> = solid.chunk_by(PartialEq::eq).map(|run| run[0]).collect();
    let (mut palette, mut indexes) = (vec![0; 3], HashMap::from([(CLEAR, 0)]));
    if distinct.len() <= COLORS {
        palette.extend(distinct.iter().flat_map(|color| &color[..3]));
        indexes.extend(distinct.into_iter().zip(1..=u8::MAX));
    } else {
        let samples = solid.repeat(SAMPLES.div_ceil(4 * solid.len()));
        let network = NeuQuant::new((samples.len() / SAMPLES).clamp(1, 30) as i32, COLORS, samples.as_flattened());
        palette.extend(network.color_map_rgb());
        indexes.extend(distinct.into_iter().map(|color| (color, 1 + network.index_of(&color) as u8)));
    }
    let runs = pixels.chunk_by(PartialEq::eq);
    (palette, runs.flat_map(|run| std::iter::repeat_n(indexes[&run[0]], run.len())).collect())
}
