//! A node's two connections to NATS, and requests to JetStream that fail as soon as the connection breaks.

mod connect;
mod error;
mod provision;
mod quota;
mod streams;

use std::{
    fmt::Display,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use async_nats::{
    Client,
    connection::State,
    jetstream::{
        Context, ContextBuilder, ErrorCode,
        message::PublishMessage,
        stream::{DeleteMessageErrorKind, Stream},
    },
};
use bytes::Bytes;
use futures_util::{TryStreamExt, future::BoxFuture};
use spritecast_engine::spec::Name;
use tokio::{select, time::sleep};

pub use self::connect::NatsConfig;
use self::{
    connect::{RETRY_DELAY, STARTUP_GRACE, connect},
    provision::{ProvisionError, Provisioner},
    streams::Streams,
};
pub use self::{
    error::{JoinError, NatsError, WriteError},
    quota::{Purpose, Quota},
    streams::{BLOB_STORE, JOURNAL_PREFIX},
};
use crate::limits::{NATS_TIMEOUT, REQUIRED_MAX_PAYLOAD, STARTUP_TIMEOUT};

/// How often a request that waits checks whether its connection still stands.
const CONNECTION_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// The first version of NATS that is not known to lose a stream when its processes are killed (nats-server#6888).
const CRASH_SAFE_VERSION: [i64; 3] = [2, 10, 23];

pub struct Nats {
    /// The servers' hosts and ports without passwords, for error messages.
    pub servers: String,
    pub streams: Streams,
    /// For what nodes send each other.
    pub rpc_client: Client,
    /// JetStream has a connection of its own, so that a renewal of the lease never waits behind frames.
    jetstream_client: Client,
    jetstream: Context,
    provisioner: Provisioner,
}

impl Nats {
    /// Connects, and waits until JetStream has the cluster's streams.
    pub fn connect<'a>(config: &'a NatsConfig, node: &'a Name) -> BoxFuture<'a, Result<Self, JoinError>> {
        Box::pin(async move {
            let servers = config.describe_servers();
            let jetstream_client = connect(config, node, true).await?;
            let rpc_client = connect(config, node, false).await?;
            if jetstream_client.max_payload() < REQUIRED_MAX_PAYLOAD {
                return Err(JoinError::SmallMessages(servers, jetstream_client.max_payload()));
            }
            let jetstream = ContextBuilder::new().timeout(NATS_TIMEOUT).build(jetstream_client.clone());
            let provisioner = Provisioner { jetstream: jetstream.clone(), replicas: config.replicas.map(usize::from) };
            let start = Instant::now();
            let streams = loop {
                let provisioned = provisioner.run(config.max_bytes.map(|bytes| bytes as u64)).await;
                let error = match (provisioned, Streams::open(&jetstream).await) {
                    (Ok(_), Ok(streams)) => break streams,
                    // Streams that work are no reason to stay out, even if this login may not change them.
                    (Err(_), Ok(streams)) if config.max_bytes.is_none() => break streams,
                    (Err(error), _) => error,
                    (Ok(_), Err(error)) => ProvisionError::Unreachable(error),
                };
                let is_late = start.elapsed() > STARTUP_GRACE;
                if error.has_code(ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT)
                    || (is_late && !jetstream_client.server_info().jetstream)
                {
                    return Err(JoinError::NoJetStream(servers));
                } else if is_late && error.is_lack_of_room() {
                    return Err(JoinError::NoRoom(servers, NatsError::from(error).0));
                } else if start.elapsed() > STARTUP_TIMEOUT {
                    return Err(JoinError::NotReady(servers, NatsError::from(error).0));
                }
                sleep(RETRY_DELAY).await;
            };
            warn_of_old_version(&jetstream_client);
            Ok(Self { servers, streams, rpc_client, jetstream_client, jetstream, provisioner })
        })
    }

    /// Creates the streams that NATS has lost, and limits those that have no limit. Says whether all have one then.
    pub fn provision(&self) -> BoxFuture<'_, Result<bool, NatsError>> {
        Box::pin(async move { Ok(self.while_connected(self.provisioner.run(None)).await??) })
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
    pub(crate) async fn while_connected<T>(&self, request: impl Future<Output = T>) -> Result<T, NatsError> {
        select! {
            biased;
            error = self.disconnection() => Err(error),
            answer = request => Ok(answer),
        }
    }

    /// Like [`Self::while_connected`], for a caller that treats all failures alike.
    pub(crate) async fn request<T, E: Display>(
        &self,
        request: impl Future<Output = Result<T, E>>,
    ) -> Result<T, NatsError> {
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

    /// Stores a message, and returns its sequence number in its stream.
    pub(crate) async fn publish(&self, subject: String, message: PublishMessage) -> Result<u64, WriteError> {
        self.while_connected(async { Ok(self.jetstream.send_publish(subject, message).await?.await?.sequence) }).await?
    }

    /// Stores a message if the stream of `quota` has room for the payload, and returns its sequence number in that stream.
    pub async fn publish_within(
        &self,
        quota: &Quota,
        purpose: Purpose,
        subject: String,
        message: PublishMessage,
        payload: Bytes,
    ) -> Result<u64, WriteError> {
        let published = async {
            let _permit = self.while_connected(quota.admit(payload.len(), purpose)).await??;
            self.publish(subject, message.payload(payload)).await
        };
        published.await.map_err(|error| outage_if_upkeep(error, purpose))
    }

    /// Fails unless the stream of `quota` has room for so many bytes.
    pub async fn check_room(&self, quota: &Quota, bytes: usize, purpose: Purpose) -> Result<(), WriteError> {
        let permit = self.while_connected(quota.admit(bytes, purpose)).await?;
        permit.map(drop).map_err(|error| outage_if_upkeep(error, purpose))
    }

    /// A message that is gone already is no error.
    pub fn delete_message<'a>(&'a self, stream: &'a Stream, sequence: u64) -> BoxFuture<'a, Result<(), NatsError>> {
        Box::pin(async move {
            let Err(error) = self.while_connected(stream.delete_message(sequence)).await? else { return Ok(()) };
            let missing = [ErrorCode::SEQUENCE_NOT_FOUND, ErrorCode::STREAM_MESSAGE_DELETE_FAILED];
            match error.kind() {
                DeleteMessageErrorKind::JetStream(refusal) if missing.contains(&refusal.error_code()) => Ok(()),
                _ => Err(NatsError::new(error)),
            }
        })
    }

    /// The sequence number of the last message that a stream has ever had.
    pub fn last_sequence<'a>(&'a self, stream: &'a Stream) -> BoxFuture<'a, Result<u64, NatsError>> {
        Box::pin(async move { Ok(self.request(stream.get_info()).await?.state.last_sequence) })
    }

    /// The subjects of a stream that have messages, and how many each has.
    pub fn subjects<'a>(&'a self, stream: &'a Stream) -> BoxFuture<'a, Result<Vec<(String, usize)>, NatsError>> {
        Box::pin(async move { self.request(async { stream.info_with_subjects(">").await?.try_collect().await }).await })
    }
}

/// A stream without room even for upkeep is as good as away.
fn outage_if_upkeep(error: WriteError, purpose: Purpose) -> WriteError {
    match error {
        WriteError::Full(_) if purpose == Purpose::Upkeep => WriteError::Failed(error.into()),
        other => other,
    }
}

fn warn_of_old_version(client: &Client) {
    let [major, minor, patch] = CRASH_SAFE_VERSION;
    if !client.is_server_compatible(major, minor, patch) {
        let version = client.server_info().version;
        tracing::warn!(
            "NATS {version} can lose stored worlds when its processes are killed; upgrade it to {major}.{minor}.{patch} or later"
        );
    }
}
