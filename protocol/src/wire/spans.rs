//! Runs of a picture's pixels, numbered row by row.

use std::ops::Range;

use super::reader::Reader;
use super::writer::Writer;
use super::{DecodeError, ensure};
use crate::Pixmap;

/// Rising, and with gaps between them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spans(Vec<Range<u32>>);

impl Spans {
    /// Adds a span that starts no earlier than the last one did.
    #[inline]
    pub(crate) fn push(&mut self, span: Range<u32>) {
        match self.0.last_mut() {
            Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
            _ => self.0.push(span),
        }
    }

    /// Adds the pixels in which two runs differ. Their first is pixel number `start`.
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
        all.into_iter().for_each(|span| union.push(span));
        union
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The number of each pixel.
    pub(crate) fn pixels(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    pub(crate) fn area(&self) -> u64 {
        self.0.iter().map(|span| span.len() as u64).sum()
    }

    /// The count, and then a skip and a length for each.
    pub(crate) fn write_runs(&self, out: &mut Vec<u8>) {
        out.uint(self.0.len() as u64);
        let mut end = 0;
        for span in &self.0 {
            out.uint(span.start - end);
            out.uint(span.end - span.start);
            end = span.end;
        }
    }

    /// The runs, and then their pixels in `picture`.
    pub(crate) fn write(&self, picture: &Pixmap, out: &mut Vec<u8>) {
        self.write_runs(out);
        out.reserve(4 * self.area() as usize);
        for span in &self.0 {
            out.extend_from_slice(&picture.bytes()[4 * span.start as usize..4 * span.end as usize]);
        }
    }
}

/// A bit for each of at most 32 pixels.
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
    // With a table and no shift, this is vectorised on every processor.
    a.iter().zip(b).zip(BITS).fold(0, |bits, ((a, b), bit)| bits | if a == b { 0 } else { bit })
}

/// Reads what [`Spans::write_runs`] wrote, and gives `take` each run, which ends at or before `limit`.
pub(crate) fn read_runs(
    reader: &mut Reader,
    limit: usize,
    mut take: impl FnMut(Range<usize>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let mut end = 0;
    for _ in 0..reader.uint::<u32>()? {
        let start = end + u64::from(reader.uint::<u32>()?);
        end = start + u64::from(reader.uint::<u32>()?);
        ensure(end <= limit as u64, "a run passes the end of its picture")?;
        take(start as usize..end as usize)?;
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
