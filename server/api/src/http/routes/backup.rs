//! The routes that save and restore one world, which the subcommands `backup` and `restore` call.

use std::convert::Infallible;

use axum::{body::Body, http::header::CONTENT_LENGTH, response::Response};
use futures_util::stream;
use spritecast_documents::backup::{BackupReader, MEDIA_TYPE, write_backup};
use spritecast_engine::World;
use spritecast_runtime::{
    RequestMemory, Status, Write,
    memory::{OutgoingBytes, Priority},
};
use xxhash_rust::xxh3::Xxh3;

use super::worlds::StatusQuery;
use crate::http::{
    answer::{Answer, PutAnswer, Written, respond},
    app::App,
    call::Call,
    payload::Payload,
    problem::Problem,
    query::NoQuery,
    upload::Upload,
};

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<BackupText, Problem> {
    let snapshot = call.service().snapshot(&call.request()?).await?;
    let encode = move |memory: &RequestMemory| {
        let snapshot_bytes = memory.bytes();
        let reserve = |bytes| memory.blocking_reserve(Priority::Essential, snapshot_bytes + bytes);
        Ok(BackupText(write_backup(snapshot, &reserve)?))
    };
    call.memory.run_blocking(encode).await
}

pub(super) async fn put(
    call: Call,
    query: StatusQuery,
    SavedWorld(world): SavedWorld,
) -> Result<Written<PutAnswer<Status>>, Problem> {
    call.write(Write::restore_world(world, query.hash), |put| PutAnswer::new(put.created, &put.value)).await
}

/// A backup, in parts.
pub(super) struct BackupText(Vec<Vec<u8>>);

impl Answer for BackupText {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        let length: usize = self.0.iter().map(Vec::len).sum();
        let track = |mut part: Vec<u8>| {
            part.shrink_to_fit();
            Ok::<_, Infallible>(outgoing.track(part.into()))
        };
        let parts: Vec<_> = self.0.into_iter().map(track).collect();
        let mut response = respond(MEDIA_TYPE, Body::from_stream(stream::iter(parts)));
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
        response
    }
}

/// The world of a backup. It is built while the body arrives, so only the memory budget limits its size.
pub(super) struct SavedWorld(Box<World>);

impl Payload for SavedWorld {
    async fn read(app: &App, mut upload: Upload) -> Result<Self, Problem> {
        let (mut reader, mut hasher) = (Box::new(BackupReader::new(app.limits.tuning())), Box::new(Xxh3::new()));
        while let Some(part) = upload.next_part().await? {
            hasher.update(&part);
            let feed = move |memory: &RequestMemory| {
                reader.feed(&part, &|bytes| memory.blocking_reserve(Priority::Growth, bytes))?;
                Ok::<_, Problem>(reader)
            };
            reader = upload.memory().run_blocking(feed).await?;
        }
        upload.hash_when_read().get_or_init(|| hasher.digest());
        Ok(Self(reader.finish()?))
    }
}
