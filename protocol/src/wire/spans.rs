//! The `spans` field: runs of pixels to overwrite in a picture, whose pixels are numbered row by row.

use std::ops::Range;

use super::error::{DecodeError, ensure};
use super::reader::Reader;
use super::writer::Writer;
use crate::pixmap::Pixmap;

/// Ranges of indices, in increasing order. No two overlap or touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spans(Vec<Range<u32>>);

impl Spans {
    /// Adds a span, which must start no earlier than the last one. The two are merged if they overlap or touch.
    #[inline]
    pub(crate) fn push(&mut self, span: Range<u32>) {
        match self.0.last_mut() {
            Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
            _ => self.0.push(span),
        }
    }

    /// Adds the pixels in which `a` and `b` differ. The first pixel of each has the index `start`.
    pub(crate) fn push_differences(&mut self, start: u32, a: &[u32], b: &[u32]) {
        const CHUNK: usize = 32;
        if a == b {
            return;
        }
        for ((a, b), start) in a.chunks(CHUNK).zip(b.chunks(CHUNK)).zip((start..).step_by(CHUNK)) {
            let mut differing = u64::from(differing_bits(a, b));
            while differing != 0 {
                let first = differing.trailing_zeros();
                let end = first + (differing >> first).trailing_ones();
                self.push(start + first..start + end);
                differing &= u64::MAX << end;
            }
        }
    }

    /// Every pixel that is in any of `parts`.
    pub(crate) fn union<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut all: Vec<_> = parts.flat_map(|part| part.0.iter().cloned()).collect();
        all.sort_by_key(|span| span.start);
        let mut union = Self::default();
        for span in all {
            union.push(span);
        }
        union
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The index of each pixel in the spans.
    pub(crate) fn pixels(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    pub(crate) fn area(&self) -> u64 {
        self.0.iter().map(|span| span.len() as u64).sum()
    }

    /// Writes the number of spans, and then for each the gap before it and its length.
    pub(crate) fn write_runs(&self, out: &mut Vec<u8>) {
        out.uint(self.0.len() as u64);
        let mut end = 0;
        for span in &self.0 {
            out.uint(span.start - end);
            out.uint(span.end - span.start);
            end = span.end;
        }
    }

    /// Writes the spans as [`Spans::write_runs`] does, and then their pixels from `picture`.
    pub(crate) fn write(&self, picture: &Pixmap, out: &mut Vec<u8>) {
        self.write_runs(out);
        out.reserve(4 * self.area() as usize);
        for span in &self.0 {
            out.extend_from_slice(&picture.bytes()[4 * span.start as usize..4 * span.end as usize]);
        }
    }
}

/// Compares at most 32 pixels, and returns a bit for each that differs.
fn differing_bits(a: &[u32], b: &[u32]) -> u32 {
    const BITS: [u32; 32] = {
        let mut bits = [0; 32];
        let mut index = 0;
        while index < 32 {
            bits[index] = 1 << index;
            index += 1;
        }
        bits
    };
    // A table in place of a variable shift lets this be vectorised on every processor.
    a.iter().zip(b).zip(BITS).fold(0, |bits, ((a, b), bit)| bits | if a == b { 0 } else { bit })
}

/// Reads what [`Spans::write_runs`] wrote, and passes each run to `visit`. A run that ends after `limit` is an error.
pub(crate) fn read_runs(
    reader: &mut Reader,
    limit: usize,
    mut visit: impl FnMut(Range<usize>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let mut end = 0;
    for _ in 0..reader.uint::<u32>()? {
        let start = end + u64::from(reader.uint::<u32>()?);
        end = start + u64::from(reader.uint::<u32>()?);
        ensure(end <= limit as u64, "a run passes the end of its picture")?;
        visit(start as usize..end as usize)?;
    }
    Ok(())
}

/// Reads what [`Spans::write`] wrote, into `picture`.
pub(crate) fn apply(reader: &mut Reader, picture: &mut Pixmap) -> Result<(), DecodeError> {
    let pixels = picture.pixels_mut();
    let mut runs = Reader(reader.0);
    read_runs(reader, pixels.len(), |_| Ok(()))?;
    read_runs(&mut runs, pixels.len(), |span| {
        let bytes = reader.take(4 * span.len())?;
        bytemuck::cast_slice_mut(&mut pixels[span]).copy_from_slice(bytes);
        Ok(())
    })
}
