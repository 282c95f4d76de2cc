//! One end of an RPC stream: ordering, flow control, and the framing of messages.
//!
//! A message is a head, which is one line of JSON, followed by any bytes.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use async_nats::Subject;
use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use spritecast_runtime::lock;
use tokio::sync::{Notify, mpsc};

use super::packet::{Address, Header, Outgoing, kind};
use crate::limits::{RPC_IDLE_TIMEOUT, RPC_WINDOW};

/// An end that has sent nothing for this long sends an acknowledgement, to show that it is alive.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(1);

/// Why a stream is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RpcError {
    /// The peer has certainly received nothing.
    NotDelivered,
    /// The stream was closed, timed out or lost a packet. The peer may have received any of its messages.
    Closed,
}

/// The open streams of one node, and the queue of their packets.
pub(super) struct StreamTable {
    pub by_id: Mutex<HashMap<u64, Arc<Shared>>>,
    /// The windows of the streams bound this queue.
    pub outgoing: mpsc::UnboundedSender<Outgoing>,
}

/// One end of a stream. One task may send while another receives. Dropping it closes the stream.
pub(crate) struct RpcStream {
    id: u64,
    table: Arc<StreamTable>,
    pub(super) shared: Arc<Shared>,
}

/// The part of a stream that its user shares with the endpoint's tasks.
pub(super) struct Shared {
    pub peer_process: u64,
    peer_subject: Subject,
    own_subject: Subject,
    outgoing: mpsc::UnboundedSender<Outgoing>,
    state: Mutex<State>,
    readable: Notify,
    writable: Notify,
    closed: Notify,
}

/// The counts of messages wrap.
struct State {
    inbox: VecDeque<Bytes>,
    sent: u32,
    /// How many of the sent messages the peer has read.
    read_by_peer: u32,
    received: u32,
    /// How many of the received messages have been taken from the inbox.
    read: u32,
    /// The value of `read` in the last packet that was sent.
    acknowledged: u32,
    packets_sent: u64,
    last_received_at: Instant,
    last_sent_at: Instant,
    error: Option<RpcError>,
}

impl RpcStream {
    /// Adds an end to the table. Nothing is sent until the first message.
    pub(super) fn new(table: &Arc<StreamTable>, own: Address, peer_process: u64) -> Self {
        let now = Instant::now();
        let state = State {
            inbox: VecDeque::new(),
            sent: 0,
            read_by_peer: 0,
            received: 0,
            read: 0,
            acknowledged: 0,
            packets_sent: 0,
            last_received_at: now,
            last_sent_at: now,
            error: None,
        };
        let shared = Arc::new(Shared {
            peer_process,
            peer_subject: Address { process: peer_process, ..own }.subject(),
            own_subject: own.subject(),
            outgoing: table.outgoing.clone(),
            state: Mutex::new(state),
            readable: Notify::new(),
            writable: Notify::new(),
            closed: Notify::new(),
        });
        lock(&table.by_id).insert(own.stream_id, Arc::clone(&shared));
        Self { id: own.stream_id, table: Arc::clone(table), shared }
    }

    /// Waits until the window has room for a message.
    pub async fn writable(&self) -> Result<(), RpcError> {
        loop {
            match &*lock(&self.shared.state) {
                State { error: Some(error), .. } => return Err(*error),
                state if state.sent.wrapping_sub(state.read_by_peer) < RPC_WINDOW => return Ok(()),
                _ => {}
            }
            self.shared.writable.notified().await;
        }
    }

    pub async fn send(&self, head: &(impl Serialize + Sync), bytes: &[u8]) -> Result<(), RpcError> {
        self.writable().await?;
        self.shared.send_message(&serde_json::to_vec(head).expect("a message is plain JSON"), bytes);
        Ok(())
    }

    /// Waits for the next message. Those that arrived before the stream broke are still returned. The future is safe to
    /// cancel.
    pub async fn receive<T: DeserializeOwned>(&self) -> Result<(T, Bytes), RpcError> {
        let (head, bytes) = self.receive_unparsed().await?;
        Ok((serde_json::from_slice(&head).map_err(|_| RpcError::Closed)?, bytes))
    }

    async fn receive_unparsed(&self) -> Result<(Bytes, Bytes), RpcError> {
        loop {
            if let Some(message) = self.shared.take_message()? {
                let head_length = message.iter().position(|&byte| byte == b'\n').ok_or(RpcError::Closed)?;
                return Ok((message.slice(..head_length), message.slice(head_length + 1..)));
            }
            self.shared.readable.notified().await;
        }
    }

    /// Waits until the stream breaks.
    pub async fn closed(&self) {
        while lock(&self.shared.state).error.is_none() {
            self.shared.closed.notified().await;
        }
    }
}

impl Drop for RpcStream {
    fn drop(&mut self) {
        lock(&self.table.by_id).remove(&self.id);
        self.shared.send_packet(&mut lock(&self.shared.state), kind::CLOSE, &[]);
    }
}

