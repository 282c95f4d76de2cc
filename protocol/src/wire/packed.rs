//! The `packed` field: a length, then content that is compressed with Zstandard if that makes it smaller.

use std::borrow::Cow;
use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use super::error::{DecodeError, ensure, ensure_at_most};
use super::reader::Reader;
use super::writer::Writer;
use crate::limits::MAX_BODY_BYTES;

const LEVEL: i32 = 1;

thread_local! {
    // The contexts are reused, since setting one up takes longer than compressing a small frame.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(LEVEL).ok());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(crate) fn pack(content: &[u8]) -> Vec<u8> {
    let compressed = COMPRESSOR.with_borrow_mut(|compressor| compressor.as_mut()?.compress(content).ok());
    let mut out = Vec::new();
    out.uint(content.len() as u64);
    out.extend(compressed.as_deref().filter(|compressed| compressed.len() < content.len()).unwrap_or(content));
    out
}

pub(crate) fn unpack(body: &[u8]) -> Result<Cow<'_, [u8]>, DecodeError> {
    let mut reader = Reader(body);
    let size: u64 = reader.uint()?;
    ensure_at_most(size, MAX_BODY_BYTES, "a message's content")?;
    if size == reader.0.len() as u64 {
        return Ok(Cow::Borrowed(reader.0));
    }
    let mut content = Vec::with_capacity(size as usize);
    let written = DECOMPRESSOR.with_borrow_mut(|context| context.decompress_to_buffer(reader.0, &mut content));
    ensure(written.is_ok_and(|written| written as u64 == size), "it does not decompress")?;
    Ok(Cow::Owned(content))
}
