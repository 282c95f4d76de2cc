//! Keeps what is too large for the journal's stream in JetStream's object store.

use std::sync::Arc;

use async_nats::jetstream::{message::PublishMessage, object_store::ObjectInfo};
use base64::{Engine, engine::general_purpose::URL_SAFE};
use bytes::Bytes;

use super::{format::BlobId, subject::SubjectReader};
use crate::{
    nats::{BLOB_STORE, Nats, NatsError},
    random::random_id,
};

/// The blobs of one world. Each is written once, under an id that was never used before.
#[derive(Clone)]
pub(super) struct Blobs {
    pub nats: Arc<Nats>,
    pub world_token: String,
}

/// What the object store says of a blob, in the message that follows its chunks.
struct Metadata {
    /// The sequence number of that message.
    sequence: u64,
    chunk_subject: String,
    size: usize,
}

impl Blobs {
    pub async fn put(&self, mut bytes: &[u8]) -> Result<BlobId, NatsError> {
        let id = random_id();
        self.nats.request(self.nats.streams.blobs.put(self.object_name(id).as_str(), &mut bytes)).await?;
        Ok(id)
    }

    /// `None` if the blob is missing or incomplete.
    pub async fn get(&self, id: BlobId) -> Result<Option<Bytes>, NatsError> {
        let Some(metadata) = self.metadata(id).await? else { return Ok(None) };
        let chunks = self.reader(&metadata.chunk_subject).up_to(metadata.sequence).await?;
        let bytes = chunks.iter().map(|chunk| &chunk.payload[..]).collect::<Vec<_>>().concat();
        Ok((bytes.len() == metadata.size).then(|| bytes.into()))
    }

    /// Removes the chunks with a rollup. The client's own `delete` would purge their subject, and a replica of an early
    /// NATS 2.9 that replays such a purge after a restart empties the whole stream.
    pub async fn delete(&self, id: BlobId) -> Result<(), NatsError> {
        let Some(metadata) = self.metadata(id).await? else { return Ok(()) };
        let rollup = PublishMessage::build().header("Nats-Rollup", "sub");
        let rollup_sequence = self.nats.publish(metadata.chunk_subject, rollup).await?.map_err(NatsError::new)?;
        let stream = &self.nats.streams.blob_stream;
        self.nats.delete_message(stream, rollup_sequence).await?;
        self.nats.delete_message(stream, metadata.sequence).await
    }

    async fn metadata(&self, id: BlobId) -> Result<Option<Metadata>, NatsError> {
        let subject = format!("$O.{BLOB_STORE}.M.{}", URL_SAFE.encode(self.object_name(id)));
        let Some(message) = self.reader(&subject).last().await? else { return Ok(None) };
        let ObjectInfo { nuid, size, .. } = serde_json::from_slice(&message.payload).map_err(NatsError::new)?;
        Ok(Some(Metadata { sequence: message.sequence, chunk_subject: format!("$O.{BLOB_STORE}.C.{nuid}"), size }))
    }

    fn object_name(&self, id: BlobId) -> String {
        format!("{}/{id:016x}", self.world_token)
    }

    fn reader<'a>(&'a self, subject: &'a str) -> SubjectReader<'a> {
        SubjectReader { nats: &self.nats, stream: &self.nats.streams.blob_stream, subject }
    }
}
