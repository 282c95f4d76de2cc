//! Serves HTTP/1.1 on one TCP connection, within the memory budget and the time-outs.

use std::{
    io::{self, IoSlice, Write},
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::TcpStream,
    time::{Sleep, sleep, timeout},
};

use super::{
    app::App,
    problem::{PROBLEM_JSON, Problem},
};
use crate::limits::{CONNECTION_MEMORY, HEADER_BYTES};
use spritecast_runtime::memory::{OutOfMemory, Reservation};

/// How long a connection that is refused gets to read the answer.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(1);
/// The parts of an answer up to this size are joined, since the system sends one buffer faster than a list.
const JOINED_BYTES: usize = 768;

/// Serves requests until the client leaves, stalls or opens a WebSocket, or the server stops.
pub(super) async fn serve(stream: TcpStream, router: Router, app: Arc<App>) {
    let _reservation = match app.service.budget().reserve_connection(CONNECTION_MEMORY) {
        Ok(reservation) => reservation,
        Err(refusal) => return drop(timeout(REFUSAL_TIMEOUT, refuse(stream, refusal)).await),
    };
    stream.set_nodelay(true).ok();
    let socket = TokioIo::new(Socket { stream, stall_timeout: app.limits.stall, stall_timer: None, _reservation });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(app.limits.stall).max_buf_size(HEADER_BYTES);
    let mut connection = pin!(builder.serve_connection(socket, TowerToHyperService::new(router)).with_upgrades());
    // Each poll of a token takes its lock, so every connection has a token of its own.
    let shutdown = app.shutdown.child_token();
    let ended = tokio::select! {
        ended = connection.as_mut() => ended,
        () = shutdown.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!("a connection broke: {error}");
    }
}

/// Answers 503 without the buffers that reading the request would take.
async fn refuse(mut stream: TcpStream, refusal: OutOfMemory) -> io::Result<()> {
    let body = serde_json::to_string(&Problem::from(refusal))?;
    let head = format!(
        "content-type: {PROBLEM_JSON}\r\ncontent-length: {}\r\nretry-after: 1\r\nconnection: close",
        body.len()
    );
    stream.readable().await?;
    stream.write_all(format!("HTTP/1.1 503 Service Unavailable\r\n{head}\r\n\r\n{body}").as_bytes()).await?;
    stream.shutdown().await?;
    // Closing a socket with unread bytes resets it, and the answer could be lost.
    while stream.read(&mut [0; 512]).await? > 0 {}
    Ok(())
}

/// A TCP stream whose writes time out when the peer has read nothing for too long.
struct Socket {
    stream: TcpStream,
    stall_timeout: Duration,
    stall_timer: Option<Pin<Box<Sleep>>>,
    /// The socket holds the reservation, so that it lasts after an upgrade to a WebSocket.
    _reservation: Reservation,
}

impl Socket {
    fn with_timeout(&mut self, context: &mut Context<'_>, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        if written.is_ready() {
            self.stall_timer = None;
            return written;
        }
        let timer = self.stall_timer.get_or_insert_with(|| Box::pin(sleep(self.stall_timeout)));
        timer.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.with_timeout(context, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if parts.iter().map(|part| part.len()).sum::<usize>() <= JOINED_BYTES {
            let mut buffer = [0; JOINED_BYTES];
            let length = (&mut buffer[..]).write_vectored(parts)?;
            return self.poll_write(context, &buffer[..length]);
        }
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, parts);
        self.with_timeout(context, written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
