//! The trait through which a cluster gives the service access to worlds on other nodes.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::value::RawValue;
use spritecast_engine::spec::Name;

use crate::{error::ServiceError, view::WorldLink};

/// The worlds of all nodes of a cluster, those of this node included.
pub trait RemoteWorlds: Send + Sync {
    /// A link to a world, which follows the world as it moves from node to node.
    fn link(self: Arc<Self>, world: Name) -> BoxFuture<'static, Result<Arc<dyn WorldLink>, ServiceError>>;

    /// The status of each `wanted` world as its owner has serialised it, in order of name. If an owner does not answer,
    /// the call fails rather than leave a world out.
    fn statuses<'a>(
        &'a self,
        wanted: &'a (dyn Fn(&Name) -> bool + Sync),
    ) -> BoxFuture<'a, Result<Vec<Box<RawValue>>, ServiceError>>;

    /// The nodes, in order of name.
    fn nodes(&self) -> Result<Vec<NodeStatus>, ServiceError>;
}

/// One server of a cluster.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Node"))]
pub struct NodeStatus {
    /// Its name, as in a world's `node`.
    pub name: Name,
    /// Whether it never owns a world.
    pub relay: bool,
    /// How many worlds it owns.
    pub worlds: usize,
    /// How many viewers are connected to it, and bots to its worlds. Up to a second old.
    pub viewers: usize,
    /// The share of its cores that its worlds took in the last second.
    pub load: f32,
}