impl Shared {
    /// Takes in a packet from the peer. One that is out of order or beyond the window breaks the stream.
    pub fn handle_packet(&self, mut packet: Bytes) {
        let state = &mut *lock(&self.state);
        let Some(header @ Header { kind: kind::OPEN | kind::DATA | kind::ACK, .. }) = Header::decode(&mut packet)
        else {
            return self.fail(state, RpcError::Closed);
        };
        if header.sent != state.received || state.error.is_some() || state.inbox.len() > RPC_WINDOW as usize {
            return self.fail(state, RpcError::Closed);
        }
        state.last_received_at = Instant::now();
        if state.read_by_peer != header.read {
            state.read_by_peer = header.read;
            self.writable.notify_one();
        }
        if header.kind != kind::ACK {
            state.received = state.received.wrapping_add(1);
            state.inbox.push_back(packet);
            self.readable.notify_one();
        }
    }

    /// Breaks the stream, because NATS has found no subscriber for one of its packets.
    pub fn handle_no_responders(&self) {
        let state = &mut *lock(&self.state);
        let was_first_packet = state.packets_sent == 1 && state.received == 0;
        self.fail(state, if was_first_packet { RpcError::NotDelivered } else { RpcError::Closed });
    }

    /// Breaks the stream if the peer has been silent for too long, and otherwise keeps this end from seeming so.
    pub fn keep_alive(&self) {
        let state = &mut *lock(&self.state);
        if state.last_received_at.elapsed() > RPC_IDLE_TIMEOUT {
            self.fail(state, RpcError::Closed);
        } else if state.last_sent_at.elapsed() > KEEP_ALIVE_INTERVAL {
            self.send_packet(state, kind::ACK, &[]);
        }
    }

    /// Breaks the stream without telling the peer.
    pub fn abort(&self) {
        self.fail(&mut lock(&self.state), RpcError::Closed);
    }

    fn fail(&self, state: &mut State, error: RpcError) {
        state.error.get_or_insert(error);
        self.readable.notify_one();
        self.writable.notify_one();
        self.closed.notify_one();
    }

    fn send_message(&self, head: &[u8], bytes: &[u8]) {
        let state = &mut *lock(&self.state);
        let is_first = state.packets_sent == 0 && state.received == 0;
        self.send_packet(state, if is_first { kind::OPEN } else { kind::DATA }, &[head, b"\n", bytes]);
        state.sent = state.sent.wrapping_add(1);
    }

    fn take_message(&self) -> Result<Option<Bytes>, RpcError> {
        let state = &mut *lock(&self.state);
        let Some(message) = state.inbox.pop_front() else { return state.error.map_or(Ok(None), Err) };
        state.read = state.read.wrapping_add(1);
        if state.read.wrapping_sub(state.acknowledged) >= RPC_WINDOW / 2 {
            self.send_packet(state, kind::ACK, &[]);
        }
        Ok(Some(message))
    }

    /// The caller's lock on the state keeps the packets in the order of their counts.
    fn send_packet(&self, state: &mut State, kind: u8, parts: &[&[u8]]) {
        if state.error.is_some() {
            return;
        }
        let packet = Header { kind, sent: state.sent, read: state.read }.encode(parts);
        state.acknowledged = state.read;
        state.packets_sent += 1;
        state.last_sent_at = Instant::now();
        self.outgoing.send(Outgoing { to: self.peer_subject.clone(), from: self.own_subject.clone(), packet }).ok();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// An end of stream 9, and the packets that it sends.
    fn open() -> (RpcStream, mpsc::UnboundedReceiver<Outgoing>) {
        let (outgoing, packets) = mpsc::unbounded_channel();
        let table = Arc::new(StreamTable { by_id: Mutex::default(), outgoing });
        (RpcStream::new(&table, Address { process: 1, stream_id: 9 }, 2), packets)
    }

    #[test]
    fn packets_are_as_released() {
        let (stream, mut packets) = open();
        assert_eq!(stream.send(&"a", b"xy").now_or_never(), Some(Ok(())));
        stream.shared.handle_packet(Bytes::from_static(b"\x02\0\0\0\0\x01\0\0\0true\nz"));
        assert_eq!(stream.receive().now_or_never(), Some(Ok((true, Bytes::from_static(b"z")))));
        assert_eq!(stream.send(&(), &[]).now_or_never(), Some(Ok(())));
        drop(stream);
        for expected in
            [&b"\x01\0\0\0\0\0\0\0\0\"a\"\nxy"[..], b"\x02\x01\0\0\0\x01\0\0\0null\n", b"\x04\x02\0\0\0\x01\0\0\0"]
        {
            let Outgoing { to, from, packet } = packets.try_recv().unwrap();
            assert_eq!((to.as_str(), from.as_str()), ("spritecast.node.2.9", "spritecast.node.1.9"));
            assert_eq!(packet, expected);
        }
    }

    #[test]
    fn a_sender_waits_for_its_window_and_a_lost_packet_breaks_the_stream() {
        let (stream, _packets) = open();
        for _ in 0..RPC_WINDOW {
            assert_eq!(stream.send(&(), &[]).now_or_never(), Some(Ok(())));
        }
        assert_eq!(stream.writable().now_or_never(), None);
        stream.shared.handle_packet(Bytes::from_static(b"\x03\0\0\0\0\x08\0\0\0"));
        assert_eq!(stream.writable().now_or_never(), Some(Ok(())));
        stream.shared.handle_packet(Header { kind: kind::DATA, sent: 1, read: 8 }.encode(&[b"null\n"]));
        assert_eq!(stream.receive::<()>().now_or_never(), Some(Err(RpcError::Closed)));
    }
}
