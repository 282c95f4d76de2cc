//! The reasons for closing a stream, with the WebSocket close code and text of each.

use spritecast_protocol::{
    DecodeError, DrawError, MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE, MAX_VIEWER_MESSAGE_BYTES, SESSION_TAKEN,
};
use spritecast_runtime::{ServiceError, limits::INPUT_RATE};
use tokio_tungstenite::tungstenite::{self, error::ProtocolError, protocol::frame::coding::CloseCode};

/// The longest reason that fits into a WebSocket close frame.
const REASON_BYTES: usize = 123;

/// Why a stream is closed. The message is sent to the viewer.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum CloseReason {
    #[error("goodbye")]
    Left,
    #[error(transparent)]
    Service(#[from] ServiceError),
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    #[error("malformed WebSocket frame: {0}")]
    BadFrame(String),
    #[error("a stream takes no text; send binary messages, and commands over HTTP")]
    TextMessage,
    #[error("a message is past the limit of {MAX_VIEWER_MESSAGE_BYTES} bytes")]
    TooLong,
    #[error("the viewer is past the limit of {INPUT_RATE} messages a second; send fewer")]
    TooFast,
    #[error("input needs the role play, and the stream has view; connect with a token that has it")]
    MayNotPlay,
    #[error("the token was removed or changed; connect with one that the server has now")]
    Revoked,
    #[error("the viewer has returned on another connection; to be a second viewer, start a new session")]
    Replaced,
    #[error(
        "a view must have 1 to {MAX_PICTURE_SIDE} pixels a side, at most {MAX_PICTURE_PIXELS} in all as drawn, and its corner within 1e9"
    )]
    BadView,
    #[error(transparent)]
    Draw(#[from] DrawError),
    #[error("the picture could not be encoded, and the server's log says why")]
    Internal,
}

impl CloseReason {
    fn code(&self) -> CloseCode {
        match self {
            Self::Left => CloseCode::Normal,
            Self::Service(ServiceError::Deleted | ServiceError::ShuttingDown) => CloseCode::Away,
            Self::Service(_) => CloseCode::Again,
            Self::BadFrame(_) => CloseCode::Protocol,
            Self::TextMessage => CloseCode::Unsupported,
            Self::Malformed(_) => CloseCode::Invalid,
            Self::TooLong => CloseCode::Size,
            Self::TooFast | Self::MayNotPlay | Self::Revoked | Self::BadView | Self::Draw(_) => CloseCode::Policy,
            Self::Replaced => CloseCode::from(SESSION_TAKEN),
            Self::Internal => CloseCode::Error,
        }
    }

    /// The payload of a close frame: the code, and as much of the message as fits.
    pub fn payload(&self) -> Vec<u8> {
        let reason = self.to_string();
        [&u16::from(self.code()).to_be_bytes(), &reason.as_bytes()[..reason.floor_char_boundary(REASON_BYTES)]].concat()
    }
}

impl From<tungstenite::Error> for CloseReason {
    fn from(error: tungstenite::Error) -> Self {
        match error {
            tungstenite::Error::Capacity(_) => Self::TooLong,
            tungstenite::Error::Utf8(_) => Self::TextMessage,
            tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => Self::Left,
            tungstenite::Error::Protocol(error) => Self::BadFrame(error.to_string()),
            _ => Self::Left,
        }
    }
}
