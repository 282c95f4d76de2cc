//! The `packed` field: a length, then content that is compressed with Zstandard if that makes it smaller.

use std::borrow::Cow;

use super::error::{DecodeError, ensure_at_most};
use super::reader::Reader;
use super::writer::Writer;
use crate::compression::{compress, decompress};
use crate::limits::MAX_BODY_BYTES;

pub(crate) fn pack(content: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    out.uint(content.len() as u64);
    out.extend_from_slice(&compress(content));
    out
}

pub(crate) fn unpack(body: &[u8]) -> Result<Cow<'_, [u8]>, DecodeError> {
    let mut reader = Reader(body);
    let size: u64 = reader.uint()?;
    ensure_at_most(size, MAX_BODY_BYTES, "a message's content")?;
    decompress(reader.0, size as usize).ok_or(DecodeError::Malformed("it does not decompress"))
}
