//! Opens one connection to NATS, with the login and the reconnection policy of a node.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use spritecast_engine::spec::Name;
use tokio::time::sleep;

use super::error::JoinError;
use crate::limits::NATS_TIMEOUT;

/// How long a node that starts waits for a NATS server that may be starting too.
pub(super) const STARTUP_GRACE: Duration = Duration::from_secs(3);
/// The pause between attempts to reach NATS.
pub(super) const RETRY_DELAY: Duration = Duration::from_millis(100);

/// How to reach NATS.
pub struct NatsConfig {
    pub servers: Vec<ServerAddr>,
    /// A `.creds` file to log in with.
    pub credentials: Option<PathBuf>,
    /// How many copies JetStream keeps, if this node is the one to create the streams.
    pub replicas: Option<u8>,
    /// The most bytes of the streams together. Without it, the limits stay as they are, or follow from JetStream's room.
    pub max_bytes: Option<usize>,
}

impl NatsConfig {
    /// The servers' hosts and ports without passwords, for error messages.
    pub(super) fn describe_servers(&self) -> String {
        let servers: Vec<_> =
            self.servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
        servers.join(",")
    }
}

/// With `logs_state`, the connection logs when it is lost and when it is back.
pub(super) async fn connect(config: &NatsConfig, node: &Name, logs_state: bool) -> Result<Client, JoinError> {
    let start = Instant::now();
    loop {
        let error = match options(config, node, logs_state).await?.connect(config.servers.as_slice()).await {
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
            _ if start.elapsed() < STARTUP_GRACE => {
                sleep(RETRY_DELAY).await;
                continue;
            }
            _ => "start it, or correct --nats",
        };
        return Err(JoinError::Connect { servers: config.describe_servers(), cause: error.to_string(), cure });
    }
}

async fn options(config: &NatsConfig, node: &Name, logs_state: bool) -> Result<ConnectOptions, JoinError> {
    let servers = &config.servers;
    let mut options = ConnectOptions::new()
        .name(format!("spritecast {node}"))
        .require_tls(servers.iter().any(ServerAddr::tls_required))
        .connection_timeout(NATS_TIMEOUT)
        .ping_interval(NATS_TIMEOUT / 2)
        .reconnect_delay_callback(|attempts| RETRY_DELAY * attempts.saturating_sub(1).min(3) as u32)
        .event_callback(move |event| async move {
            match event {
                Event::Disconnected if logs_state => tracing::warn!("the connection to NATS is lost; trying again"),
                Event::Connected if logs_state => tracing::info!("connected to NATS"),
                Event::ServerError(error) => tracing::warn!("NATS complains: {error}"),
                _ => {}
            }
        });
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    options = match servers.iter().find_map(|server| Some((server.username()?, server.password()))) {
        Some((user, Some(password))) => options.user_and_password(decode(user), decode(password)),
        Some((token, None)) => options.token(decode(token)),
        None => options,
    };
    let Some(path) = &config.credentials else { return Ok(options) };
    options.credentials_file(path).await.map_err(|error| JoinError::Credentials(path.display().to_string(), error))
}
