//! Reads and writes the WebSocket frames of a stream.
//!
//! tungstenite does only the reading. For writing, it would copy each message into a buffer for each connection, which
//! never shrinks. The writer here sends a frame straight from the bytes that all viewers share.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use bytes::{Buf, Bytes};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use spritecast_protocol::MAX_VIEWER_MESSAGE_BYTES;
use tokio::io::{AsyncWrite, AsyncWriteExt, Join, ReadHalf, Sink, WriteHalf};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::protocol::{
        Role, WebSocketConfig,
        frame::{
            FrameHeader,
            coding::{Data, OpCode},
        },
    },
};

/// The read buffer is small, because a viewer's messages mostly have a few bytes.
const READ_BUFFER_BYTES: usize = 512;
/// Short messages are buffered into one write, up to this size.
const WRITE_BUFFER_BYTES: usize = 4_096;
/// The longest header of a message that fits that buffer.
const SHORT_HEADER_BYTES: usize = 4;

pub(super) const BINARY: OpCode = OpCode::Data(Data::Binary);

/// The read half. tungstenite's automatic replies are discarded, so the caller has to answer pings and close frames.
pub(super) type Reader = WebSocketStream<Join<ReadHalf<TokioIo<Upgraded>>, Sink>>;

pub(super) struct Writer {
    socket: WriteHalf<TokioIo<Upgraded>>,
    buffer: Vec<u8>,
}

pub(super) async fn split(socket: Upgraded) -> (Reader, Writer) {
    let (incoming, socket) = tokio::io::split(TokioIo::new(socket));
    let max_size = Some(MAX_VIEWER_MESSAGE_BYTES);
    let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).write_buffer_size(0);
    let config = config.max_message_size(max_size).max_frame_size(max_size);
    let reader = Reader::from_raw_socket(tokio::io::join(incoming, tokio::io::sink()), Role::Server, Some(config));
    (reader.await, Writer { socket, buffer: Vec::new() })
}

impl Writer {
    /// Sends a message, and returns its size with the header. A short message is buffered until [`Self::flush`].
    pub async fn send(&mut self, opcode: OpCode, payload: &[u8]) -> io::Result<usize> {
        let (header, length) = (FrameHeader { opcode, ..FrameHeader::default() }, payload.len() as u64);
        header.format(length, &mut self.buffer).map_err(io::Error::other)?;
        if self.buffer.len() + payload.len() <= WRITE_BUFFER_BYTES {
            self.buffer.extend_from_slice(payload);
        } else {
            self.write(payload).await?;
        }
        Ok(header.len(length) + payload.len())
    }

    /// Buffers binary messages if they all fit, and returns their size with the headers.
    pub fn buffer_all(&mut self, messages: &[Bytes]) -> Option<usize> {
        let before = self.buffer.len();
        if messages.iter().fold(before, |sum, message| sum + SHORT_HEADER_BYTES + message.len()) > WRITE_BUFFER_BYTES {
            return None;
        }
        for message in messages {
            let header = FrameHeader { opcode: BINARY, ..FrameHeader::default() };
            header.format(message.len() as u64, &mut self.buffer).expect("a vector takes any bytes");
            self.buffer.extend_from_slice(message);
        }
        Some(self.buffer.len() - before)
    }

    /// Writes as much of the buffer as the socket takes at once, and returns whether that was all. If not, [`Self::flush`]
    /// has to follow, and reports any error.
    pub fn try_flush(&mut self) -> bool {
        if !self.buffer.is_empty()
            && let Poll::Ready(Ok(written)) =
                Pin::new(&mut self.socket).poll_write(&mut Context::from_waker(Waker::noop()), &self.buffer)
        {
            self.buffer.drain(..written);
        }
        self.buffer.is_empty()
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        self.write(&[]).await?;
        self.socket.flush().await
    }

    pub async fn shutdown(&mut self) -> io::Result<()> {
        self.flush().await?;
        self.socket.shutdown().await
    }

    /// Writes the buffer followed by `tail`, without copying `tail`.
    async fn write(&mut self, tail: &[u8]) -> io::Result<()> {
        let mut rest = Buf::chain(self.buffer.as_slice(), tail);
        while rest.has_remaining() {
            if self.socket.write_buf(&mut rest).await? == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
        }
        self.buffer.clear();
        Ok(())
    }
}
