//! Compares what two servers stream to their viewers: every byte where the pictures must be equal, and else the hello.

use spritecast_protocol::{Hello, MessageKind, ViewerMessage};
use spritecast_tests::{Http, RawSocket, wait_until};

use crate::pair::{Pair, Target, expect_same};

/// A viewer that acknowledges each frame without decoding it.
struct RawViewer {
    socket: RawSocket,
    frames: u32,
}

impl RawViewer {
    /// The messages up to the next heartbeat of this tick, and that heartbeat, which holds the picture's checksum.
    fn read_to(&mut self, tick: u64) -> Vec<Vec<u8>> {
        let mut messages = Vec::new();
        loop {
            let message = self.socket.receive().expect("the stream goes on");
            let kind = MessageKind::of(&message).expect("the message has a kind");
            // How many heartbeats an earlier tick gets depends on the time.
            if matches!(kind, MessageKind::Heartbeat { tick: other, .. } if other != tick) {
                continue;
            }
            messages.push(match Hello::decode(&message) {
                // A viewer's id is random.
                Ok(hello) => Hello { viewer: String::new(), ..hello }.encode().to_vec(),
                Err(_) => message.to_vec(),
            });
            match kind {
                MessageKind::Heartbeat { .. } => return messages,
                MessageKind::Frame { .. } => {
                    self.frames += 1;
                    self.socket.send(ViewerMessage::Ack(self.frames).encode());
                }
                MessageKind::Hello | MessageKind::Other => {}
            }
        }
    }
}

/// One viewer on each server of a pair.
pub struct ViewerPair<'a> {
    pair: &'a Pair,
    query: String,
    /// Whether the pictures so far had to be equal.
    is_exact: bool,
    viewers: [RawViewer; 2],
}

impl<'a> ViewerPair<'a> {
    /// Opens both streams with this query, and compares their first messages.
    pub fn join(pair: &'a Pair, query: &str) -> Self {
        let open = |http| RawViewer { socket: RawSocket::open(http, query), frames: 0 };
        let viewers = until_event(pair, "joined", || pair.0.each_ref().map(open));
        let mut joined = Self { pair, query: query.into(), is_exact: true, viewers };
        joined.compare_to(pair.0[0].tick());
        joined
    }

    fn compare_to(&mut self, tick: u64) {
        let mut messages = self.viewers.each_mut().map(|viewer| viewer.read_to(tick));
        self.is_exact &= self.pair.has_only_plain_sprites();
        for messages in &mut messages {
            messages.retain(|message| self.is_exact || MessageKind::of(message) == Ok(MessageKind::Hello));
        }
        expect_same(&format!("the stream ?{} at tick {tick}", self.query), messages);
    }

    /// Sends input, and waits until both worlds have made an event of this type.
    pub fn send(&mut self, message: &ViewerMessage, event: &str) {
        until_event(self.pair, event, || self.viewers.each_mut().map(|viewer| viewer.socket.send(message.encode())));
    }

    pub fn leave(self) {
        until_event(self.pair, "left", || drop(self.viewers));
    }
}

fn until_event<T>(pair: &Pair, event: &str, act: impl FnOnce() -> T) -> T {
    let path = |http: &Http| format!("events?type={event}&after={}", http.status()["seq"]);
    let paths = pair.0.each_ref().map(path);
    let result = act();
    for (http, path) in pair.0.iter().zip(paths) {
        wait_until(&format!("a {event} event"), || http.read(&path)["events"][0].is_object());
    }
    result
}

/// Steps the worlds one tick at a time, and compares the streams of these queries.
///
/// Nothing is written meanwhile, since whether a write gets a frame of its own depends on the time.
pub fn compare(pair: &Pair, queries: &[&str], ticks: u64) {
    let mut viewers: Vec<_> = queries.iter().map(|query| ViewerPair::join(pair, query)).collect();
    for _ in 0..ticks {
        let tick = pair.step(1);
        for viewer in &mut viewers {
            viewer.compare_to(tick);
        }
    }
    for viewer in viewers {
        viewer.leave();
    }
}
