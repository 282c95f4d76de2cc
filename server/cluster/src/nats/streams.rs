//! The three streams that a cluster keeps in JetStream: the lease bucket, the journals, and the object store.

use async_nats::jetstream::{
    Context, ErrorCode,
    context::{CreateStreamError, CreateStreamErrorKind},
    kv,
    object_store::ObjectStore,
    stream::{Config, DiscardPolicy, Stream},
};

use super::error::NatsError;

const LEASE_BUCKET: &str = "spritecast_leases";
const JOURNAL_STREAM: &str = "spritecast_journal";
/// A world's journal is the subject of this prefix and the world's token.
pub(crate) const JOURNAL_PREFIX: &str = "spritecast.journal";
pub(crate) const BLOB_STORE: &str = "spritecast_blobs";
const DEFAULT_REPLICAS: usize = 3;

pub(crate) struct Streams {
    pub leases: kv::Store,
    pub journal: Stream,
    pub blobs: ObjectStore,
    /// The stream under `blobs`.
    pub blob_stream: Stream,
}

pub(super) enum OpenError {
    NoJetStreamForAccount,
    Other(NatsError),
}

impl Streams {
    /// Opens the streams, and first creates those that are missing.
    pub(super) async fn open(jetstream: &Context, replicas: Option<usize>) -> Result<Self, OpenError> {
        let [_, journal, blob_stream] = create_missing(jetstream, replicas).await.map_err(|error| {
            if has_code(&error, ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT) {
                OpenError::NoJetStreamForAccount
            } else {
                OpenError::Other(NatsError::new(error))
            }
        })?;
        let leases = jetstream.get_key_value(LEASE_BUCKET).await.map_err(NatsError::new).map_err(OpenError::Other)?;
        let blobs = jetstream.get_object_store(BLOB_STORE).await.map_err(NatsError::new).map_err(OpenError::Other)?;
        Ok(Self { leases, journal, blobs, blob_stream })
    }
}

pub(super) async fn create_missing(
    jetstream: &Context,
    replicas: Option<usize>,
) -> Result<[Stream; 3], CreateStreamError> {
    let [leases, journal, blobs] = configs();
    Ok([
        get_or_create(jetstream, leases, replicas).await?,
        get_or_create(jetstream, journal, replicas).await?,
        get_or_create(jetstream, blobs, replicas).await?,
    ])
}

/// The bucket and the object store are created as plain streams. The client's own calls would let any replica answer a
/// read, and a replica that lags would report a world as absent.
fn configs() -> [Config; 3] {
    let config = |name, subjects, max_messages_per_subject| Config {
        name,
        subjects,
        max_messages_per_subject,
        allow_rollup: true,
        discard: DiscardPolicy::New,
        ..Config::default()
    };
    [
        config(format!("KV_{LEASE_BUCKET}"), vec![format!("$KV.{LEASE_BUCKET}.>")], 1),
        config(JOURNAL_STREAM.into(), vec![format!("{JOURNAL_PREFIX}.*")], -1),
        config(format!("OBJ_{BLOB_STORE}"), vec![format!("$O.{BLOB_STORE}.C.>"), format!("$O.{BLOB_STORE}.M.>")], -1),
    ]
}

/// Unless `replicas` is given, a lone NATS server gets a stream with one.
async fn get_or_create(
    jetstream: &Context,
    config: Config,
    replicas: Option<usize>,
) -> Result<Stream, CreateStreamError> {
    let replicated = Config { num_replicas: replicas.unwrap_or(DEFAULT_REPLICAS), ..config.clone() };
    match jetstream.get_or_create_stream(replicated).await {
        Err(error) if replicas.is_none() && has_code(&error, ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED) => {
            jetstream.get_or_create_stream(Config { num_replicas: 1, ..config }).await
        }
        result => result,
    }
}

fn has_code(error: &CreateStreamError, code: ErrorCode) -> bool {
    matches!(error.kind(), CreateStreamErrorKind::JetStream(error) if error.error_code() == code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_and_subjects_of_the_streams_are_as_released() {
        assert_eq!(
            configs().map(|config| format!("{} {}", config.name, config.subjects.join(" "))),
            [
                "KV_spritecast_leases $KV.spritecast_leases.>",
                "spritecast_journal spritecast.journal.*",
                "OBJ_spritecast_blobs $O.spritecast_blobs.C.> $O.spritecast_blobs.M.>",
            ]
        );
    }
}
