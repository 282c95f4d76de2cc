//! The errors of joining a cluster, and of requests to NATS.

use std::{error::Error, fmt::Display};

use async_nats::jetstream::{self, ErrorCode, context::PublishError};
use spritecast_engine::spec::Name;
use spritecast_runtime::{ServiceError, store::StoreError};

/// Why a server cannot join a cluster. The text is for the operator, and names the cause and the cure.
#[derive(Debug, thiserror::Error)]
pub enum JoinError {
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
    #[error("JetStream at {0} has no room for the cluster: {1}; raise its max_file_store, or lower --nats-max-bytes")]
    NoRoom(String, String),
    #[error("the cluster has a node {0:?} already; give this one another name with --node")]
    NameTaken(Name),
}

/// A request to NATS failed, and may succeed later.
#[derive(Clone, Debug, thiserror::Error)]
#[error("NATS: {0}")]
pub struct NatsError(pub(super) String);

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

/// Why JetStream has not confirmed a message.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The message does not follow the one that it names, and was not stored.
    #[error("NATS: another write came first")]
    Conflict,
    /// The message does not fit, and was not stored.
    #[error("NATS: {0}")]
    Full(String),
    /// The message may have been stored all the same.
    #[error(transparent)]
    Failed(#[from] NatsError),
}

impl From<PublishError> for WriteError {
    fn from(error: PublishError) -> Self {
        let refusal = error.source().and_then(|source| source.downcast_ref::<jetstream::Error>());
        match refusal.map(jetstream::Error::error_code) {
            // A replicated stream of NATS 2.11 gives the second code while the other write is still being replicated.
            Some(ErrorCode::STREAM_WRONG_LAST_SEQUENCE | ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT) => {
                Self::Conflict
            }
            Some(ErrorCode::INSUFFICIENT_RESOURCES | ErrorCode::ACCOUNT_RESOURCES_EXCEEDED) => {
                Self::Full("JetStream is full; delete worlds, or raise its max_file_store".into())
            }
            _ => Self::Failed(NatsError::new(error)),
        }
    }
}

impl From<WriteError> for NatsError {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Conflict => Self::new("another write came first"),
            WriteError::Full(cause) => Self(cause),
            WriteError::Failed(error) => error,
        }
    }
}

impl From<WriteError> for StoreError {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Full(_) => Self::Full(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use async_nats::jetstream::context::PublishErrorKind;

    use super::*;

    /// The error that the client makes of a refusal that it has no kind for.
    fn refusal(code: u32) -> WriteError {
        let error: jetstream::Error = serde_json::from_str(&format!(r#"{{"code":400,"err_code":{code}}}"#)).unwrap();
        PublishError::with_source(PublishErrorKind::Other, error).into()
    }

    #[test]
    fn both_codes_of_a_lost_race_are_a_conflict() {
        assert!(matches!([refusal(10071), refusal(10164)], [WriteError::Conflict, WriteError::Conflict]));
        assert!(matches!([refusal(10023), refusal(10008)], [WriteError::Full(_), WriteError::Failed(_)]));
    }
}
