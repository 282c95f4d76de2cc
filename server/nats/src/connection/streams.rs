//! The three streams that a cluster keeps in JetStream: the lease bucket, the journals, and the object store.

use async_nats::jetstream::{
    Context, kv,
    stream::{Config, DiscardPolicy, Stream},
};

use super::{error::NatsError, quota::Quota};

const LEASE_BUCKET: &str = "spritecast_leases";
const JOURNAL_STREAM: &str = "spritecast_journal";
/// A world's journal is the subject of this prefix and the world's token.
pub const JOURNAL_PREFIX: &str = "spritecast.journal";
pub const BLOB_STORE: &str = "spritecast_blobs";

pub struct Streams {
    pub leases: kv::Store,
    pub journal: Stream,
    /// The stream of the object store.
    pub blobs: Stream,
    pub lease_quota: Quota,
    pub journal_quota: Quota,
    pub blob_quota: Quota,
}

impl Streams {
    /// Opens the streams, which have to exist.
    pub(super) async fn open(jetstream: &Context) -> Result<Self, NatsError> {
        let [_, journal, blobs] = configs();
        let leases = jetstream.get_key_value(LEASE_BUCKET).await.map_err(NatsError::new)?;
        let journal = jetstream.get_stream(journal.name).await.map_err(NatsError::new)?;
        let blobs = jetstream.get_stream(blobs.name).await.map_err(NatsError::new)?;
        let [lease_quota, journal_quota, blob_quota] =
            [&leases.stream, &journal, &blobs].map(Stream::clone).map(Quota::new);
        Ok(Self { leases, journal, blobs, lease_quota, journal_quota, blob_quota })
    }

    /// Whether all the streams had a `max_bytes` when they were opened.
    pub fn had_limits(&self) -> bool {
        [&self.leases.stream, &self.journal, &self.blobs].iter().all(|stream| stream.cached_info().config.max_bytes > 0)
    }
}

/// The bucket and the object store are created as plain streams. The client's own calls would let any replica answer a
/// read, and a replica that lags would report a world as absent.
pub(super) fn configs() -> [Config; 3] {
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
