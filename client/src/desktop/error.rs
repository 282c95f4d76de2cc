//! The errors that end the desktop program, and its output on standard error.

use std::{
    fmt::Display,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use crate::Error;

/// Why the program exits with status 1.
#[derive(Debug, thiserror::Error)]
pub(super) enum ProgramError {
    #[error(transparent)]
    Stream(#[from] Error),
    #[error("no picture came within {} seconds; check the address, and that the server runs", .waited.as_secs())]
    NoPicture { waited: Duration },
    #[error("cannot show a window ({0}); set DISPLAY, or run with --headless")]
    Window(#[from] minifb::Error),
    #[error("cannot save {}: {cause}", .path.display())]
    Screenshot { path: PathBuf, cause: String },
    #[error(transparent)]
    Recording(#[from] spritecast_video::Error),
    #[error("{target} did not take the end of the recording within {} seconds, so that may be missing", .waited.as_secs())]
    RecordingStalled { target: String, waited: Duration },
    #[error(transparent)]
    System(#[from] io::Error),
}

/// Writes a line to standard error. Unlike `eprintln!`, this does not panic if standard error is closed.
pub(super) fn log(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
