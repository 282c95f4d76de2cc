//! The load generator: thousands of viewers, writers that go as fast as the server answers, and a mix that fills memory.

mod connection;
mod error;
mod mixed;
mod statistics;
mod viewers;
mod writers;

pub use connection::Endpoint;
pub use error::LoadError;
pub use mixed::{MixedLoad, SCRIPTS};
pub use statistics::percentile;
pub use viewers::{ViewerGroup, ViewerReport, scattered_views};
pub use writers::{Write, WriterReport, Writers};

/// Lets this process, and those that it starts, open as many sockets as the system allows.
pub fn raise_socket_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        // If the system refuses, the first connection past the old limit reports the error.
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    }
}
