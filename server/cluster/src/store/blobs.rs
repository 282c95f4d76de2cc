//! The object store, which holds what is too large for the journal's stream.

use std::sync::Arc;

use async_nats::jetstream::{message::PublishMessage, object_store::ObjectInfo};
use base64::{Engine, engine::general_purpose::URL_SAFE};
use bytes::Bytes;

use super::subject::Subject;
use crate::{
    nats::{Away, BLOBS, Nats},
    random,
};

/// The blobs of one world. Each is written once, under a name that was never used.
#[derive(Clone)]
pub(super) struct Blobs {
    pub nats: Arc<Nats>,
    pub token: String,
}

/// What the object store says of a blob, in the message that follows its chunks.
struct Label {
    sequence: u64,
    /// The subject of the chunks.
    chunks: String,
    size: usize,
}

impl Blobs {
    fn name(&self, blob: u64) -> String {
        format!("{}/{blob:016x}", self.token)
    }

    fn subject<'a>(&'a self, name: &'a str) -> Subject<'a> {
        Subject { nats: &self.nats, stream: &self.nats.blob_stream, name }
    }

    async fn label(&self, blob: u64) -> Result<Option<Label>, Away> {
        let subject = format!("$O.{BLOBS}.M.{}", URL_SAFE.encode(self.name(blob)));
        let Some(message) = self.subject(&subject).last().await? else { return Ok(None) };
        let ObjectInfo { nuid, size, .. } = serde_json::from_slice(&message.payload).map_err(Away::because)?;
        Ok(Some(Label { sequence: message.sequence, chunks: format!("$O.{BLOBS}.C.{nuid}"), size }))
    }

    pub async fn put(&self, bytes: &[u8]) -> Result<u64, Away> {
        let blob = random();
        self.nats.ask(self.nats.blobs.put(self.name(blob).as_str(), &mut &*bytes)).await?;
        Ok(blob)
    }

    /// None if it is not there whole.
    pub async fn get(&self, blob: u64) -> Result<Option<Bytes>, Away> {
        let Some(label) = self.label(blob).await? else { return Ok(None) };
        let chunks = self.subject(&label.chunks).up_to(label.sequence).await?;
        let bytes: Vec<u8> = chunks.iter().map(|chunk| &chunk.payload[..]).collect::<Vec<&[u8]>>().concat();
        Ok((bytes.len() == label.size).then(|| bytes.into()))
    }

    /// The client's own `delete` purges a subject. A replica of an early NATS 2.9 that replays such a purge after a
    /// restart empties the whole stream, so here a rollup removes the chunks.
    pub async fn delete(&self, blob: u64) -> Result<(), Away> {
        let Nats { blob_stream, jetstream, .. } = &*self.nats;
        let Some(Label { sequence, chunks, .. }) = self.label(blob).await? else { return Ok(()) };
        let rollup = PublishMessage::build().header("Nats-Rollup", "sub");
        let rolled = self.nats.ask(async { jetstream.send_publish(chunks, rollup).await?.await }).await?;
        self.nats.ask(blob_stream.delete_message(rolled.sequence)).await?;
        self.nats.ask(blob_stream.delete_message(sequence)).await.map(drop)
    }
}
