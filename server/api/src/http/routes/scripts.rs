//! The routes of scripts.

use axum::response::Response;
use serde::Serialize;
use spritecast_documents::{json::Layout, scene};
use spritecast_engine::{
    Script,
    spec::{Name, ScriptSpec},
};
use spritecast_runtime::{
    RequestMemory, Version, Write,
    memory::{OutgoingBytes, Priority},
};

use crate::http::{
    answer::{Answer, Json, NoContent, PutAnswer, Tagged, Written, respond},
    app::App,
    call::Call,
    payload::{self, Payload},
    problem::Problem,
    query::NoQuery,
    upload::Upload,
};

/// A body takes so many times its bytes once it is text too, which may have to be converted from UTF-16.
const TEXT_FACTOR: usize = 3;

/// A script of a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ScriptInfo {
    /// What objects call it.
    name: Name,
    /// The length of its source.
    bytes: usize,
}

/// The scripts of a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ScriptList {
    /// In order of name.
    scripts: Vec<ScriptInfo>,
}

impl ScriptInfo {
    fn new(name: Name, script: &Script) -> Self {
        Self { name, bytes: script.source().len() }
    }
}

/// Luau source as it is, or inside JSON. No Luau starts with a brace.
impl Payload for Script {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        let body = payload::bytes(app, upload).await?.into_unicode().await?;
        let memory = body.memory.clone();
        memory.reserve(Priority::Growth, TEXT_FACTOR * body.bytes.len()).await?;
        let decode = |_: &_| Ok::<_, Problem>((scene::script_text(&body.bytes)?, body));
        let (source, body) = memory.run_blocking(decode).await?;
        let spec = match source.trim_start().starts_with('{') {
            true => payload::parse(body, Layout::One).await?,
            false => ScriptSpec { file: None, source: Some(source) },
        };
        let compile = move |memory: &RequestMemory| {
            let source = spec.into_source()?;
            Ok(memory.blocking_reserve_for(Priority::Growth, |reserve| spritecast_script::compile(&source, reserve))?)
        };
        memory.run_blocking(compile).await
    }
}

impl Answer for Script {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        respond("text/plain; charset=utf-8", outgoing.track(self.source().to_owned().into()))
    }
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<ScriptList>, Problem> {
    let scripts = call.service().scripts(&call.request()?).await?;
    Ok(Json::new(&ScriptList {
        scripts: scripts.into_iter().map(|(name, script)| ScriptInfo::new(name, &script)).collect(),
    }))
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Tagged<Script>, Problem> {
    let name = call.name("name")?;
    let script = call.service().script(&call.request()?, name).await?;
    Ok(Tagged(Version::of_script(&script), script))
}

pub(super) async fn put(call: Call, _: NoQuery, script: Script) -> Result<Written<PutAnswer<ScriptInfo>>, Problem> {
    let info = ScriptInfo::new(call.name_in_world()?, &script);
    call.write(Write::put_script(info.name.clone(), script), move |put| PutAnswer::new(put.created, &info)).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    let write = Write::delete_script(call.name_in_world()?);
    call.write(write, |()| NoContent).await
}
