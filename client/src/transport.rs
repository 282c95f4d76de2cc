//! Opens the WebSocket of a world's stream.

use spritecast_connection::{Error, Socket, error};
use tokio::io::BufReader;
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{client::IntoClientRequest, http::header::AUTHORIZATION, protocol::WebSocketConfig},
};

use crate::{
    limits::{MAX_MESSAGE_BYTES, MAX_WRITE_BUFFER_BYTES, READ_BUFFER_BYTES, SOCKET_BUFFER_BYTES},
    options::Options,
};

pub(crate) type WebSocket = WebSocketStream<BufReader<Socket>>;

pub(crate) async fn open_stream(options: &Options) -> Result<WebSocket, Error> {
    let mut request = options.stream_url().into_client_request().map_err(error::options)?;
    if let Some(value) = options.endpoint.authorization()? {
        request.headers_mut().insert(AUTHORIZATION, value);
    }
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(0)
        .max_write_buffer_size(MAX_WRITE_BUFFER_BYTES)
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    let socket = BufReader::with_capacity(SOCKET_BUFFER_BYTES, options.endpoint.connect().await?);
    let (socket, _) = client_async_with_config(request, socket, Some(config)).await.map_err(error::from_websocket)?;
    Ok(socket)
}
