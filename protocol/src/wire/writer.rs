//! Appends byte-aligned fields to a message.

use crate::geometry::Rect;

/// Writes the fields `uint`, `int`, `rect` and `text` of `docs/protocol.md`.
pub(crate) trait Writer {
    fn uint(&mut self, value: impl Into<u64>);
    fn int(&mut self, value: i32);
    fn rect<S: Copy>(&mut self, rect: Rect<S>);
    /// A length, and then the bytes.
    fn counted(&mut self, bytes: &[u8]);
    fn text(&mut self, text: &str);
}

impl Writer for Vec<u8> {
    #[inline]
    fn uint(&mut self, value: impl Into<u64>) {
        let mut value = value.into();
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline]
    fn int(&mut self, value: i32) {
        self.uint(zigzag_encode(value));
    }

    fn rect<S: Copy>(&mut self, rect: Rect<S>) {
        self.int(rect.x());
        self.int(rect.y());
        self.uint(rect.width());
        self.uint(rect.height());
    }

    fn counted(&mut self, bytes: &[u8]) {
        self.uint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    fn text(&mut self, text: &str) {
        self.counted(text.as_bytes());
    }
}

/// Maps 0, -1, 1, -2… to 0, 1, 2, 3…, so that small numbers of either sign are short.
#[inline]
pub(crate) fn zigzag_encode(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}
