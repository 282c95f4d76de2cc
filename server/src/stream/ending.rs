//! Why a stream ends, as its viewer is told.

use spritecast_engine::limits::{VIEW_PIXELS, VIEW_SIDE};
use spritecast_protocol::{DecodeError, MAX_VIEWER_MESSAGE_BYTES};
use tokio_tungstenite::tungstenite::{self, error::ProtocolError, protocol::frame::coding::CloseCode};

use spritecast_runtime::{ServiceError, limits::INPUT_RATE};

/// What a WebSocket's close frame has room for.
const REASON_BYTES: usize = 123;

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Ending {
    #[error("goodbye")]
    Left,
    #[error(transparent)]
    Refused(#[from] ServiceError),
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    #[error("malformed WebSocket frame: {0}")]
    BadFrame(String),
    #[error("a stream takes no text; send binary messages, and commands over HTTP")]
    Text,
    #[error("a message is past the limit of {MAX_VIEWER_MESSAGE_BYTES} bytes")]
    TooLong,
    #[error("the viewer is past the limit of {INPUT_RATE} messages a second; send fewer")]
    TooFast,
    #[error("input needs the role play, and the stream has view; connect with a token that has it")]
    MayNotPlay,
    #[error("the token was removed or changed; connect with one that the server has now")]
    Revoked,
    #[error("a view must have 1 to {VIEW_SIDE} pixels a side, at most {VIEW_PIXELS} in all, and its corner within 1e9")]
    BadView,
    #[error("the picture could not be encoded, and the server's log says why")]
    Fault,
}

impl Ending {
    fn code(&self) -> CloseCode {
        match self {
            Self::Left => CloseCode::Normal,
            Self::Refused(ServiceError::Deleted | ServiceError::ShuttingDown) => CloseCode::Away,
            Self::Refused(_) => CloseCode::Again,
            Self::BadFrame(_) => CloseCode::Protocol,
            Self::Text => CloseCode::Unsupported,
            Self::Malformed(_) => CloseCode::Invalid,
            Self::TooLong => CloseCode::Size,
            Self::TooFast | Self::MayNotPlay | Self::Revoked | Self::BadView => CloseCode::Policy,
            Self::Fault => CloseCode::Error,
        }
    }

    /// The payload of a close frame.
    pub fn payload(&self) -> Vec<u8> {
        let reason = self.to_string();
        [&u16::from(self.code()).to_be_bytes(), &reason.as_bytes()[..reason.floor_char_boundary(REASON_BYTES)]].concat()
    }
}

impl From<tungstenite::Error> for Ending {
    fn from(error: tungstenite::Error) -> Self {
        match error {
            tungstenite::Error::Capacity(_) => Self::TooLong,
            tungstenite::Error::Utf8(_) => Self::Text,
            tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => Self::Left,
            tungstenite::Error::Protocol(fault) => Self::BadFrame(fault.to_string()),
            _ => Self::Left,
        }
    }
}
