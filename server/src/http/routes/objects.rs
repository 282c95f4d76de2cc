//! The routes of objects and their contacts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spritecast_engine::{
    Command, ObjectPage, ObjectQuery, ObjectView, Outcome,
    spec::{Name, Op, OpKind, Patch, Whole},
};

use crate::{
    area::Area,
    http::{
        Call, Problem,
        answer::{Created, Json, Stored},
        payload::{Fields, OneOrMany},
        query::NoQuery,
    },
    limits::{COPY_MEMORY, DEFAULT_PAGE, PAGE},
    memory::Need,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListQuery {
    /// Only those with this tag.
    tag: Option<Name>,
    /// Only those on this screen.
    screen: Option<Name>,
    /// Only those that overlap `x,y,width,height`.
    rect: Option<Area>,
    /// At most this many. Default 1,000.
    limit: Option<Whole<1, PAGE>>,
    /// The `next` of the page before.
    after: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClearQuery {
    /// Those with this tag.
    tag: Option<Name>,
    /// All of them.
    #[serde(default)]
    all: bool,
}

/// A page of objects.
#[derive(Serialize, JsonSchema)]
pub(super) struct ObjectList {
    /// The tick at which they were read.
    tick: u64,
    /// In spawn order.
    objects: Vec<ObjectView>,
    /// The `after` of the next page; `null` on the last.
    next: Option<u64>,
}

/// The object, or for a list the ids.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Spawned {
    One(Box<ObjectView>),
    Many {
        /// In the order of the list.
        ids: Vec<Name>,
    },
}

/// What a batch did.
#[derive(Serialize, JsonSchema)]
pub(super) struct Applied {
    /// The tick after which it took effect.
    tick: u64,
    /// The object of each operation.
    ids: Vec<Name>,
}

/// What was removed.
#[derive(Serialize, JsonSchema)]
pub(super) struct Cleared {
    /// How many objects left, children included.
    terminated: usize,
}

/// The pairs that touch.
#[derive(Serialize, JsonSchema)]
pub(super) struct ContactList {
    /// The last tick.
    tick: u64,
    /// In each pair the earlier spawned is first.
    contacts: Vec<[Name; 2]>,
}

pub(super) async fn list(call: Call, query: ListQuery, (): ()) -> Result<Json<ObjectList>, Problem> {
    let ListQuery { tag, screen, rect, limit, after } = query;
    let limit = limit.map_or(DEFAULT_PAGE, Whole::get) as usize;
    let query = ObjectQuery { tag, screen, rect: rect.map(|area| area.0), after, limit };
    let world = call.world()?;
    if limit > DEFAULT_PAGE as usize {
        call.tab.hold(Need::Upkeep, COPY_MEMORY * limit.min(world.read(|world| world.object_count()).await?)).await?;
    }
    let (tick, ObjectPage { objects, next }) =
        world.read(move |world| (world.current_tick(), world.objects(&query))).await?;
    Json::of_list(&call, objects.len(), ObjectList { tick, objects, next }).await
}

pub(super) async fn spawn(call: Call, _: NoQuery, body: OneOrMany<Patch>) -> Result<Created<Spawned>, Problem> {
    let spawn = |patch| Op { kind: OpKind::Spawn, patch };
    let json = match body {
        OneOrMany::One(patch) => {
            let outcome = call.world()?.write(Command::Object(spawn(patch))).await?;
            Json::new(&Spawned::One(object_of(outcome)?.1))
        }
        OneOrMany::Many(patches) => {
            let Applied { ids, .. } = apply_all(&call, patches.into_iter().map(spawn).collect()).await?;
            call.app.off_thread_if_long(ids.len(), || Json::new(&Spawned::Many { ids })).await?
        }
    };
    Ok(Created(json))
}

pub(super) async fn batch(call: Call, _: NoQuery, ops: Vec<Op>) -> Result<Json<Applied>, Problem> {
    let applied = apply_all(&call, ops).await?;
    call.app.off_thread_if_long(applied.ids.len(), move || Json::new(&applied)).await
}

async fn apply_all(call: &Call, ops: Vec<Op>) -> Result<Applied, Problem> {
    match call.world()?.write_then(Command::Objects(ops), |live, outcome| (live.world().current_tick(), outcome)).await
    {
        Ok((tick, Outcome::Ids(ids))) => Ok(Applied { tick, ids }),
        Ok(_) => Err(Problem::internal()),
        Err(refusal) => Err(refusal.into()),
    }
}

pub(super) async fn clear(call: Call, query: ClearQuery, (): ()) -> Result<Json<Cleared>, Problem> {
    if query.all == query.tag.is_some() {
        return Err(Problem::invalid("it is not clear which objects are meant; give either ?tag=TAG or ?all=true"));
    }
    match call.world()?.write(Command::Clear(query.tag)).await? {
        Outcome::Terminated(terminated) => Ok(Json::new(&Cleared { terminated })),
        _ => Err(Problem::internal()),
    }
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Json<ObjectView>, Problem> {
    let id = call.name("id")?;
    Ok(Json::new(&call.world()?.read(move |world| world.object(&id)).await??))
}

pub(super) async fn put(call: Call, _: NoQuery, Fields(patch): Fields<Patch>) -> Result<Stored<ObjectView>, Problem> {
    let (created, object) = object_of(apply(&call, OpKind::Put, patch).await?)?;
    Ok(Stored { created, json: Json::new(&*object) })
}

pub(super) async fn patch(call: Call, _: NoQuery, Fields(patch): Fields<Patch>) -> Result<Json<ObjectView>, Problem> {
    Ok(Json::new(&*object_of(apply(&call, OpKind::Patch, patch).await?)?.1))
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<(), Problem> {
    apply(&call, OpKind::Delete, Patch::default()).await.map(drop)
}

/// Acts on the object in the path.
async fn apply(call: &Call, kind: OpKind, mut patch: Patch) -> Result<Outcome, Problem> {
    let id = call.name("id")?;
    if let Some(given) = patch.id.replace(id.clone()).filter(|given| *given != id) {
        return Err(Problem::invalid(format!(
            "id: {given:?} is not the {id:?} of the path, and an id cannot change; leave it out"
        )));
    }
    Ok(call.world()?.write(Command::Object(Op { kind, patch })).await?)
}

fn object_of(outcome: Outcome) -> Result<(bool, Box<ObjectView>), Problem> {
    match outcome {
        Outcome::Object { object, created } => Ok((created, object)),
        _ => Err(Problem::internal()),
    }
}

pub(super) async fn contacts(call: Call, _: NoQuery, (): ()) -> Result<Json<ContactList>, Problem> {
    let world = call.world()?;
    call.tab.hold(Need::Upkeep, 2 * size_of::<[Name; 2]>() * world.read(|world| world.contact_count()).await?).await?;
    let list = world.read(|world| ContactList { tick: world.current_tick(), contacts: world.contacts() }).await?;
    Json::of_list(&call, list.contacts.len(), list).await
}
