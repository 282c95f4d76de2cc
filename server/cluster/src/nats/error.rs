//! The errors of joining a cluster, and of requests to NATS.

use std::fmt::Display;

use spritecast_engine::spec::Name;
use spritecast_runtime::{ServiceError, store::StoreError};

/// Why a server cannot join a cluster. The text is for the operator, and names the cause and the cure.
#[derive(Debug, thiserror::Error)]
pub(crate) enum JoinError {
    #[error("cannot read the credentials {0}: {1}; give --nats-creds a .creds file, as nsc writes it")]
    Credentials(String, std::io::Error),
    #[error("cannot connect to NATS at {servers}: {cause}; {cure}")]
    Connect { servers: String, cause: String, cure: &'static str },
    #[error("NATS at {0} takes messages of only {1} bytes; set its max_payload to 1MB or more")]
    SmallMessages(String, usize),
    #[error("NATS at {0} has no JetStream for this account; start it with -js, and enable JetStream for the account")]
    NoJetStream(String),
    #[error("JetStream at {0} does not serve the cluster: {1}; see that its servers are up, or lower --nats-replicas")]
    NotReady(String, String),
    #[error("the cluster has a node {0:?} already; give this one another name with --node")]
    NameTaken(Name),
}

/// A request to NATS failed, and may succeed later.
#[derive(Clone, Debug, thiserror::Error)]
#[error("NATS: {0}")]
pub(crate) struct NatsError(pub(super) String);

impl NatsError {
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    pub fn disconnected() -> Self {
        Self::new("there is no connection")
    }
}

impl From<NatsError> for StoreError {
    fn from(error: NatsError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<NatsError> for ServiceError {
    fn from(error: NatsError) -> Self {
        Self::ClusterUnreachable(error.to_string())
    }
}
