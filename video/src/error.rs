//! The errors of writing a video.

use std::io;

/// Why a video could not be written. `target` never holds the key of a live stream.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program `ffmpeg` was not found.
    #[error(
        "cannot write {target}: ffmpeg is not installed, or not on the PATH; install it (on Debian or Ubuntu: apt \
         install ffmpeg), or write a .gif, or raw pixels to -"
    )]
    NoFfmpeg {
        /// The file or the address.
        target: String,
    },
    /// `ffmpeg` could not be started, or ended with an error.
    #[error("cannot write {target}: ffmpeg failed ({cause})")]
    Ffmpeg {
        /// The file or the address.
        target: String,
        /// The last lines that it printed, and how it ended.
        cause: String,
        /// Whether it had opened the target and written frames to it.
        had_started: bool,
    },
    /// A file or standard output could not be written.
    #[error("cannot write {target}: {cause}")]
    Write {
        /// The file, or standard output.
        target: String,
        /// The system's error.
        cause: io::Error,
    },
}

impl Error {
    /// Whether the program that read standard output has ended, as `head` does when it has enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}
