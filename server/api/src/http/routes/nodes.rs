//! The route about the cluster.

use serde::Serialize;

use crate::http::{answer::Json, call::Call, problem::Problem, query::NoQuery};
use spritecast_runtime::NodeStatus;

/// The servers of a cluster.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct NodeList {
    /// In order of name.
    nodes: Vec<NodeStatus>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<NodeList>, Problem> {
    let alone = || Problem::not_found("this server is in no cluster; start it with --nats URL");
    Ok(Json::new(&NodeList { nodes: call.service().nodes(&call.grant.caller)?.ok_or_else(alone)? }))
}
