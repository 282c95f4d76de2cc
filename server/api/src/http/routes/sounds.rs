//! The routes of sounds.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use serde::Serialize;
use spritecast_engine::{
    Sound, SoundFormat,
    spec::{Name, SoundSpec},
};
use spritecast_runtime::{AssetSource, Version, Write, memory::OutgoingBytes};

use crate::http::{
    answer::{Answer, Json, NoContent, PutAnswer, Tagged, Written, respond},
    call::Call,
    problem::Problem,
    query::NoQuery,
};

/// A sound of a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct SoundInfo {
    /// What cues call it.
    name: Name,
    /// Of its file.
    format: SoundFormat,
    /// How long it lasts.
    seconds: f64,
    /// The length of its file.
    bytes: usize,
}

impl SoundInfo {
    fn new(name: Name, sound: &Sound) -> Self {
        Self { name, format: sound.format(), seconds: sound.seconds(), bytes: sound.file().len() }
    }
}

/// The sounds of a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct SoundList {
    /// In order of name.
    sounds: Vec<SoundInfo>,
}

impl Answer for Sound {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        respond(self.format().media_type(), outgoing.track(Bytes::from_owner(Arc::clone(self.file()))))
    }
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<SoundList>, Problem> {
    let sounds = call.service().sounds(&call.request()?).await?;
    let sounds: Vec<_> = sounds.into_iter().map(|(name, sound)| SoundInfo::new(name, &sound)).collect();
    Json::of_list(&call.memory, sounds.len(), SoundList { sounds }).await
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Tagged<Sound>, Problem> {
    let name = call.name("name")?;
    let sound = call.service().sound(&call.request()?, name).await?;
    Ok(Tagged(Version::of_sound(&sound), sound))
}

pub(super) async fn put(
    call: Call,
    _: NoQuery,
    source: AssetSource<SoundSpec>,
) -> Result<Written<PutAnswer<SoundInfo>>, Problem> {
    let name = call.name_in_world()?;
    let write = Write::put_sound(name.clone(), source);
    call.write(write, |put| PutAnswer::new(put.created, &SoundInfo::new(name, &put.value))).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    let write = Write::delete_sound(call.name_in_world()?);
    call.write(write, |()| NoContent).await
}
