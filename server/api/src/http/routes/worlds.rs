//! The routes of whole worlds.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use spritecast_engine::spec::{Scene, SettingsPatch, Whole};

use crate::{
    http::{
        answer::{Json, NoContent, PutAnswer, Written},
        call::Call,
        payload::{Fields, OrDefault},
        problem::Problem,
        query::NoQuery,
    },
    limits::STEP_TICKS,
};
use spritecast_runtime::{Status, Write};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct StatusQuery {
    /// Adds the world's `hash` to the answer.
    #[serde(default)]
    pub hash: bool,
}

/// Every world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct WorldList {
    /// In order of name.
    #[cfg_attr(test, schemars(with = "Vec<Status>"))]
    worlds: Vec<Box<RawValue>>,
}

/// How far to run a paused world.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a number of ticks, as in {"ticks": 60}"#)]
#[cfg_attr(test, schemars(extend("examples" = [{"ticks": 60}])))]
pub(super) struct StepRequest {
    /// Default 1.
    ticks: Option<Whole<0, STEP_TICKS>>,
}

/// How to start a world's scene again.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a seed, as in {"seed": 7}"#)]
#[cfg_attr(test, schemars(extend("examples" = [{"seed": 7}])))]
pub(super) struct ResetRequest {
    /// Starts the random numbers of scripts. Default the scene's.
    pub seed: Option<i64>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<WorldList>, Problem> {
    let worlds = call.service().list_worlds(&call.grant.caller, &|world| call.grant.sees(world)).await?;
    Json::of_list(&call.memory, worlds.len(), WorldList { worlds }).await
}

pub(super) async fn get(call: Call, query: StatusQuery, (): ()) -> Result<Json<Status>, Problem> {
    Ok(Json::new(&call.service().status(&call.request()?, query.hash).await?))
}

pub(super) async fn put(call: Call, query: StatusQuery, scene: Scene) -> Result<Written<PutAnswer<Status>>, Problem> {
    call.write(Write::put_scene(scene, query.hash), |put| PutAnswer::new(put.created, &put.value)).await
}

pub(super) async fn patch(
    call: Call,
    query: StatusQuery,
    Fields(patch): Fields<SettingsPatch>,
) -> Result<Written<Json<Status>>, Problem> {
    call.write(Write::configure(patch, query.hash), |status| Json::new(&status)).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    call.write(Write::delete_world(), |()| NoContent).await
}

pub(super) async fn step(
    call: Call,
    query: StatusQuery,
    OrDefault(step): OrDefault<StepRequest>,
) -> Result<Written<Json<Status>>, Problem> {
    let ticks = step.ticks.map_or(1, Whole::get);
    call.write(Write::step(ticks.into(), query.hash), |status| Json::new(&status)).await
}

pub(super) async fn reset(
    call: Call,
    query: StatusQuery,
    OrDefault(reset): OrDefault<ResetRequest>,
) -> Result<Written<Json<Status>>, Problem> {
    call.write(Write::reset(reset.seed, query.hash), |status| Json::new(&status)).await
}

pub(super) async fn export(call: Call, _: NoQuery, (): ()) -> Result<Json<Scene>, Problem> {
    Ok(call.service().export(&call.request()?, Json::new).await?)
}
