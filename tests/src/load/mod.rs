//! The load generator: thousands of viewers, and writers that go as fast as the server answers.

mod connection;
mod crowd;
mod writers;

use std::{io, time::Duration};

pub use connection::Endpoint;
pub use crowd::{Crowd, Viewing, scattered_views};
pub use writers::{Write, Writers, Writing};

/// Why a load could not be kept up.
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
        /// What it said.
        detail: String,
    },
    /// The world does not hold what was written to it.
    #[error("the object {0} does not hold what was last written to it")]
    LostWrite(String),
}

/// Lets this process, and those that it starts, open as many sockets as the system allows.
pub fn raise_socket_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        // If it is refused, the connection that passes the old limit says so.
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    }
}

/// The smallest of `values` that at least `share` of them do not exceed, or 0 if there are none.
pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let rank = (share * values.len() as f64).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}
