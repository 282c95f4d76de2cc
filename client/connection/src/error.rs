//! The error type, and its conversions from HTTP and WebSocket errors. They are functions, since every method would be a
//! part of the client library's interface.

use std::{error::Error as _, io};

use spritecast_protocol::DecodeError;
use tokio_tungstenite::tungstenite::{self, error::ProtocolError, http::StatusCode};

use crate::limits::MAX_QUOTED_CHARS;

/// Why a connection could not be made, or has ended. No error message contains the token.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something in the `Options` cannot be used.
    #[error("{0}")]
    Options(String),
    /// The connection could not be opened, or the server did not respond in time.
    #[error("cannot reach {address}: {cause}; check the address, and that the server runs")]
    Unreachable {
        /// The host and port.
        address: String,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The server's certificate is not trusted, or the server does not speak TLS.
    #[error("no secure connection to {address}: {cause}")]
    Tls {
        /// The host and port.
        address: String,
        /// What is wrong, and how to fix it.
        cause: String,
    },
    /// The server responded with an HTTP error.
    #[error("the server refused with status {status}: {detail}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The server's explanation.
        detail: String,
    },
    /// The server ended the stream.
    #[error("the server closed the stream: {reason}")]
    Closed {
        /// The WebSocket close code.
        code: u16,
        /// The server's explanation.
        reason: String,
    },
    /// The connection broke, or the server stopped sending.
    #[error("the connection was lost: {0}")]
    Lost(io::Error),
    /// The response is not valid HTTP or WebSocket.
    #[error("cannot understand the server: {0}; check the address")]
    Garbled(String),
    /// A message of the stream is invalid.
    #[error("cannot understand the server: {0}")]
    Decode(#[from] DecodeError),
}

impl Error {
    /// Whether a later retry with the same options may succeed.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Closed { .. } | Self::Lost(_) => true,
            Self::Refused { status, .. } => matches!(status, 408 | 429 | 500..),
            Self::Options(_) | Self::Tls { .. } | Self::Garbled(_) | Self::Decode(_) => false,
        }
    }
}

/// The error for an HTTP error response. A spritecast server explains itself in the `detail` of a JSON body.
pub(crate) fn refused(status: u16, body: &[u8]) -> Error {
    let problem = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default();
    let detail = problem["detail"].as_str().map(sanitize).unwrap_or_else(|| {
        let title = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        format!("{}; this is not the answer of a spritecast server, so check the address", title.unwrap_or("unknown"))
    });
    Error::Refused { status, detail }
}

/// The error for a failure of the stream.
pub fn from_websocket(error: tungstenite::Error) -> Error {
    use tungstenite::Error::{AlreadyClosed, ConnectionClosed, Http, Io, Protocol};
    match error {
        Io(cause) => Error::Lost(cause),
        ConnectionClosed
        | AlreadyClosed
        | Protocol(ProtocolError::ResetWithoutClosingHandshake | ProtocolError::HandshakeIncomplete) => hung_up(),
        Http(response) => refused(response.status().as_u16(), response.body().as_deref().unwrap_or_default()),
        other => Error::Garbled(sanitize(&other.to_string())),
    }
}

pub(crate) fn from_http(error: hyper::Error) -> Error {
    match error.source().and_then(|source| source.downcast_ref::<io::Error>()) {
        Some(cause) => Error::Lost(io::Error::new(cause.kind(), cause.to_string())),
        None if error.is_parse() => Error::Garbled(error.to_string()),
        None => hung_up(),
    }
}

/// The error for an option that cannot be used.
pub fn options(cause: impl ToString) -> Error {
    Error::Options(cause.to_string())
}

/// The error for a server that has closed the socket.
pub fn hung_up() -> Error {
    Error::Lost(io::Error::new(io::ErrorKind::UnexpectedEof, "the server hung up"))
}

/// The error for a server that has stopped sending.
pub fn timed_out() -> Error {
    Error::Lost(io::Error::new(io::ErrorKind::TimedOut, "the server has fallen silent"))
}

/// Makes text from a server safe to print: truncates it, and replaces control characters with spaces.
pub fn sanitize(text: &str) -> String {
    text.chars().take(MAX_QUOTED_CHARS).map(|character| if character.is_control() { ' ' } else { character }).collect()
}
