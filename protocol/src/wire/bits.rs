//! Reads and writes bit fields and Exp-Golomb codes, most significant bit first.

use std::ops::Range;

use super::error::{DecodeError, ensure};
use super::reader::{OUT_OF_RANGE, TRUNCATED, zigzag_decode};
use super::writer::zigzag_encode;

#[derive(Default)]
pub(crate) struct BitWriter {
    bytes: Vec<u8>,
    /// The lowest `pending` bits of this have yet to be moved to `bytes`.
    buffer: u64,
    pending: u32,
}

impl BitWriter {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// Writes `value` in `count` bits. `count` is at most 33.
    #[inline]
    pub(crate) fn bits(&mut self, value: impl Into<u64>, count: u32) {
        self.buffer = self.buffer << count | value.into();
        self.pending += count;
        while self.pending >= 8 {
            self.pending -= 8;
            self.bytes.push((self.buffer >> self.pending) as u8);
        }
    }

    /// Writes one bit and returns it, so that an `if` can write the optional field that follows.
    #[inline]
    pub(crate) fn flag(&mut self, is_set: bool) -> bool {
        self.bits(is_set, 1);
        is_set
    }

    /// Writes `value` as an Exp-Golomb code of this order.
    #[inline]
    pub(crate) fn unsigned(&mut self, value: u32, order: u32) {
        let code = u64::from(value) + (1 << order);
        self.bits(0u8, code.ilog2() - order);
        self.bits(code, code.ilog2() + 1);
    }

    #[inline]
    pub(crate) fn signed(&mut self, value: i32, order: u32) {
        self.unsigned(zigzag_encode(value), order);
    }

    /// Writes how each value differs from the old one.
    pub(crate) fn differences<const N: usize>(&mut self, values: [i32; N], old: [i32; N], order: u32) {
        values.into_iter().zip(old).for_each(|(value, old)| self.signed(value.wrapping_sub(old), order));
    }

    /// Appends some bits of what another writer has finished.
    pub(crate) fn copy(&mut self, bytes: &[u8], bits: Range<usize>) {
        for position in bits.clone().step_by(32) {
            let count = (bits.end - position).min(32) as u32;
            self.bits(BitReader { bytes, position }.peek() >> (64 - count), count);
        }
    }

    /// The number of bits written.
    pub(crate) fn len(&self) -> usize {
        8 * self.bytes.len() + self.pending as usize
    }

    /// Pads with zeros to a whole byte, and returns the bytes.
    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.bits(0u8, (8 - self.pending) % 8);
        self.bytes
    }
}

pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.position == self.bytes.len() * 8
    }

    /// Returns at least the next 57 bits, aligned to the top of the word, with zeros past the end of the input.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|i| *rest.get(i).unwrap_or(&0)));
        u64::from_be_bytes(word) << (self.position % 8)
    }

    /// Reads `count` bits, at most 57.
    #[inline]
    fn take(&mut self, count: u32) -> Result<u64, DecodeError> {
        if self.position + count as usize > self.bytes.len() * 8 {
            return Err(TRUNCATED);
        }
        let value = self.peek().unbounded_shr(64 - count);
        self.position += count as usize;
        Ok(value)
    }

    /// Reads `count` bits, at most 32.
    #[inline]
    pub(crate) fn bits(&mut self, count: u32) -> Result<u32, DecodeError> {
        Ok(self.take(count)? as u32)
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> Result<bool, DecodeError> {
        Ok(self.take(1)? == 1)
    }

    #[inline]
    pub(crate) fn unsigned(&mut self, order: u32) -> Result<u32, DecodeError> {
        let zeros = self.peek().leading_zeros().min(33);
        self.take(zeros)?;
        if zeros + order > 32 {
            return Err(OUT_OF_RANGE);
        }
        u32::try_from(self.take(zeros + order + 1)? - (1 << order)).map_err(|_| OUT_OF_RANGE)
    }

    #[inline]
    pub(crate) fn signed(&mut self, order: u32) -> Result<i32, DecodeError> {
        self.unsigned(order).map(zigzag_decode)
    }

    /// Reads what [`BitWriter::differences`] wrote, and returns the values.
    pub(crate) fn differences<const N: usize>(
        &mut self,
        mut old: [i32; N],
        order: u32,
    ) -> Result<[i32; N], DecodeError> {
        for value in &mut old {
            *value = value.wrapping_add(self.signed(order)?);
        }
        Ok(old)
    }

    pub(crate) fn skip_padding(&mut self) -> Result<(), DecodeError> {
        let count = self.position.next_multiple_of(8) - self.position;
        ensure(self.take(count as u32)? == 0, "the padding is not zero")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_values_round_trip_in_codes_of_every_order() {
        let values = [0, 1, -1, 511, -512, i32::MAX, i32::MIN];
        let mut writer = BitWriter::default();
        (0..16).for_each(|order| values.iter().for_each(|&value| writer.signed(value, order)));
        let bytes = writer.finish();
        let mut reader = BitReader::new(&bytes);
        (0..16).for_each(|order| values.iter().for_each(|&value| assert_eq!(reader.signed(order), Ok(value))));
        assert_eq!(reader.skip_padding(), Ok(()));
        assert!(reader.is_at_end());
    }
}
