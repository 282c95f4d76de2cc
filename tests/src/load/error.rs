//! The errors of the load generator.

use std::{io, time::Duration};

/// Why the load generator stopped.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The URL cannot be used.
    #[error("the URL {0}; write one as in http://127.0.0.1:7878")]
    Url(&'static str),
    /// A viewer could not connect.
    #[error("a viewer failed: {0}")]
    Viewer(#[from] spritecast_client::Error),
    /// A viewer connected, and was shown nothing.
    #[error("a viewer got no picture within {0:?}; ask for fewer")]
    NoPicture(Duration),
    /// A request did not get through.
    #[error("a request failed: {0}; check the URL, and that the server runs")]
    Request(#[from] io::Error),
    /// A request was refused.
    #[error("the server answered {status}: {detail}")]
    Refused {
        /// The status code.
        status: u16,
        /// The `detail` of the server's problem document.
        detail: String,
    },
    /// The world does not hold what was written to it.
    #[error("the object {0} does not hold what was last written to it")]
    LostWrite(String),
}
