//! The routes of whole worlds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use spritecast_engine::{
    Command,
    spec::{Scene, SettingsPatch, Whole},
};

use crate::{
    http::{
        Call, Problem,
        answer::{Json, Stored},
        payload::{Fields, OrDefault},
        query::NoQuery,
        tab::Tab,
    },
    limits::{COPY_MEMORY, STEP_TICKS},
    memory::Need,
    runtime::{Report, Status, WorldHandle},
    scene,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StatusQuery {
    /// Adds the world's `hash` to the answer.
    #[serde(default)]
    hash: bool,
}

/// Every world.
#[derive(Serialize, JsonSchema)]
pub(super) struct WorldList {
    /// In order of name.
    #[schemars(with = "Vec<Status>")]
    worlds: Vec<Box<RawValue>>,
}

/// How far to run a paused world.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a number of ticks, as in {"ticks": 60}"#)]
#[schemars(extend("examples" = [{"ticks": 60}]))]
pub(super) struct StepRequest {
    /// Default 1.
    ticks: Option<Whole<0, STEP_TICKS>>,
}

/// Holds the memory for the copy of the world that a hash is worked out from.
async fn prepare(call: &Call, query: &StatusQuery) -> Result<WorldHandle, Problem> {
    let world = call.world()?;
    if query.hash {
        call.tab.hold(Need::Upkeep, world.read(|world| COPY_MEMORY * world.object_count()).await?).await?;
    }
    Ok(world)
}

async fn status(call: &Call, Report { mut status, to_hash }: Report) -> Result<Json<Status>, Problem> {
    if let Some(snapshot) = to_hash {
        status.hash = Some(call.app.off_thread(move || snapshot.hash()).await?);
    }
    status.node = call.app.cluster.get().map(|cluster| cluster.name.clone());
    Ok(Json::new(&status))
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<WorldList>, Problem> {
    let worlds = match call.app.cluster.get() {
        Some(cluster) => cluster.statuses(|world| call.grant.sees(world)).await?,
        None => {
            let statuses = call.app.worlds.statuses(|world| call.grant.sees(world)).await?;
            statuses.iter().map(|status| to_raw_value(status).expect("a status is plain JSON")).collect()
        }
    };
    Json::of_list(&call, worlds.len(), WorldList { worlds }).await
}

pub(super) async fn get(call: Call, query: StatusQuery, (): ()) -> Result<Json<Status>, Problem> {
    status(&call, prepare(&call, &query).await?.report(query.hash).await?).await
}

pub(super) async fn put(call: Call, query: StatusQuery, scene: Scene) -> Result<Stored<Status>, Problem> {
    let (name, limits, copies) = (call.name("world")?, call.app.limits, call.app.worlds.copies());
    call.app.worlds.check_room(&name)?;
    let build = move |tab: &Tab| {
        let parsed = tab.bytes();
        let world = scene::build(scene, &scene::no_files, &limits, &|more| tab.hold_now(Need::Growth, parsed + more))?;
        // Its looks count, but none is drawn yet.
        tab.hold_now(Need::Growth, copies * world.memory())?;
        Ok(world)
    };
    let world = call.tab.off_thread(build).await?;
    let (created, report) = call.app.worlds.put(name, world, query.hash).await?;
    Ok(Stored { created, json: status(&call, report).await? })
}

pub(super) async fn patch(
    call: Call,
    query: StatusQuery,
    Fields(patch): Fields<SettingsPatch>,
) -> Result<Json<Status>, Problem> {
    let report = prepare(&call, &query)
        .await?
        .write_then(Command::Configure(patch), move |live, _| live.report(query.hash))
        .await?;
    status(&call, report).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<(), Problem> {
    Ok(call.app.worlds.delete(&call.name("world")?).await?)
}

pub(super) async fn step(
    call: Call,
    query: StatusQuery,
    OrDefault(step): OrDefault<StepRequest>,
) -> Result<Json<Status>, Problem> {
    let ticks = step.ticks.map_or(1, Whole::get);
    status(&call, prepare(&call, &query).await?.step(ticks.into(), query.hash).await?).await
}

pub(super) async fn export(call: Call, _: NoQuery, (): ()) -> Result<Json<Scene>, Problem> {
    let world = call.world()?;
    // A copy, and the text of that.
    call.tab.hold(Need::Upkeep, 3 * world.read(|world| world.memory()).await?).await?;
    let snapshot = world.read(|world| world.snapshot()).await?;
    call.tab.off_thread(move |_| Ok(Json::new(&snapshot.into_scene()?))).await
}
