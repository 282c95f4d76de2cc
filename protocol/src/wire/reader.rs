//! Reads byte-aligned fields from the front of a message.

use super::error::{DecodeError, ensure};
use crate::geometry::Rect;

pub(super) const TRUNCATED: DecodeError = DecodeError::Malformed("it is cut off");
pub(super) const OUT_OF_RANGE: DecodeError = DecodeError::Malformed("a number is out of range");

/// The bytes not yet read.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8], DecodeError> {
        self.0.split_off(..count).ok_or(TRUNCATED)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (first, rest) = self.0.split_first_chunk().ok_or(TRUNCATED)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8, DecodeError> {
        self.array().map(u8::from_le_bytes)
    }

    /// Reads an unsigned LEB128 number, which must fit in `T`.
    #[inline]
    pub(crate) fn uint<T: TryFrom<u64>>(&mut self) -> Result<T, DecodeError> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(value).map_err(|_| OUT_OF_RANGE);
            }
        }
        Err(OUT_OF_RANGE)
    }

    /// Reads a zigzag-encoded signed number.
    #[inline]
    pub(crate) fn int(&mut self) -> Result<i32, DecodeError> {
        self.uint().map(zigzag_decode)
    }

    pub(crate) fn rect<S: Copy>(&mut self) -> Result<Rect<S>, DecodeError> {
        let (x, y, width, height) = (self.int()?, self.int()?, self.uint()?, self.uint()?);
        let rect = Rect::new(x, y, width, height);
        ensure((rect.width(), rect.height()) == (width, height), "a rectangle is out of range")?;
        Ok(rect)
    }

    /// Reads a length, and then that many bytes.
    pub(crate) fn counted(&mut self) -> Result<&'a [u8], DecodeError> {
        let length = self.uint()?;
        self.take(length)
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, DecodeError> {
        str::from_utf8(self.counted()?).map_err(|_| DecodeError::Malformed("text is not UTF-8"))
    }
}

/// The inverse of [`super::writer::zigzag_encode`].
#[inline]
pub(crate) fn zigzag_decode(value: u32) -> i32 {
    (value >> 1) as i32 ^ -((value & 1) as i32)
}
