//! What the reader of each format finds out about a file, or why it refuses one.

pub(crate) struct StreamInfo {
    pub channels: u32,
    pub sample_rate: u32,
    /// In each channel.
    pub samples: u64,
}

pub(crate) enum Refusal {
    Damaged,
    /// The file is whole, but is this kind, which not every browser plays.
    Unsupported(&'static str),
}

/// The `N` bytes at an offset.
pub(crate) fn bytes_at<const N: usize>(bytes: &[u8], offset: usize) -> Result<[u8; N], Refusal> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(Refusal::Damaged)
}
