//! Who watches a world, and input from bots.

use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use spritecast_engine::{
    Command, Viewer,
    spec::{Input, Name},
};

use crate::{
    app::App,
    http::{
        Call, Problem,
        answer::Json,
        payload::{self, Payload},
        query::NoQuery,
        upload::Upload,
    },
    json::Layout,
    limits::INPUT_BYTES,
    runtime::Guest,
};

/// Who is in a world.
#[derive(Serialize, JsonSchema)]
pub(super) struct ViewerList {
    /// Streams in order of arrival, then bots.
    viewers: Vec<Guest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InputQuery {
    /// What the bot calls itself, unless its token or the body says.
    name: Option<Name>,
}

/// One thing that a bot does.
#[derive(Deserialize, JsonSchema)]
#[serde(expecting = r#"an input, such as {"type": "key", "action": "down", "code": "Space"}"#)]
#[schemars(extend("examples" = [{"type": "key", "action": "down", "code": "Space", "name": "robot"}]))]
pub(super) struct BotInput {
    /// What the bot calls itself, unless its token says.
    name: Option<Name>,
    #[serde(flatten)]
    input: Input,
}

impl Payload for BotInput {
    async fn read(_: &App, upload: Upload) -> Result<Self, Problem> {
        payload::parse(upload.bytes(INPUT_BYTES, "an input; send one at a time").await?, Layout::One).await
    }

    fn describe(generator: &mut SchemaGenerator) -> Option<Value> {
        payload::describe_json(generator.subschema_for::<Self>())
    }
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<ViewerList>, Problem> {
    let viewers = call.world()?.guests();
    Json::of_list(&call, viewers.len(), ViewerList { viewers }).await
}

pub(super) async fn input(call: Call, query: InputQuery, body: BotInput) -> Result<Json<Viewer>, Problem> {
    let world = call.world()?;
    let viewer = world.bot(call.grant.name.clone().or(body.name).or(query.name))?;
    world.write(Command::Input(viewer.clone(), body.input)).await?;
    Ok(Json::new(&viewer))
}
