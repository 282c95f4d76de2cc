//! The WebSocket under a stream.
//!
//! tungstenite reads it, but does not write it: it would copy each message into a buffer of the connection's own, which
//! never shrinks. Here a frame goes from the bytes that all viewers share straight to the socket.

use std::io;

use bytes::Buf;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use spritecast_protocol::MAX_VIEWER_MESSAGE_BYTES;
use tokio::io::{AsyncWriteExt, Join, ReadHalf, Sink, WriteHalf};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::protocol::{
        Role, WebSocketConfig,
        frame::{FrameHeader, coding::OpCode},
    },
};

/// A viewer's usual message has a few bytes.
const READ_BYTES: usize = 512;
/// Messages are gathered into one write up to this size.
const GATHERED_BYTES: usize = 4_096;

/// What it writes by itself goes nowhere, so its pings and its close are for the caller to answer.
pub(super) type Reader = WebSocketStream<Join<ReadHalf<TokioIo<Upgraded>>, Sink>>;

pub(super) struct Writer {
    socket: WriteHalf<TokioIo<Upgraded>>,
    gathered: Vec<u8>,
}

pub(super) async fn split(socket: Upgraded) -> (Reader, Writer) {
    let (incoming, socket) = tokio::io::split(TokioIo::new(socket));
    let longest = Some(MAX_VIEWER_MESSAGE_BYTES);
    let config = WebSocketConfig::default().read_buffer_size(READ_BYTES).write_buffer_size(0);
    let config = config.max_message_size(longest).max_frame_size(longest);
    let reader = Reader::from_raw_socket(tokio::io::join(incoming, tokio::io::sink()), Role::Server, Some(config));
    (reader.await, Writer { socket, gathered: Vec::new() })
}

impl Writer {
    /// Says how many bytes the message takes. A short one waits for [`Self::flush`].
    pub async fn send(&mut self, opcode: OpCode, payload: &[u8]) -> io::Result<usize> {
        let (header, length) = (FrameHeader { opcode, ..FrameHeader::default() }, payload.len() as u64);
        header.format(length, &mut self.gathered).map_err(io::Error::other)?;
        if self.gathered.len() + payload.len() <= GATHERED_BYTES {
            self.gathered.extend_from_slice(payload);
        } else {
            self.write(payload).await?;
        }
        Ok(header.len(length) + payload.len())
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        self.write(&[]).await?;
        self.socket.flush().await
    }

    pub async fn finish(&mut self) -> io::Result<()> {
        self.flush().await?;
        self.socket.shutdown().await
    }

    async fn write(&mut self, tail: &[u8]) -> io::Result<()> {
        let mut rest = Buf::chain(self.gathered.as_slice(), tail);
        while rest.has_remaining() {
            if self.socket.write_buf(&mut rest).await? == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
        }
        self.gathered.clear();
        Ok(())
    }
}
