//! The way into a world's stream.

use axum::response::Response;
use hyper::upgrade::OnUpgrade;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};
use spritecast_engine::spec::Name;
use spritecast_protocol::{self as protocol, Codec};

use crate::{
    access::Role,
    area::ViewArea,
    http::{Call, Problem, answer::Answer},
    runtime::Refusal,
    stream::{self, Connection, Framing, Source},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StreamQuery {
    /// `x,y,width,height`. Default the world's top-left corner, at most 1920 by 1080.
    view: Option<ViewArea>,
    /// The codecs that the viewer knows, best first, as in `sprites,pixels`; or `auto`. Default `pixels`.
    codec: Option<String>,
    /// Keeps this object in the middle of the view.
    follow: Option<Name>,
    /// What the viewer calls itself, unless its token says.
    name: Option<Name>,
}

/// A 101.
pub(super) struct Switched(Response);

impl Answer for Switched {
    fn into_response(self) -> Response {
        self.0
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "101": { "description": "The connection is now a WebSocket." } })
    }
}

pub(super) async fn open(mut call: Call, query: StreamQuery, (): ()) -> Result<Switched, Problem> {
    let codec =
        Codec::negotiate(query.codec.as_deref()).map_err(|error| Problem::invalid(format!("?codec: {error}")))?;
    let source = match call.app.cluster.get() {
        Some(cluster) => Source::Relayed(cluster.relay(call.name("world")?).await?),
        None => Source::local(call.world()?).await?,
    };
    let response = stream::accept(&call.head.headers)?;
    let upgrade = call.head.extensions.remove::<OnUpgrade>();
    let upgrade = upgrade.ok_or_else(|| Problem::malformed("a WebSocket needs HTTP/1.1; let any proxy speak that"))?;
    let role = match call.grant.role {
        Role::None | Role::View => protocol::Role::View,
        Role::Play => protocol::Role::Play,
        Role::Control => protocol::Role::Control,
    };
    let framing = Framing { rect: query.view.map(|area| area.0), follow: query.follow };
    let revoked = call.app.access.revoked(&call.grant, &call.name("world")?);
    let name = call.grant.name.or(query.name);
    let admit = || Connection::admit(&call.app.streams, source.clone(), codec, framing.clone(), name.clone(), role);
    let mut admitted = admit();
    if matches!(admitted, Err(Refusal::Memory(_))) {
        call.app.drop_caches().await;
        admitted = admit();
    }
    tokio::spawn(admitted?.confirmed().await?.serve(upgrade, revoked));
    Ok(Switched(response))
}
