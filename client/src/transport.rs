//! Opens connections to the server: a TCP socket, with TLS if the URL asks for it, and the stream's WebSocket.

use std::io;

use tokio::{io::BufReader, net::TcpStream, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, client_async_with_config,
    tungstenite::{client::IntoClientRequest, http::header::AUTHORIZATION, protocol::WebSocketConfig},
};

use crate::{
    error::Error,
    limits::{CONNECT_TIMEOUT, MAX_MESSAGE_BYTES, MAX_WRITE_BUFFER_BYTES, READ_BUFFER_BYTES, SOCKET_BUFFER_BYTES},
    options::Options,
    tls,
};

pub(crate) type WebSocket = WebSocketStream<BufReader<MaybeTlsStream<TcpStream>>>;

fn unreachable(options: &Options, cause: io::Error) -> Error {
    Error::Unreachable { address: options.authority(), cause }
}

/// Fails with [`Error::Unreachable`] if `work` takes longer than [`CONNECT_TIMEOUT`].
pub(crate) async fn with_timeout<T>(
    options: &Options,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    timeout(CONNECT_TIMEOUT, work).await.map_err(|_| unreachable(options, io::ErrorKind::TimedOut.into()))?
}

pub(crate) async fn connect(options: &Options) -> Result<MaybeTlsStream<TcpStream>, Error> {
    let host = options.host.trim_matches(['[', ']']);
    let socket = TcpStream::connect((host, options.port)).await.map_err(|cause| unreachable(options, cause))?;
    socket.set_nodelay(true).map_err(Error::Lost)?;
    if options.secure {
        Ok(MaybeTlsStream::Rustls(tls::handshake(socket, host, &options.authority()).await?))
    } else {
        Ok(MaybeTlsStream::Plain(socket))
    }
}

pub(crate) async fn open_stream(options: &Options) -> Result<WebSocket, Error> {
    let mut request = options.stream_url().into_client_request().map_err(|error| Error::Options(error.to_string()))?;
    if let Some(value) = options.authorization()? {
        request.headers_mut().insert(AUTHORIZATION, value);
    }
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(0)
        .max_write_buffer_size(MAX_WRITE_BUFFER_BYTES)
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    let socket = BufReader::with_capacity(SOCKET_BUFFER_BYTES, connect(options).await?);
    let (socket, _) = client_async_with_config(request, socket, Some(config)).await.map_err(Error::from_websocket)?;
    Ok(socket)
}
