//! One end of an RPC stream: ordering, flow control, and the framing of messages.
//!
//! A message is a head, which is one line of JSON, followed by any bytes.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use async_nats::Subject;
use bytes::{Buf, Bytes};
use serde::{Serialize, de::DeserializeOwned};
use spritecast_runtime::{
    lock,
    memory::{Category, MemoryBudget, Priority, Reservation},
};
use tokio::{
    select,
    sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc},
};

use super::packet::{Address, Header, Outgoing, kind};
use crate::limits::{RPC_IDLE_TIMEOUT, RPC_LARGE_BYTES, RPC_PEER_WINDOW_BYTES, RPC_WINDOW};

/// An end that has sent nothing for this long sends an acknowledgement, to show that it is alive.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(1);

/// Room for the head of an ordinary request.
const USUAL_HEAD_BYTES: usize = 512;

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
    /// For each process, a permit for each byte of large messages that may still be sent to it.
    peer_windows: Mutex<HashMap<u64, Arc<Semaphore>>>,
    budget: MemoryBudget,
}

impl StreamTable {
    pub fn new(outgoing: mpsc::UnboundedSender<Outgoing>, budget: MemoryBudget) -> Self {
        Self { by_id: Mutex::default(), outgoing, peer_windows: Mutex::default(), budget }
    }

    /// Drops the windows that no message holds or waits for.
    pub fn forget_idle_peers(&self) {
        lock(&self.peer_windows).retain(|_, window| Arc::strong_count(window) > 1);
    }

