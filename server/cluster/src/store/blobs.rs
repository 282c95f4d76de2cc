//! Keeps what is too large for the journal's stream in JetStream's object store.
//!
//! A blob is a subject of chunks, and then a message of metadata that names that subject. They are written here and not
//! by the client, whose chunks have a random subject that nobody knows if the upload breaks off.

use std::sync::Arc;

use async_nats::jetstream::{message::PublishMessage, object_store::ObjectInfo};
use base64::{Engine, engine::general_purpose::URL_SAFE};
use bytes::Bytes;
use serde_json::json;
use spritecast_engine::spec::Name;
use spritecast_nats::{BLOB_STORE, Nats, NatsError, Purpose, SubjectReader, WriteError};

use super::format::BlobId;
use crate::{limits::BLOB_CHUNK_BYTES, subject_name};

/// The blobs of one world. Each is written once, under an id that was never used before.
#[derive(Clone)]
pub(super) struct Blobs {
    nats: Arc<Nats>,
    world_token: String,
}

/// What the object store says of a blob, in the message that follows its chunks.
pub(super) struct Metadata {
    /// The sequence number of that message.
    sequence: u64,
    pub chunk_subject: String,
    size: usize,
}

/// What a subject of the object store holds.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum BlobSubject {
    Metadata(Name, BlobId),
    Chunks(Name, BlobId),
    /// Chunks of the first release, which only their metadata ties to a world.
    UnnamedChunks,
}

impl BlobSubject {
    pub fn parse(subject: &str) -> Option<Self> {
        let split = |name: &str, separator| {
            let (token, id) = name.rsplit_once(separator)?;
            subject_name::decode(token).zip(BlobId::from_str_radix(id, 16).ok())
        };
        match subject.strip_prefix("$O.")?.strip_prefix(BLOB_STORE)?.split_at_checked(3)? {
            (".M.", name) => {
                let (world, id) = split(&String::from_utf8(URL_SAFE.decode(name).ok()?).ok()?, '/')?;
                Some(Self::Metadata(world, id))
            }
            (".C.", name) => Some(split(name, '-').map_or(Self::UnnamedChunks, |(world, id)| Self::Chunks(world, id))),
            _ => None,
        }
    }
}

impl Blobs {
    pub fn new(nats: &Arc<Nats>, world: &Name) -> Self {
        Self { nats: Arc::clone(nats), world_token: subject_name::encode(world) }
    }

    /// Stores a blob. After a failure, what has been stored of it is deleted.
    pub async fn put(&self, id: BlobId, bytes: &Bytes, purpose: Purpose) -> Result<(), WriteError> {
        self.nats.check_room(&self.nats.streams.blob_quota, bytes.len(), purpose).await?;
        self.upload(id, bytes, purpose).await.inspect_err(|_| self.delete_later(id))
    }

    async fn upload(&self, id: BlobId, bytes: &Bytes, purpose: Purpose) -> Result<(), WriteError> {
        let (nats, quota, chunks) = (&self.nats, &self.nats.streams.blob_quota, bytes.chunks(BLOB_CHUNK_BYTES));
        let (name, nuid) = (self.object_name(id), self.chunks_name(id));
        let info =
            json!({ "name": name, "bucket": BLOB_STORE, "nuid": nuid, "size": bytes.len(), "chunks": chunks.len() });
        for chunk in chunks {
            let message = PublishMessage::build();
            nats.publish_within(quota, purpose, chunk_subject(&nuid), message, bytes.slice_ref(chunk)).await?;
        }
        let (subject, info) = (self.metadata_subject(id), info.to_string().into());
        nats.publish_within(quota, purpose, subject, PublishMessage::build(), info).await.map(drop)
    }

    /// `None` if the blob is missing or incomplete.
    pub async fn get(&self, id: BlobId) -> Result<Option<Bytes>, NatsError> {
        let Some(metadata) = self.metadata(id).await? else { return Ok(None) };
        let chunks = reader(&self.nats, &metadata.chunk_subject).up_to(metadata.sequence).await?;
        let bytes = chunks.iter().map(|chunk| &chunk.payload[..]).collect::<Vec<_>>().concat();
        Ok((bytes.len() == metadata.size).then(|| bytes.into()))
    }

    /// Deletes a blob, whole or not, in the background. After a failure it is left to the collector.
    pub fn delete_later(&self, id: BlobId) {
        let blobs = self.clone();
        tokio::spawn(async move {
            if let Err(error) = blobs.delete(id).await {
                tracing::debug!("a needless blob stays in the object store for now: {error}");
            }
        });
    }

    pub async fn delete(&self, id: BlobId) -> Result<(), NatsError> {
        let Some(metadata) = self.metadata(id).await? else {
            return delete_chunks(&self.nats, &chunk_subject(&self.chunks_name(id))).await;
        };
        delete_chunks(&self.nats, &metadata.chunk_subject).await?;
        self.nats.delete_message(&self.nats.streams.blobs, metadata.sequence).await
    }

    pub async fn metadata(&self, id: BlobId) -> Result<Option<Metadata>, NatsError> {
        let Some(message) = reader(&self.nats, &self.metadata_subject(id)).last().await? else { return Ok(None) };
        let ObjectInfo { nuid, size, .. } = serde_json::from_slice(&message.payload).map_err(NatsError::new)?;
        Ok(Some(Metadata { sequence: message.sequence, chunk_subject: chunk_subject(&nuid), size }))
    }

    fn object_name(&self, id: BlobId) -> String {
        format!("{}/{id:016x}", self.world_token)
    }

    fn chunks_name(&self, id: BlobId) -> String {
        format!("{}-{id:016x}", self.world_token)
    }

    fn metadata_subject(&self, id: BlobId) -> String {
        format!("$O.{BLOB_STORE}.M.{}", URL_SAFE.encode(self.object_name(id)))
    }
}

/// Removes a subject's chunks with a rollup, or one by one if the store is too full for that. It does not purge the
/// subject, because a replica of an early NATS 2.9 that replays such a purge after a restart empties the whole stream.
pub(super) async fn delete_chunks(nats: &Nats, subject: &str) -> Result<(), NatsError> {
    let (streams, rollup) = (&nats.streams, PublishMessage::build().header("Nats-Rollup", "sub"));
    match nats.publish_within(&streams.blob_quota, Purpose::Upkeep, subject.into(), rollup, Bytes::new()).await {
        Ok(sequence) => return nats.delete_message(&streams.blobs, sequence).await,
        Err(error) => tracing::debug!("deleting a blob chunk by chunk: {error}"),
    }
    let mut next = 1;
    while let Some(chunk) = reader(nats, subject).first_in(next..u64::MAX).await? {
        nats.delete_message(&streams.blobs, chunk.sequence).await?;
        next = chunk.sequence + 1;
    }
    Ok(())
}

fn chunk_subject(name: &str) -> String {
    format!("$O.{BLOB_STORE}.C.{name}")
}

fn reader<'a>(nats: &'a Nats, subject: &'a str) -> SubjectReader<'a> {
    SubjectReader { nats, stream: &nats.streams.blobs, subject }
}
