//! Opens a TCP socket to the server, with TLS if its URL asks for it.

use std::io;

use futures_util::future::BoxFuture;
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::MaybeTlsStream;

use crate::{Endpoint, Error, limits::CONNECT_TIMEOUT, tls};

/// A connection to a server.
pub type Socket = MaybeTlsStream<TcpStream>;

impl Endpoint {
    /// Connects, without a time-out.
    pub fn connect(&self) -> BoxFuture<'_, Result<Socket, Error>> {
        Box::pin(async {
            let host = self.host.trim_matches(['[', ']']);
            let socket = TcpStream::connect((host, self.port)).await.map_err(|cause| self.unreachable(cause))?;
            socket.set_nodelay(true).map_err(Error::Lost)?;
            if self.secure {
                Ok(Socket::Rustls(tls::handshake(socket, host, &self.authority()).await?))
            } else {
                Ok(Socket::Plain(socket))
            }
        })
    }

    /// Fails with [`Error::Unreachable`] if `work` takes longer than connecting may.
    pub async fn with_timeout<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        timeout(CONNECT_TIMEOUT, work).await.map_err(|_| self.unreachable(io::ErrorKind::TimedOut.into()))?
    }

    fn unreachable(&self, cause: io::Error) -> Error {
        Error::Unreachable { address: self.authority(), cause }
    }
}
