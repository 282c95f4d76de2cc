//! A node's two connections to NATS, and requests to JetStream that fail as soon as the connection breaks.

mod connect;
mod error;
mod streams;

use std::{
    fmt::Display,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use async_nats::{
    Client,
    connection::State,
    jetstream::{Context, ContextBuilder, context::PublishError, message::PublishMessage, stream::Stream},
};
use spritecast_engine::spec::Name;
use tokio::{select, time::sleep};

pub use self::connect::NatsConfig;
use self::{
    connect::{RETRY_DELAY, STARTUP_GRACE, connect},
    streams::{OpenError, Streams},
};
pub(crate) use self::{
    error::{JoinError, NatsError},
    streams::{BLOB_STORE, JOURNAL_PREFIX},
};
use crate::limits::{NATS_TIMEOUT, REQUIRED_MAX_PAYLOAD, STARTUP_TIMEOUT};

/// How often a request that waits checks whether its connection still stands.
const CONNECTION_CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Nats {
    /// The servers' hosts and ports without passwords, for error messages.
    pub servers: String,
    pub streams: Streams,
    /// For what nodes send each other.
    pub rpc_client: Client,
    /// JetStream has a connection of its own, so that a renewal of the lease never waits behind frames.
    jetstream_client: Client,
    jetstream: Context,
    replicas: Option<usize>,
}

impl Nats {
    /// Connects, and waits until JetStream has the cluster's streams.
    pub async fn connect(config: &NatsConfig, node: &Name) -> Result<Self, JoinError> {
        let servers = config.describe_servers();
        let jetstream_client = connect(config, node, true).await?;
        let rpc_client = connect(config, node, false).await?;
        if jetstream_client.max_payload() < REQUIRED_MAX_PAYLOAD {
            return Err(JoinError::SmallMessages(servers, jetstream_client.max_payload()));
        }
        let jetstream = ContextBuilder::new().timeout(NATS_TIMEOUT).build(jetstream_client.clone());
        let replicas = config.replicas.map(usize::from);
        let start = Instant::now();
        loop {
            match Streams::open(&jetstream, replicas).await {
                Ok(streams) => return Ok(Self { servers, streams, rpc_client, jetstream_client, jetstream, replicas }),
                Err(OpenError::NoJetStreamForAccount) => return Err(JoinError::NoJetStream(servers)),
                Err(_) if start.elapsed() > STARTUP_GRACE && !jetstream_client.server_info().jetstream => {
                    return Err(JoinError::NoJetStream(servers));
                }
                Err(OpenError::Other(NatsError(cause))) if start.elapsed() > STARTUP_TIMEOUT => {
                    return Err(JoinError::NotReady(servers, cause));
                }
                Err(_) => sleep(RETRY_DELAY).await,
            }
        }
    }

    /// Creates the streams again, in case NATS has lost them.
    pub async fn repair_streams(&self) {
        self.request(streams::create_missing(&self.jetstream, self.replicas)).await.ok();
    }

    /// Whether both connections stand.
    pub fn is_connected(&self) -> bool {
        [&self.jetstream_client, &self.rpc_client].iter().all(|client| client.connection_state() == State::Connected)
    }

    pub fn check_connected(&self) -> Result<(), NatsError> {
        if self.is_connected() { Ok(()) } else { Err(NatsError::disconnected()) }
    }

    /// Runs a request to JetStream, and abandons it as soon as the connection breaks.
    ///
    /// Without a connection the request is not begun: the client would buffer it, and send it long after its caller was
    /// told that it failed.
    pub async fn while_connected<T>(&self, request: impl Future<Output = T>) -> Result<T, NatsError> {
        select! {
            biased;
            error = self.disconnection() => Err(error),
            answer = request => Ok(answer),
        }
    }

    /// Like [`Self::while_connected`], for a caller that treats all failures alike.
    pub async fn request<T, E: Display>(&self, request: impl Future<Output = Result<T, E>>) -> Result<T, NatsError> {
        self.while_connected(request).await?.map_err(NatsError::new)
    }

    /// Waits until JetStream's connection is down, or has been replaced by a new one.
    async fn disconnection(&self) -> NatsError {
        let client = &self.jetstream_client;
        let connects = || client.statistics().connects.load(Relaxed);
        let connects_at_start = connects();
        while client.connection_state() == State::Connected && connects() == connects_at_start {
            sleep(CONNECTION_CHECK_INTERVAL).await;
        }
        NatsError::disconnected()
    }

    /// Stores a message, and returns its sequence number in its stream. The outer error is that of the connection, and
    /// the inner one that of JetStream.
    pub async fn publish(
        &self,
        subject: String,
        message: PublishMessage,
    ) -> Result<Result<u64, PublishError>, NatsError> {
        self.while_connected(async { Ok(self.jetstream.send_publish(subject, message).await?.await?.sequence) }).await
    }

    pub async fn delete_message(&self, stream: &Stream, sequence: u64) -> Result<(), NatsError> {
        self.request(stream.delete_message(sequence)).await.map(drop)
    }
}
