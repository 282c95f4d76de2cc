//! What can go wrong.

use std::io;

use spritecast_protocol::DecodeError;
use tokio_tungstenite::tungstenite::{self, error::ProtocolError, http::StatusCode};

use crate::limits::QUOTED_CHARACTERS;

/// Why a connection could not be made, or has ended. No message holds the token.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something in the [`Options`](crate::Options) cannot be used.
    #[error("{0}")]
    Options(String),
    /// Nothing answered.
    #[error("cannot reach {address}: {cause}; check the address, and that the server runs")]
    Unreachable {
        /// The host and port.
        address: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The server's certificate is not trusted, or it does not speak TLS.
    #[error("no secure connection to {address}: {cause}")]
    Tls {
        /// The host and port.
        address: String,
        /// What is wrong, and the cure.
        cause: String,
    },
    /// The server said no.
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
    /// The connection broke, or fell silent.
    #[error("the connection was lost: {0}")]
    Lost(io::Error),
    /// What answered does not speak HTTP and WebSocket as it should.
    #[error("cannot understand the server: {0}; check the address")]
    Garbled(String),
    /// A message is no part of a valid stream.
    #[error("cannot understand the server: {0}")]
    Decode(#[from] DecodeError),
}

impl Error {
    /// Whether the same attempt may well work later, with nobody changing anything.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Closed { .. } | Self::Lost(_) => true,
            Self::Refused { status, .. } => matches!(status, 408 | 429 | 500..),
            Self::Options(_) | Self::Tls { .. } | Self::Garbled(_) | Self::Decode(_) => false,
        }
    }

    pub(crate) fn refused(status: u16, body: &[u8]) -> Self {
        let problem = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default();
        let detail = problem["detail"].as_str().map(quote).unwrap_or_else(|| {
            let title = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
            format!(
                "{}; this is not the answer of a spritecast server, so check the address",
                title.unwrap_or("unknown")
            )
        });
        Self::Refused { status, detail }
    }

    pub(crate) fn of_socket(error: tungstenite::Error) -> Self {
        use tungstenite::Error::{AlreadyClosed, ConnectionClosed, Http, Io, Protocol};
        match error {
            Io(cause) => Self::Lost(cause),
            ConnectionClosed
            | AlreadyClosed
            | Protocol(ProtocolError::ResetWithoutClosingHandshake | ProtocolError::HandshakeIncomplete) => {
                Self::hung_up()
            }
            Http(answer) => Self::refused(answer.status().as_u16(), answer.body().as_deref().unwrap_or_default()),
            other => Self::Garbled(quote(&other.to_string())),
        }
    }

    pub(crate) fn hung_up() -> Self {
        Self::Lost(io::Error::new(io::ErrorKind::UnexpectedEof, "the server hung up"))
    }

    pub(crate) fn silent() -> Self {
        Self::Lost(io::Error::new(io::ErrorKind::TimedOut, "the server has fallen silent"))
    }
}

/// A server's words, made fit for a terminal.
pub(crate) fn quote(text: &str) -> String {
    text.chars().take(QUOTED_CHARACTERS).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
