//! The routes of objects and their contacts.

use serde::{Deserialize, Serialize};
use spritecast_engine::{
    ObjectPage, ObjectQuery, ObjectView,
    spec::{BatchOp, Name, Op, OpKind, Patch, Whole},
};

use crate::{
    area::Area,
    http::{
        answer::{Created, Json, NoContent, PutAnswer, Tagged, Written},
        call::Call,
        payload::{Fields, OneOrMany},
        problem::Problem,
        query::NoQuery,
    },
    limits::PAGE,
};
use spritecast_runtime::{BatchOutcome, Write, limits::DEFAULT_PAGE};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ListQuery {
    /// Only those with this tag.
    tag: Option<Name>,
    /// Only those on this screen.
    screen: Option<Name>,
    /// Only those that overlap `x,y,width,height`.
    rect: Option<Area>,
    /// Only those whose script has failed, or with `false` only the others.
    script_error: Option<bool>,
    /// At most this many. Default 1,000.
    limit: Option<Whole<1, PAGE>>,
    /// The `next` of the page before.
    after: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ClearQuery {
    /// Those with this tag.
    tag: Option<Name>,
    /// All of them.
    #[serde(default)]
    all: bool,
}

/// A page of objects.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ObjectList {
    /// The tick at which they were read.
    tick: u64,
    /// In spawn order.
    objects: Vec<ObjectView>,
    /// The `after` of the next page; `null` on the last.
    next: Option<u64>,
}

/// The object, or for a list the ids.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(super) enum Spawned {
    One(Box<ObjectView>),
    Many {
        /// In the order of the list.
        ids: Vec<Name>,
    },
}

/// What a batch did.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Applied {
    /// The tick after which it took effect.
    tick: u64,
    /// The object of each operation; `null` for `play`.
    ids: Vec<Option<Name>>,
}

/// What was removed.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Cleared {
    /// How many objects left, children included.
    terminated: usize,
}

/// The pairs that touch.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ContactList {
    /// The last tick.
    tick: u64,
    /// In each pair the earlier spawned is first.
    contacts: Vec<[Name; 2]>,
}

pub(super) async fn list(call: Call, query: ListQuery, (): ()) -> Result<Json<ObjectList>, Problem> {
    let ListQuery { tag, screen, rect, script_error, limit, after } = query;
    let limit = limit.map_or(DEFAULT_PAGE, Whole::get) as usize;
    let query = ObjectQuery {
        tag,
        screen,
        rect: rect.map(|area| area.0),
        script_error,
        after,
        limit,
        ..ObjectQuery::default()
    };
    let (tick, ObjectPage { objects, next }) = call.service().objects(&call.request()?, query).await?;
    Json::of_list(&call.memory, objects.len(), ObjectList { tick, objects, next }).await
}

pub(super) async fn spawn(
    call: Call,
    _: NoQuery,
    body: OneOrMany<Patch>,
) -> Result<Written<Created<Spawned>>, Problem> {
    let spawn = |patch| Op { kind: OpKind::Spawn, patch };
    match body {
        OneOrMany::One(patch) => {
            call.write(Write::object(spawn(patch)), |put| Created(Json::new(&Spawned::One(put.value)))).await
        }
        OneOrMany::Many(patches) => {
            let write = Write::batch(patches.into_iter().map(spawn).map(BatchOp::Object).collect());
            call.write(write, |batch| {
                Created(Json::new(&Spawned::Many { ids: batch.ids.into_iter().flatten().collect() }))
            })
            .await
        }
    }
}

pub(super) async fn batch(call: Call, _: NoQuery, ops: Vec<BatchOp>) -> Result<Written<Json<Applied>>, Problem> {
    call.write(Write::batch(ops), |BatchOutcome { tick, ids }| Json::new(&Applied { tick, ids })).await
}

pub(super) async fn clear(call: Call, query: ClearQuery, (): ()) -> Result<Written<Json<Cleared>>, Problem> {
    if query.all == query.tag.is_some() {
        return Err(Problem::invalid("it is not clear which objects are meant; give either ?tag=TAG or ?all=true"));
    }
    call.write(Write::clear(query.tag), |terminated| Json::new(&Cleared { terminated })).await
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Tagged<Json<ObjectView>>, Problem> {
    let id = call.name("id")?;
    let object = call.service().object(&call.request()?, id).await?;
    Ok(Json::of_list(&call.memory, 1, object).await?.tagged())
}

pub(super) async fn put(
    call: Call,
    _: NoQuery,
    Fields(patch): Fields<Patch>,
) -> Result<Written<PutAnswer<ObjectView>>, Problem> {
    let op = op_on_path(&call, OpKind::Put, patch)?;
    call.write(Write::object(op), |put| PutAnswer::new(put.created, &*put.value)).await
}

pub(super) async fn patch(
    call: Call,
    _: NoQuery,
    Fields(patch): Fields<Patch>,
) -> Result<Written<Tagged<Json<ObjectView>>>, Problem> {
    let op = op_on_path(&call, OpKind::Patch, patch)?;
    call.write(Write::object(op), |put| Json::new(&*put.value).tagged()).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    let write = Write::delete_object(call.name("id")?);
    call.write(write, |()| NoContent).await
}

/// An operation on the object that the path names.
fn op_on_path(call: &Call, kind: OpKind, mut patch: Patch) -> Result<Op, Problem> {
    let id = call.name("id")?;
    if let Some(given) = patch.id.replace(id.clone()).filter(|given| *given != id) {
        let detail = format!("id: {given:?} is not the {id:?} of the path, and an id cannot change; leave it out");
        return Err(Problem::invalid(detail));
    }
    Ok(Op { kind, patch })
}

pub(super) async fn contacts(call: Call, _: NoQuery, (): ()) -> Result<Json<ContactList>, Problem> {
    let (tick, contacts) = call.service().contacts(&call.request()?).await?;
    Json::of_list(&call.memory, contacts.len(), ContactList { tick, contacts }).await
}
