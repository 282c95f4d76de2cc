//! Sockets to the server: the stream's, and one for a single request.

use std::io;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, client_async_with_config,
    tungstenite::{client::IntoClientRequest, http::header::AUTHORIZATION, protocol::WebSocketConfig},
};

use crate::{
    Error, Options,
    limits::{ANSWER_BYTES, CONNECTING, MESSAGE_BYTES, READ_BYTES, UNSENT_BYTES},
    tls,
};

pub(crate) type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

fn unreachable(options: &Options, cause: io::Error) -> Error {
    Error::Unreachable { address: options.authority(), cause }
}

pub(crate) async fn in_time<T>(options: &Options, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(CONNECTING, work).await.map_err(|_| unreachable(options, io::ErrorKind::TimedOut.into()))?
}

async fn dial(options: &Options) -> Result<MaybeTlsStream<TcpStream>, Error> {
    let host = options.host.trim_matches(['[', ']']);
    let socket = TcpStream::connect((host, options.port)).await.map_err(|cause| unreachable(options, cause))?;
    socket.set_nodelay(true).map_err(Error::Lost)?;
    Ok(match options.secure {
        true => MaybeTlsStream::Rustls(tls::secure(socket, host, &options.authority()).await?),
        false => MaybeTlsStream::Plain(socket),
    })
}

pub(crate) async fn open_stream(options: &Options) -> Result<Socket, Error> {
    let mut request = options.stream_url().into_client_request().map_err(|error| Error::Options(error.to_string()))?;
    request.headers_mut().extend(options.authorization()?.map(|value| (AUTHORIZATION, value)));
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BYTES)
        .write_buffer_size(0)
        .max_write_buffer_size(UNSENT_BYTES)
        .max_message_size(Some(MESSAGE_BYTES))
        .max_frame_size(Some(MESSAGE_BYTES));
    let opened = client_async_with_config(request, dial(options).await?, Some(config)).await;
    Ok(opened.map_err(Error::of_socket)?.0)
}

impl Options {
    /// Pauses or resumes the world, which needs the role `control`.
    pub async fn set_paused(&self, paused: bool) -> Result<(), Error> {
        in_time(self, patch_world(self, &format!(r#"{{"paused":{paused}}}"#))).await
    }
}

async fn patch_world(options: &Options, body: &str) -> Result<(), Error> {
    let (path, host, length) = (options.world_path(), options.authority(), body.len());
    let mut request = format!("PATCH {path} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {length}\r\n").into_bytes();
    if let Some(value) = options.authorization()? {
        request.extend([b"Authorization: ", value.as_bytes(), b"\r\n"].concat());
    }
    request.extend(format!("Content-Type: application/json\r\nConnection: close\r\n\r\n{body}").bytes());

    let mut socket = dial(options).await?;
    socket.write_all(&request).await.and(socket.flush().await).map_err(Error::Lost)?;
    let mut answer = Vec::new();
    // Many servers end TLS without notice, so a failed read matters only if the answer is not there.
    let read = socket.take(ANSWER_BYTES).read_to_end(&mut answer).await;
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut head = httparse::Response::new(&mut headers);
    match (head.parse(&answer).map_err(|error| Error::Garbled(error.to_string()))?, head.code) {
        (_, Some(200..300)) => Ok(()),
        (httparse::Status::Complete(length), Some(status)) => Err(Error::refused(status, &answer[length..])),
        _ => Err(read.map_or_else(Error::Lost, |_| Error::hung_up())),
    }
}
