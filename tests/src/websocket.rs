//! WebSockets without the client library, for a fake viewer, a fake server, or a proxy between the real ones.

use std::{
    net::{TcpListener, TcpStream},
    thread,
};

use spritecast_client::Codec;
use spritecast_protocol::{MessageKind, ViewerMessage};
use tokio_tungstenite::tungstenite::{Bytes, Message, WebSocket, accept, client};

use crate::{http::Http, wait::TIMEOUT};

/// One end of a WebSocket, which may send anything.
pub struct RawSocket(WebSocket<TcpStream>);

impl RawSocket {
    /// Opens the stream of a world with this query, and reads nothing.
    #[track_caller]
    pub fn open(server: &Http, query: &str) -> Self {
        let socket = TcpStream::connect(server.url().trim_start_matches("http://")).expect("the server listens");
        let url = server.url_of(&format!("stream?{query}")).replacen("http", "ws", 1);
        Self(client(url, configured(socket)).expect("the stream opens").0)
    }

    /// Acts as a server for one viewer, on its own thread, and returns a client for its address.
    pub fn serve(script: impl FnOnce(Self) + Send + 'static) -> Http {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("it has an address"));
        thread::spawn(move || {
            let socket = listener.accept().expect("a viewer comes").0;
            script(Self(accept(configured(socket)).expect("it asks for a WebSocket")));
        });
        Http::new(&url)
    }

    /// Proxies the stream for one viewer, and replaces each message of the server by what `tamper` returns.
    pub fn proxy(server: &Http, codec: Codec, mut tamper: impl FnMut(Bytes) -> Vec<Bytes> + Send + 'static) -> Http {
        let mut upstream = Self::open(server, &format!("codec={}", codec.name()));
        Self::serve(move |mut viewer| {
            let mut frames = 0;
            while let Some(message) = upstream.receive() {
                if let Ok(MessageKind::Frame { .. }) = MessageKind::of(&message) {
                    frames += 1;
                    upstream.send(ViewerMessage::Ack(frames).encode());
                }
                for message in tamper(message) {
                    viewer.send(message);
                }
                if viewer.has_requested_refresh() {
                    upstream.send(ViewerMessage::Refresh.encode());
                }
            }
        })
    }

    fn has_requested_refresh(&mut self) -> bool {
        self.socket().set_nonblocking(true).expect("the socket is open");
        let waiting: Vec<_> = std::iter::from_fn(|| self.receive()).collect();
        self.socket().set_nonblocking(false).expect("the socket is open");
        waiting.contains(&ViewerMessage::Refresh.encode())
    }

    /// Sends a message, and returns whether the connection is still open.
    pub fn send(&mut self, message: impl Into<Message>) -> bool {
        self.0.send(message.into()).is_ok()
    }

    /// The next binary message, unless the stream has ended.
    pub fn receive(&mut self) -> Option<Bytes> {
        loop {
            if let Message::Binary(bytes) = self.0.read().ok()? {
                return Some(bytes);
            }
        }
    }

    /// The messages up to the next heartbeat of this tick, without any heartbeats.
    #[track_caller]
    pub fn until_tick(&mut self, tick: u64) -> Vec<Bytes> {
        let mut messages = Vec::new();
        loop {
            let message = self.receive().expect("the stream goes on");
            match MessageKind::of(&message).expect("the message has a kind") {
                MessageKind::Heartbeat { tick: heartbeat_tick, .. } if heartbeat_tick == tick => return messages,
                MessageKind::Heartbeat { .. } => {}
                _ => messages.push(message),
            }
        }
    }

    /// Reads up to the close frame, and returns its code and reason.
    #[track_caller]
    pub fn wait_for_close(&mut self) -> (u16, String) {
        loop {
            if let Message::Close(Some(frame)) = self.0.read().expect("the stream ends with a reason") {
                return (frame.code.into(), frame.reason.to_string());
            }
        }
    }

    /// The underlying TCP socket.
    pub fn socket(&mut self) -> &mut TcpStream {
        self.0.get_mut()
    }
}

fn configured(socket: TcpStream) -> TcpStream {
    socket.set_read_timeout(Some(TIMEOUT)).and(socket.set_nodelay(true)).expect("the socket is open");
    socket
}
