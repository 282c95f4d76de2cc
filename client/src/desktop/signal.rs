//! The signals that ask the program to exit.

use std::io;

/// A future that completes on SIGINT or SIGTERM. The handlers are installed by this call, and not by the first poll.
#[cfg(unix)]
pub(super) fn exit_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(super) fn exit_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(futures_util::FutureExt::map(tokio::signal::ctrl_c(), drop))
}
