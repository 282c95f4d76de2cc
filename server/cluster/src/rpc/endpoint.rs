//! Connects all RPC streams of one node to NATS: publishes their packets, and routes the incoming ones.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use async_nats::{Client, Message, StatusCode, Subscriber, connection::State};
use bytes::Bytes;
use futures_util::StreamExt;
use spritecast_nats::{NatsError, random_id};
use spritecast_runtime::{
    lock,
    memory::{Category, MemoryBudget},
};
use tokio::{sync::mpsc, time::sleep};

use super::{
    packet::{Address, Outgoing, kind},
    stream::{RpcStream, StreamTable},
};
use crate::limits::RPC_STREAMS;

/// How often the streams are checked for silence.
const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct RpcEndpoint {
    client: Client,
    process: u64,
    /// Starts at a random number, so that these ids do not collide with those of the streams that other nodes open.
    next_stream_id: AtomicU64,
    /// How many streams other nodes have opened.
    accepted_streams: AtomicU64,
    table: Arc<StreamTable>,
    /// The processes that are known not to answer.
    failed: Mutex<Vec<u64>>,
}

impl RpcEndpoint {
    /// Starts the endpoint's tasks. The receiver yields the streams that other nodes open.
    pub async fn start(
        client: Client,
        process: u64,
        budget: MemoryBudget,
    ) -> Result<(Arc<Self>, mpsc::Receiver<RpcStream>), NatsError> {
        let subscriber = client.subscribe(Address::wildcard(process)).await.map_err(NatsError::new)?;
        client.flush().await.map_err(NatsError::new)?;
        let (outgoing, outgoing_receiver) = mpsc::unbounded_channel();
        let (incoming_sender, incoming) = mpsc::channel(RPC_STREAMS);
        let table = Arc::new(StreamTable::new(outgoing, budget));
        let endpoint = Arc::new(Self {
            client,
            process,
            next_stream_id: random_id().into(),
            accepted_streams: 0.into(),
            table,
            failed: Mutex::default(),
        });
        tokio::spawn(Arc::clone(&endpoint).receive_packets(subscriber, incoming_sender));
        tokio::spawn(Arc::clone(&endpoint).publish_packets(outgoing_receiver));
        tokio::spawn(Arc::clone(&endpoint).sweep_streams());
        Ok((endpoint, incoming))
    }

    /// The id under which other nodes reach this one, which is the same in all its terms.
    pub fn process(&self) -> u64 {
        self.process
    }

    /// Opens a stream. The peer learns of it with its first message. One to a failed process is broken from the start.
    pub fn open(&self, peer_process: u64) -> RpcStream {
        let failed = lock(&self.failed);
        let stream = self.add_stream(peer_process, self.next_stream_id.fetch_add(1, Relaxed), Category::Outgoing);
        if failed.contains(&peer_process) {
            stream.shared.refuse();
        }
        stream
    }

    /// Says which processes do not answer, and breaks all streams to those that are new among them.
    pub fn set_failed_processes(&self, processes: Vec<u64>) {
        let mut failed = lock(&self.failed);
        for process in processes.iter().filter(|process| !failed.contains(process)) {
            let streams = lock(&self.table.by_id);
            streams.values().filter(|stream| stream.peer_process == *process).for_each(|stream| stream.abort());
        }
        *failed = processes;
    }

    /// Returns once no other node has opened a stream for `period`.
    pub async fn wait_until_quiet(&self, period: Duration) {
        loop {
            let before = self.accepted_streams.load(Relaxed);
            sleep(period).await;
            if self.accepted_streams.load(Relaxed) == before {
                return;
            }
        }
    }

    fn add_stream(&self, peer_process: u64, stream_id: u64, inbox: Category) -> RpcStream {
        RpcStream::new(&self.table, Address { process: self.process, stream_id }, peer_process, inbox)
    }

    fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    async fn publish_packets(self: Arc<Self>, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
        while let Some(Outgoing { to, from, packet }) = outgoing.recv().await {
            // Without a connection the client would buffer the packet, and deliver a write long after it was refused.
            if self.is_connected() {
                self.client.publish_with_reply(to, from, packet).await.ok();
            }
        }
    }

    async fn receive_packets(self: Arc<Self>, mut subscriber: Subscriber, incoming: mpsc::Sender<RpcStream>) {
        while let Some(message) = subscriber.next().await {
            if let Some(stream) = self.route(message) {
                self.accepted_streams.fetch_add(1, Relaxed);
                incoming.try_send(stream).ok();
            }
        }
    }

    /// Gives a packet to its stream. If the packet opens a new stream, that is returned.
    fn route(&self, message: Message) -> Option<RpcStream> {
        let Address { stream_id, .. } = Address::parse(&message.subject)?;
        let (known, open_streams) = {
            let streams = lock(&self.table.by_id);
            (streams.get(&stream_id).cloned(), streams.len())
        };
        match (known, message.payload.first()) {
            (Some(stream), _) if message.status == Some(StatusCode::NO_RESPONDERS) => stream.handle_no_responders(),
            (Some(stream), _) => stream.handle_packet(message.payload),
            (None, Some(&kind::OPEN)) if open_streams < RPC_STREAMS => {
                // The called end receives uploads, which must not compete with viewers and readers for memory.
                let stream = self.add_stream(Address::parse(&message.reply?)?.process, stream_id, Category::Requests);
                stream.shared.handle_packet(message.payload);
                return Some(stream);
            }
            (None, Some(&kind::CLOSE) | None) => {}
            (None, Some(_)) => {
                let packet = Bytes::from_static(&[kind::CLOSE]);
                self.table.outgoing.send(Outgoing { to: message.reply?, from: message.subject, packet }).ok();
            }
        }
        None
    }

    async fn sweep_streams(self: Arc<Self>) {
        loop {
            sleep(SWEEP_INTERVAL).await;
            self.table.forget_idle_peers();
            let is_connected = self.is_connected();
            for stream in lock(&self.table.by_id).values() {
                if is_connected { stream.keep_alive() } else { stream.abort() }
            }
        }
    }
}