    fn peer_window(&self, process: u64) -> Arc<Semaphore> {
        let new_window = || Arc::new(Semaphore::new(RPC_PEER_WINDOW_BYTES));
        Arc::clone(lock(&self.peer_windows).entry(process).or_insert_with(new_window))
    }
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
    /// Covers the inbox.
    reservation: Reservation,
    sent: u32,
    /// How many of the sent messages the peer has read.
    read_by_peer: u32,
    /// The large messages that the peer may not have received: the value of `sent` before each, and its bytes.
    in_transit: VecDeque<(u32, OwnedSemaphorePermit)>,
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

impl State {
    /// Frees the bytes of the messages that the peer has received, which are the first `count`.
    fn confirm(&mut self, count: u32) {
        let (sent, unconfirmed) = (self.sent, self.sent.wrapping_sub(count));
        self.in_transit.retain(|(index, _)| sent.wrapping_sub(*index) <= unconfirmed);
    }
}

impl RpcStream {
    /// Adds an end to the table. Nothing is sent until the first message. Its unread messages count as `inbox`.
    pub(super) fn new(table: &Arc<StreamTable>, own: Address, peer_process: u64, inbox: Category) -> Self {
        let now = Instant::now();
        let state = State {
            inbox: VecDeque::new(),
            reservation: table.budget.reservation(inbox),
            sent: 0,
            read_by_peer: 0,
            in_transit: VecDeque::new(),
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
        let mut json = Vec::with_capacity(USUAL_HEAD_BYTES);
        serde_json::to_writer(&mut json, head).expect("a message is plain JSON");
        self.send_encoded(&json, bytes).await
    }

    async fn send_encoded(&self, head: &[u8], bytes: &[u8]) -> Result<(), RpcError> {
        self.writable().await?;
        let length = head.len() + bytes.len();
        let permit = if length >= RPC_LARGE_BYTES { Some(self.reserve(length).await?) } else { None };
        self.shared.send_message(head, bytes, permit);
        Ok(())
    }

    /// Waits until the window of the peer's node has room for so many bytes.
    async fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, RpcError> {
        let window = self.table.peer_window(self.shared.peer_process);
        let broken = async {
            loop {
                if let Some(error) = lock(&self.shared.state).error {
                    return error;
                }
                self.shared.writable.notified().await;
            }
        };
        select! {
            biased;
            error = broken => Err(error),
            permit = window.acquire_many_owned(bytes.min(RPC_PEER_WINDOW_BYTES) as u32) => permit.or(Err(RpcError::Closed)),
        }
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

    /// Ends a stream without a packet. It is for a message after which both ends know that none follows.
    pub fn finish(&self) {
        self.shared.abort();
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
    /// Takes in a packet from the peer. One that is out of order or beyond the window breaks the stream, as does a
    /// backlog for which there is no memory.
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
        if header.kind == kind::ACK {
            // The first release does not say what it has received. That it is alive has to do.
            return state.confirm(packet.try_get_u32_le().unwrap_or(state.sent));
        }
        state.confirm(header.read);
        state.received = state.received.wrapping_add(1);
        let backlog = state.reservation.bytes();
        if backlog < RPC_LARGE_BYTES {
            state.reservation.force_resize(backlog + packet.len());
        } else if state.reservation.resize(Priority::Essential, backlog + packet.len()).is_err() {
            self.send_packet(state, kind::CLOSE, &[]);
            return self.fail(state, RpcError::Closed);
        }
        if packet.len() >= RPC_LARGE_BYTES {
            self.send_ack(state);
        }
        state.inbox.push_back(packet);
        self.readable.notify_one();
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
            self.send_ack(state);
        }
    }

    /// Breaks the stream without telling the peer.
    pub fn abort(&self) {
        self.fail(&mut lock(&self.state), RpcError::Closed);
    }

    /// Breaks a stream that has sent nothing yet.
    pub fn refuse(&self) {
        self.fail(&mut lock(&self.state), RpcError::NotDelivered);
    }

    fn fail(&self, state: &mut State, error: RpcError) {
        state.error.get_or_insert(error);
        state.in_transit.clear();
        self.readable.notify_one();
        self.writable.notify_one();
        self.closed.notify_one();
    }

    fn send_message(&self, head: &[u8], bytes: &[u8], permit: Option<OwnedSemaphorePermit>) {
        let state = &mut *lock(&self.state);
        state.in_transit.extend(permit.filter(|_| state.error.is_none()).map(|permit| (state.sent, permit)));
        let is_first = state.packets_sent == 0 && state.received == 0;
        self.send_packet(state, if is_first { kind::OPEN } else { kind::DATA }, &[head, b"\n", bytes]);
        state.sent = state.sent.wrapping_add(1);
    }

    fn take_message(&self) -> Result<Option<Bytes>, RpcError> {
        let state = &mut *lock(&self.state);
        let Some(message) = state.inbox.pop_front() else { return state.error.map_or(Ok(None), Err) };
        state.reservation.force_resize(state.reservation.bytes() - message.len());
        state.read = state.read.wrapping_add(1);
        if state.read.wrapping_sub(state.acknowledged) >= RPC_WINDOW / 2 {
            self.send_ack(state);
        }
        Ok(Some(message))
    }

    fn send_ack(&self, state: &mut State) {
        let received = state.received.to_le_bytes();
        self.send_packet(state, kind::ACK, &[&received]);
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
        let table = Arc::new(StreamTable::new(outgoing, MemoryBudget::new(2 << 20)));
        (RpcStream::new(&table, Address { process: 1, stream_id: 9 }, 2, Category::Outgoing), packets)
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
    fn a_finished_stream_sends_its_last_message_and_no_more() {
        let (stream, mut packets) = open();
        assert_eq!(stream.send(&(), &[]).now_or_never(), Some(Ok(())));
        stream.finish();
        drop(stream);
        let kinds: Vec<_> = std::iter::from_fn(|| packets.try_recv().ok()).map(|sent| sent.packet[0]).collect();
        assert_eq!(kinds, [kind::OPEN]);
    }

    #[test]
    fn large_messages_to_one_node_share_a_window_that_opens_when_they_arrive_unread() {
        let ((first, mut packets), (receiver, mut acks)) = (open(), open());
        let [second, elsewhere] = [2, 3].map(|peer| {
            RpcStream::new(&first.table, Address { process: 1, stream_id: peer }, peer, Category::Outgoing)
        });
        let large = vec![0; RPC_PEER_WINDOW_BYTES / 10 - "null".len()];
        let sends = |stream: &RpcStream, bytes: &[u8]| stream.send(&(), bytes).now_or_never() == Some(Ok(()));
        assert!((0..10).all(|_| sends(&first, &large)));
        assert!(!sends(&first, &large) && !sends(&second, &large));
        assert!(sends(&second, b"small") && sends(&elsewhere, &large));

        receiver.shared.handle_packet(packets.try_recv().unwrap().packet);
        first.shared.handle_packet(acks.try_recv().unwrap().packet);
        assert!(sends(&second, &large) && !sends(&second, &large));
        first.shared.abort();
        assert!(sends(&second, &large));
    }

    #[test]
    fn unread_messages_are_counted_and_break_the_stream_when_memory_runs_out() {
        let (stream, _packets) = open();
        let deliver = |sent| {
            stream.shared.handle_packet(Header { kind: kind::DATA, sent, read: 0 }.encode(&[b"null\n", &[0; 499_995]]));
            stream.table.budget.reserved(Category::Outgoing)
        };
        assert_eq!([deliver(0), deliver(1)], [500_000, 1_000_000]);
        stream.receive::<()>().now_or_never().unwrap().unwrap();
        assert_eq!(deliver(2), 1_000_000);
        assert_eq!(stream.closed().now_or_never(), None);
        assert!((3..8).map(deliver).all(|reserved| reserved <= 2 << 20));
        assert_eq!(stream.closed().now_or_never(), Some(()));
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
