//! Who watches a world, their cameras, and input from bots.

use serde::{Deserialize, Serialize};
use spritecast_documents::json::Layout;
use spritecast_engine::{
    Viewer, ViewerDetails,
    spec::{Input, Name, ViewerPatch},
};
use spritecast_runtime::Write;

use crate::{
    http::{
        answer::{Json, Written},
        app::App,
        call::Call,
        payload::{self, Fields, Payload},
        problem::Problem,
        query::NoQuery,
        upload::Upload,
    },
    limits::INPUT_BYTES,
};

/// Who is in a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ViewerList {
    /// Streams in order of arrival, then bots.
    viewers: Vec<ViewerDetails>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct InputQuery {
    /// What the bot calls itself, unless its token or the body says.
    name: Option<Name>,
}

/// One thing that a bot does.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = r#"an input, such as {"type": "key", "action": "down", "code": "Space"}"#)]
#[cfg_attr(test, schemars(extend("examples" = [{"type": "key", "action": "down", "code": "Space", "name": "robot"}])))]
pub(super) struct BotInput {
    /// What the bot calls itself, unless its token says.
    pub name: Option<Name>,
    #[serde(flatten)]
    pub input: Input,
}

impl Payload for BotInput {
    async fn read(_: &App, upload: Upload) -> Result<Self, Problem> {
        payload::parse(upload.read(INPUT_BYTES, "an input; send one at a time").await?, Layout::One).await
    }
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<ViewerList>, Problem> {
    let viewers = call.service().viewers(&call.request()?).await?;
    Json::of_list(&call.memory, viewers.len(), ViewerList { viewers }).await
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Json<ViewerDetails>, Problem> {
    Ok(Json::new(&call.service().viewer(&call.request()?, call.name("id")?).await?))
}

pub(super) async fn patch(
    call: Call,
    _: NoQuery,
    Fields(patch): Fields<ViewerPatch>,
) -> Result<Written<Json<ViewerDetails>>, Problem> {
    let write = Write::patch_viewer(call.name("id")?, patch);
    call.write(write, |viewer| Json::new(&viewer)).await
}

pub(super) async fn input(call: Call, query: InputQuery, body: BotInput) -> Result<Written<Json<Viewer>>, Problem> {
    call.write(Write::bot_input(body.name.or(query.name), body.input), |viewer| Json::new(&viewer)).await
}
