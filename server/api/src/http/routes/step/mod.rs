//! The route that steps many worlds at once. Each world's step is a write of its own, on that world's owner.

pub(super) mod answer;
pub(super) mod entry;

use std::collections::BTreeSet;

use axum::http::{HeaderMap, StatusCode, header};
use bytes::Bytes;
use futures_util::{StreamExt, future::join_all, stream};
use serde_json::value::RawValue;
use spritecast_cluster::{BODY_PART_BYTES, ForwardOptions, ForwardedRequest, Headers, RequestBody, RequestForwarder};
use spritecast_documents::json::Layout;
use spritecast_engine::{Error, spec::Name};
use spritecast_runtime::{LockStep, Reply, Request, RequestMemory, Role, Write};

use self::{
    answer::{Part, StepAnswer},
    entry::Entry,
};
use crate::{
    http::{
        app::App,
        call::Call,
        idempotency::KEY_HEADER,
        payload::{self, Payload},
        preconditions,
        problem::Problem,
        query::NoQuery,
        upload::Upload,
    },
    limits::STEPPED_WORLDS,
};

pub(super) struct Entries {
    parsed: Vec<Entry>,
    /// Only in a cluster: the text of each, to be sent on to its world's owner.
    texts: Vec<Box<RawValue>>,
}

impl Payload for Entries {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        let (body, layout) = (payload::bytes(app, upload).await?, Layout::List(usize::MAX));
        let copy = app.forwarder.is_some().then(|| body.clone());
        let parsed = payload::parse(body, layout).await.map_err(|problem| problem.with_list_named("steps"))?;
        let texts = match copy {
            Some(copy) => payload::parse(copy, layout).await?,
            None => Vec::new(),
        };
        Ok(Self { parsed, texts })
    }
}

pub(super) async fn run(call: Call, _: NoQuery, Entries { parsed, texts }: Entries) -> Result<StepAnswer, Problem> {
    let (worlds, steps) = check(&call, parsed)?;
    // Each world has a reservation of its own, which lasts until the answer is put together.
    let memories: Vec<_> = worlds.iter().map(|_| call.service().request_memory()).collect();
    let outcomes = match &call.app.forwarder {
        Some(forwarder) => {
            join_all(worlds.iter().zip(&texts).map(|(world, text)| forward(&call, &**forwarder, world, text))).await
        }
        None => {
            join_all(
                worlds.iter().zip(steps).zip(&memories).map(|((world, it), memory)| step(&call, world, it, memory)),
            )
            .await
        }
    };
    StepAnswer::new(worlds.into_iter().zip(outcomes).collect())
}

/// Refuses all that can be refused without a look at the worlds.
fn check(call: &Call, entries: Vec<Entry>) -> Result<(Vec<Name>, Vec<LockStep>), Problem> {
    if entries.len() > STEPPED_WORLDS {
        return Err(Problem::invalid(format!(
            "the list is past the limit of {STEPPED_WORLDS} worlds; send it in parts"
        )));
    }
    let mut seen = BTreeSet::new();
    let check_entry = |(index, entry): (usize, Entry)| {
        let (world, place) = (entry.world.clone(), || format!("steps[{index}]"));
        if call.grant.caller_in(&world).role < Role::Control {
            let detail = "the token is not for this world; add the world to its list in the tokens file";
            return Err(Problem::new(StatusCode::FORBIDDEN, detail).at(&place()));
        } else if !seen.insert(world.clone()) {
            return Err(Error::invalid("this world is in the list twice; keep one").at("world").at(place()).into());
        }
        Ok((world, entry.into_step().map_err(|error| error.at(place()))?))
    };
    entries.into_iter().enumerate().map(check_entry).collect()
}

async fn step(call: &Call, world: &Name, step: LockStep, memory: &RequestMemory) -> Result<Part, Problem> {
    let request = Request { caller: call.grant.caller_in(world), world: world.clone(), memory: memory.clone() };
    memory.attribute_to(&request.caller, Some(world.clone()), false);
    let (name, has_key) = (world.clone(), call.key.is_some());
    let write = Write::lock_step(step, |stepped| Part::encode_alone(name, stepped));
    // The answer to a key is stored as text, so each byte becomes a character.
    let encode = move |body: Vec<u8>| Reply {
        status: StatusCode::OK.as_u16(),
        body: if has_key { body.into_iter().map(char::from).collect::<String>().into_bytes() } else { body },
        ..Reply::default()
    };
    let write = write.encoded(encode).only_if(preconditions::of_write(&call.head, || None));
    let Reply { body, .. } = call.service().write(request, write, call.key.clone()).await?;
    let body =
        if has_key { String::from_utf8_lossy(&body).chars().map(|character| character as u8).collect() } else { body };
    Part::of_body(&body.into())
}

async fn forward(
    call: &Call,
    forwarder: &dyn RequestForwarder,
    world: &Name,
    entry: &RawValue,
) -> Result<Part, Problem> {
    let passed_on = [&KEY_HEADER, &header::IF_MATCH, &header::IF_NONE_MATCH];
    let headers = call.head.headers.iter().filter(|(name, _)| passed_on.contains(name));
    let headers: HeaderMap = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
    let caller = call.grant.caller_in(world);
    let request = ForwardedRequest {
        world: world.clone(),
        method: call.head.method.to_string(),
        path: call.head.uri.path().into(),
        query: Vec::new(),
        headers: Headers::from_map(&headers),
        role: caller.role,
        name: caller.name,
    };
    let body = match Bytes::from(format!("[{entry}]")) {
        short if short.len() <= BODY_PART_BYTES => RequestBody::Whole(short),
        long => RequestBody::Streaming(stream::iter([Ok(long)]).boxed()),
    };
    let options = ForwardOptions { assigns_owner: call.key.is_some(), ..ForwardOptions::default() };
    Part::of_response(forwarder.forward(&request, body, options).await?.1).await
}
