//! The route about the cluster.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    cluster::Node,
    http::{Call, Problem, answer::Json, query::NoQuery},
};

/// The servers of a cluster.
#[derive(Serialize, JsonSchema)]
pub(super) struct NodeList {
    /// In order of name.
    nodes: Vec<Node>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<NodeList>, Problem> {
    let alone = || Problem::not_found("this server is in no cluster; start it with --nats URL");
    Ok(Json::new(&NodeList { nodes: call.app.cluster.get().ok_or_else(alone)?.nodes()? }))
}
