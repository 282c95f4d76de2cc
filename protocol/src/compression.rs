//! Zstandard compression of content whose length the reader knows.

use std::borrow::Cow;
use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

const LEVEL: i32 = 1;

thread_local! {
    // The contexts are reused, since setting one up takes longer than compressing a small frame.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(LEVEL).ok());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// One Zstandard frame, or the content itself if that is no longer.
pub(crate) fn compress(content: &[u8]) -> Cow<'_, [u8]> {
    let compressed = COMPRESSOR.with_borrow_mut(|compressor| compressor.as_mut()?.compress(content).ok());
    compressed.filter(|compressed| compressed.len() < content.len()).map_or(content.into(), Cow::Owned)
}

/// The inverse of [`compress`]. Returns `None` unless the content has exactly `length` bytes.
pub(crate) fn decompress(data: &[u8], length: usize) -> Option<Cow<'_, [u8]>> {
    if data.len() == length {
        return Some(data.into());
    }
    let mut content = Vec::with_capacity(length);
    let written = DECOMPRESSOR.with_borrow_mut(|context| context.decompress_to_buffer(data, &mut content)).ok()?;
    (written == length).then_some(content.into())
}
