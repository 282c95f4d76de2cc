//! The connections to NATS, and the streams that a cluster keeps there.

use std::{
    fmt::Display,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use async_nats::{
    Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr,
    connection::State,
    jetstream::{
        self, Context, ErrorCode,
        context::{CreateStreamError, CreateStreamErrorKind},
        kv,
        object_store::ObjectStore,
        stream::{Config, DiscardPolicy, Stream},
    },
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use spritecast_engine::spec::Name;
use tokio::time::sleep;

use super::NatsConfig;
use crate::limits::{NATS_ANSWER, NATS_MESSAGE, NATS_START};
use spritecast_runtime::{ServiceError, store::StoreError};

pub(super) const JOURNAL_SUBJECT: &str = "spritecast.journal";
pub(super) const BLOBS: &str = "spritecast_blobs";
const LEASES: &str = "spritecast_leases";
const JOURNAL: &str = "spritecast_journal";
/// How often a request that waits looks whether its connection still stands.
const GLANCE: Duration = Duration::from_millis(100);
/// How long a start waits for a NATS server that may be starting too.
const HEAD_START: Duration = Duration::from_secs(3);

/// Why a node does not join.
#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error("cannot read the credentials {0}: {1}; give --nats-creds a .creds file, as nsc writes it")]
    Credentials(String, std::io::Error),
    #[error("cannot connect to NATS at {place}: {cause}; {cure}")]
    Connect { place: String, cause: String, cure: &'static str },
    #[error("NATS at {0} takes messages of only {1} bytes; set its max_payload to 1MB or more")]
    SmallMessages(String, usize),
    #[error("NATS at {0} has no JetStream for this account; start it with -js, and enable JetStream for the account")]
    NoJetStream(String),
    #[error("JetStream at {0} does not serve the cluster: {1}; see that its servers are up, or lower --nats-replicas")]
    NotReady(String, String),
    #[error("the cluster has a node {0:?} already; give this one another name with --node")]
    NameTaken(Name),
}

/// NATS did not do what it was asked, and may later.
#[derive(Clone, Debug, thiserror::Error)]
#[error("NATS: {0}")]
pub(super) struct Away(pub String);

impl Away {
    pub fn because(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    pub fn cut_off() -> Self {
        Self::because("there is no connection")
    }
}

impl From<Away> for StoreError {
    fn from(away: Away) -> Self {
        Self::Unavailable(away.to_string())
    }
}

impl From<Away> for ServiceError {
    fn from(away: Away) -> Self {
        Self::ClusterUnreachable(away.to_string())
    }
}

pub(super) struct Nats {
    /// The servers as messages name them, which is without passwords.
    pub place: String,
    /// For what nodes send each other. A lease must not wait behind that, so JetStream has a connection of its own.
    pub traffic: Client,
    pub jetstream: Context,
    pub leases: kv::Store,
    pub journal: Stream,
    pub blobs: ObjectStore,
    pub blob_stream: Stream,
    storing: Client,
    replicas: Option<usize>,
}

impl Nats {
    pub async fn connect(config: &NatsConfig, node: &Name) -> Result<Self, JoinError> {
        let servers = config.servers.iter().map(|server| format!("{}:{}", server.host(), server.port()));
        let place = servers.collect::<Vec<_>>().join(",");
        let storing = dial(config, node, &place, true).await?;
        let traffic = dial(config, node, &place, false).await?;
        if storing.max_payload() < NATS_MESSAGE {
            return Err(JoinError::SmallMessages(place, storing.max_payload()));
        }
        let jetstream = jetstream::ContextBuilder::new().timeout(NATS_ANSWER).build(storing.clone());
        let (start, replicas) = (Instant::now(), config.replicas.map(usize::from));
        loop {
            let prepared = prepare(&jetstream, replicas).await;
            if prepared.as_ref().is_err_and(|error| has_code(error, ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT)) {
                return Err(JoinError::NoJetStream(place));
            }
            let opened = async {
                let [_, journal, blob_stream] = prepared.map_err(Away::because)?;
                let leases = jetstream.get_key_value(LEASES).await.map_err(Away::because)?;
                Ok((leases, journal, jetstream.get_object_store(BLOBS).await.map_err(Away::because)?, blob_stream))
            };
            match opened.await {
                Ok((leases, journal, blobs, blob_stream)) => {
                    return Ok(Self {
                        place,
                        traffic,
                        jetstream,
                        leases,
                        journal,
                        blobs,
                        blob_stream,
                        storing,
                        replicas,
                    });
                }
                Err(_) if start.elapsed() > HEAD_START && !storing.server_info().jetstream => {
                    return Err(JoinError::NoJetStream(place));
                }
                Err(Away(cause)) if start.elapsed() > NATS_START => return Err(JoinError::NotReady(place, cause)),
                Err(_) => sleep(GLANCE).await,
            }
        }
    }

    /// Creates the streams again, should NATS have lost them.
    pub async fn repair(&self) {
        self.ask(prepare(&self.jetstream, self.replicas)).await.ok();
    }

    pub fn is_connected(&self) -> bool {
        [&self.storing, &self.traffic].iter().all(|client| client.connection_state() == State::Connected)
    }

    /// Makes a request of JetStream, and gives it up as soon as the connection breaks.
    ///
    /// None is begun without a connection: the client would send it much later, when its sender has been refused.
    pub async fn attempt<T>(&self, request: impl Future<Output = T>) -> Result<T, Away> {
        let connections = || self.storing.statistics().connects.load(Relaxed);
        let first = connections();
        let broken = async {
            while self.storing.connection_state() == State::Connected && connections() == first {
                sleep(GLANCE).await;
            }
        };
        tokio::select! {
            biased;
            () = broken => Err(Away::cut_off()),
            answer = request => Ok(answer),
        }
    }

    /// The same, where one failure is as good as another.
    pub async fn ask<T, E: Display>(&self, request: impl Future<Output = Result<T, E>>) -> Result<T, Away> {
        self.attempt(request).await?.map_err(Away::because)
    }
}

/// A world's name as a part of a subject or a key.
pub(super) fn token_of(world: &Name) -> String {
    URL_SAFE_NO_PAD.encode(world.as_bytes())
}

pub(super) fn world_of(token: &str) -> Option<Name> {
    String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?.parse().ok()
}

async fn dial(config: &NatsConfig, node: &Name, place: &str, logs: bool) -> Result<Client, JoinError> {
    let start = Instant::now();
    loop {
        let error = match options(config, node, logs).await?.connect(config.servers.as_slice()).await {
            Ok(client) => return Ok(client),
            Err(error) => error,
        };
        let cure = match error.kind() {
            ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                "check --nats-creds, or the user and password in the URL"
            }
            _ if error.kind() == ConnectErrorKind::Tls || error.to_string().contains("certificate") => {
                "if its certificate is from an authority of your own, name that in SSL_CERT_FILE"
            }
            _ if start.elapsed() < HEAD_START => {
                sleep(GLANCE).await;
                continue;
            }
            _ => "start it, or correct --nats",
        };
        return Err(JoinError::Connect { place: place.into(), cause: error.to_string(), cure });
    }
}

async fn options(config: &NatsConfig, node: &Name, logs: bool) -> Result<ConnectOptions, JoinError> {
    let servers = &config.servers;
    let mut options = ConnectOptions::new()
        .name(format!("spritecast {node}"))
        .require_tls(servers.iter().any(ServerAddr::tls_required))
        .connection_timeout(NATS_ANSWER)
        .ping_interval(NATS_ANSWER / 2)
        .reconnect_delay_callback(|attempts| GLANCE * attempts.saturating_sub(1).min(3) as u32)
        .event_callback(move |event| async move {
            match event {
                Event::Disconnected if logs => tracing::warn!("the connection to NATS is lost; trying again"),
                Event::Connected if logs => tracing::info!("connected to NATS"),
                Event::ServerError(error) => tracing::warn!("NATS complains: {error}"),
                _ => {}
            }
        });
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    options = match servers.iter().find_map(|server| Some((server.username()?, server.password()))) {
        Some((user, Some(password))) => options.user_and_password(decoded(user), decoded(password)),
        Some((token, None)) => options.token(decoded(token)),
        None => options,
    };
    let Some(path) = &config.credentials else { return Ok(options) };
    options.credentials_file(path).await.map_err(|error| JoinError::Credentials(path.display().to_string(), error))
}

fn has_code(error: &CreateStreamError, code: ErrorCode) -> bool {
    matches!(error.kind(), CreateStreamErrorKind::JetStream(error) if error.error_code() == code)
}

/// The bucket and the object store are made as plain streams. The client would let any replica answer a read, and one
/// that lags would call a world absent.
async fn prepare(jetstream: &Context, replicas: Option<usize>) -> Result<[Stream; 3], CreateStreamError> {
    let open = async |name: String, subjects: Vec<String>, max_messages_per_subject| {
        let config = |num_replicas| Config {
            name: name.clone(),
            subjects: subjects.clone(),
            max_messages_per_subject,
            num_replicas,
            allow_rollup: true,
            discard: DiscardPolicy::New,
            ..Config::default()
        };
        let is_alone = |error: &CreateStreamError| has_code(error, ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED);
        match jetstream.get_or_create_stream(config(replicas.unwrap_or(3))).await {
            Err(error) if replicas.is_none() && is_alone(&error) => jetstream.get_or_create_stream(config(1)).await,
            opened => opened,
        }
    };
    Ok([
        open(format!("KV_{LEASES}"), vec![format!("$KV.{LEASES}.>")], 1).await?,
        open(JOURNAL.into(), vec![format!("{JOURNAL_SUBJECT}.*")], -1).await?,
        open(format!("OBJ_{BLOBS}"), vec![format!("$O.{BLOBS}.C.>"), format!("$O.{BLOBS}.M.>")], -1).await?,
    ])
}
