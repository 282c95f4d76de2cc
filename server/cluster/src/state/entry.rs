//! The keys and values of the lease bucket, which has an entry for each node and one for each world.
//!
//! Values are JSON. Nodes of different releases share the bucket, so the serialised names must not change.

use std::fmt;

use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;

use crate::subject_name;

/// A node for the length of one lease. A process that loses its lease joins again in its next term, and owns nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId {
    /// Drawn at random when the process starts.
    pub process: u64,
    /// How many leases the process has lost.
    pub term: u32,
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.process, self.term)
    }
}

/// The value of a node's entry. Writing it renews the node's lease.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeInfo {
    pub name: Name,
    /// Whether the node never owns a world.
    pub relay: bool,
    #[serde(rename = "most_worlds")]
    pub max_worlds: usize,
    /// Whether less than a quarter of its `--max-memory` is left.
    pub is_short_of_memory: bool,
    pub viewers: usize,
    /// The share of its cores that its worlds took since the last renewal.
    pub load: f32,
}

/// The value of a world's entry, which names the owner. It is valid as long as that node's lease is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub node: NodeId,
    /// A random number that stays the same as the world moves, and tells it from a later world of the same name.
    #[serde(rename = "birth")]
    pub incarnation: u64,
    /// The revision of the entry, which is higher for each new owner. It fences earlier owners off the world's journal.
    #[serde(skip)]
    pub epoch: u64,
}

impl Assignment {
    /// Reads the value of a world's entry. `None` if the entry is deleted or cannot be read.
    pub fn decode(revision: u64, value: &[u8]) -> Option<Self> {
        serde_json::from_slice(value).ok().map(|assignment| Self { epoch: revision, ..assignment })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Node(NodeId),
    World(Name),
}

impl Key {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('.')? {
            ("world", world) => subject_name::decode(world).map(Self::World),
            ("node", id) => {
                let (process, term) = id.split_once('-')?;
                Some(Self::Node(NodeId { process: u64::from_str_radix(process, 16).ok()?, term: term.parse().ok()? }))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Node(node) => write!(f, "node.{node}"),
            Self::World(world) => write!(f, "world.{}", subject_name::encode(world)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODE: NodeId = NodeId { process: 0xab, term: 2 };

    #[test]
    fn keys_are_as_released() {
        let keys =
            [(Key::Node(NODE), "node.00000000000000ab-2"), (Key::World("main".parse().unwrap()), "world.bWFpbg")];
        for (key, text) in keys {
            assert_eq!(key.to_string(), text);
            assert_eq!(Key::parse(text), Some(key));
        }
    }

    #[test]
    fn a_node_entry_is_as_released() {
        let json = r#"{"name":"a","relay":false,"most_worlds":64,"is_short_of_memory":true,"viewers":3,"load":0.5}"#;
        let name = "a".parse().unwrap();
        let info = NodeInfo { name, relay: false, max_worlds: 64, is_short_of_memory: true, viewers: 3, load: 0.5 };
        assert_eq!(serde_json::to_string(&info).unwrap(), json);
        assert_eq!(serde_json::from_str::<NodeInfo>(json).unwrap().max_worlds, 64);
    }

    #[test]
    fn a_world_entry_is_as_released() {
        let json = r#"{"node":{"process":171,"term":2},"birth":7}"#;
        let assignment = Assignment { node: NODE, incarnation: 7, epoch: 9 };
        assert_eq!(serde_json::to_string(&assignment).unwrap(), json);
        assert_eq!(Assignment::decode(9, json.as_bytes()), Some(assignment));
    }
}
