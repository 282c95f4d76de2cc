//! The limits of videos.

/// Frames a second that a user may ask for.
pub(crate) const FRAME_RATE: f64 = 1_000.0;
/// Frames a second that players show of a GIF.
pub const GIF_FRAME_RATE: f64 = 50.0;
/// The longest that one frame of a GIF is shown, in seconds. The format counts hundredths in 16 bits.
pub(crate) const GIF_FRAME_SECONDS: f64 = 600.0;
/// Lines of `ffmpeg`'s output that an error repeats.
pub(crate) const QUOTED_LINES: usize = 4;
/// How long a live stream's server may accept nothing before the stream counts as lost, in seconds.
pub(crate) const STREAM_STALL_SECONDS: u32 = 10;
