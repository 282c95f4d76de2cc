//! Zstandard compression of content whose length the reader knows.

use std::borrow::Cow;

/// One Zstandard frame, or the content itself if that is no longer.
pub(crate) fn compress(content: &[u8]) -> Cow<'_, [u8]> {
    library::compress(content).filter(|compressed| compressed.len() < content.len()).map_or(content.into(), Cow::Owned)
}

/// The inverse of [`compress`]. Returns `None` unless the content has exactly `length` bytes.
pub(crate) fn decompress(data: &[u8], length: usize) -> Option<Cow<'_, [u8]>> {
    if data.len() == length {
        return Some(data.into());
    }
    library::decompress(data, length).filter(|content| content.len() == length).map(Cow::Owned)
}

#[cfg(not(target_family = "wasm"))]
mod library {
    use std::cell::RefCell;

    use zstd::bulk::{Compressor, Decompressor};

    const LEVEL: i32 = 1;

    thread_local! {
        // The contexts are reused, since setting one up takes longer than compressing a small frame.
        static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(LEVEL).ok());
        static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
    }

    pub(super) fn compress(content: &[u8]) -> Option<Vec<u8>> {
        COMPRESSOR.with_borrow_mut(|compressor| compressor.as_mut()?.compress(content).ok())
    }

    pub(super) fn decompress(data: &[u8], capacity: usize) -> Option<Vec<u8>> {
        let mut content = Vec::with_capacity(capacity);
        DECOMPRESSOR.with_borrow_mut(|context| context.decompress_to_buffer(data, &mut content)).ok()?;
        Some(content)
    }
}

/// The browser viewer cannot link the C library. It only decodes, and uses a decoder that is written in Rust.
#[cfg(target_family = "wasm")]
mod library {
    use std::cell::RefCell;

    use ruzstd::decoding::FrameDecoder;

    thread_local! {
        static DECODER: RefCell<FrameDecoder> = RefCell::default();
    }

    pub(super) fn compress(_: &[u8]) -> Option<Vec<u8>> {
        None
    }

    pub(super) fn decompress(data: &[u8], capacity: usize) -> Option<Vec<u8>> {
        let mut content = vec![0; capacity];
        let length = DECODER.with_borrow_mut(|decoder| decoder.decode_all(data, &mut content)).ok()?;
        content.truncate(length);
        Some(content)
    }
}
