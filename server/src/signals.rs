//! The signals that the program acts on.

use std::io;
#[cfg(unix)]
use std::sync::Arc;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

#[cfg(unix)]
use spritecast_api::Access;

/// Installs the handlers for SIGINT and SIGTERM, and returns a future that waits for either.
#[cfg(unix)]
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Installs the handler for Ctrl+C, and returns a future that waits for it.
#[cfg(not(unix))]
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}

/// Installs a handler for SIGXFSZ, so that a limit on the size of files acts like a full disk and does not end the process.
pub(crate) fn ignore_file_size_signal() -> io::Result<()> {
    #[cfg(unix)]
    drop(signal(rustix::process::Signal::XFSZ.as_raw().into())?);
    Ok(())
}

/// Reads the tokens file again on each SIGHUP. Without such a file, SIGHUP keeps its usual meaning and ends the process.
#[cfg(unix)]
pub(crate) fn reload_tokens_on_hangup(access: Arc<Access>) -> io::Result<()> {
    if !access.has_tokens_file() {
        return Ok(());
    }
    let mut hangups = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        while hangups.recv().await.is_some() {
            match tokio::task::block_in_place(|| access.read_tokens()) {
                Ok(count) => tracing::info!(count, "read the tokens again"),
                Err(error) => tracing::error!("{error} (the tokens stay as they were)"),
            }
        }
    });
    Ok(())
}
