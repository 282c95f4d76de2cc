//! A viewer that has a session, and reads nothing but its hello and its control messages.

use spritecast_protocol::{Control, Decoder, Hello, ViewerMessage};

use crate::{http::Http, websocket::RawSocket};

/// One connection of a viewer that has a session.
pub struct SessionSocket {
    /// The viewer's id.
    pub id: String,
    /// What brings that id back.
    pub secret: String,
    /// The connection.
    pub socket: RawSocket,
    decoder: Decoder,
}

impl SessionSocket {
    /// Connects with this value of `session`, which may be followed by more of the query. It has had a frame.
    #[track_caller]
    pub fn open(server: &Http, session: &str) -> Self {
        let (mut socket, mut decoder) =
            (RawSocket::open(server, &format!("codec=vector&session={session}")), Decoder::new());
        let message = socket.receive().expect("a hello");
        let (hello, secret) = Hello::decode_with_secret(&message).expect("the hello is right");
        decoder.feed(&message).expect("the hello is right");
        let mut session = Self { id: hello.viewer, secret: secret.expect("a secret").into(), socket, decoder };
        session.until(|decoder| decoder.frames() > 0);
        session
    }

    /// Sends a message.
    pub fn send(&mut self, message: &ViewerMessage) {
        self.socket.send(message.encode());
    }

    /// Reads until the last control message is this one.
    #[track_caller]
    pub fn expect(&mut self, control: &Control) {
        self.until(|decoder| decoder.control() == control);
    }

    /// Reads and acknowledges until the condition holds.
    #[track_caller]
    pub fn until(&mut self, condition: impl Fn(&Decoder) -> bool) {
        let start = std::time::Instant::now();
        while !condition(&self.decoder) {
            assert!(start.elapsed() < crate::wait::TIMEOUT, "timed out with {:?}", self.decoder.control());
            self.decoder.feed(&self.socket.receive().expect("the stream goes on")).expect("the message is right");
            while let Some(reply) = self.decoder.reply() {
                self.send(&reply);
            }
        }
    }
}
