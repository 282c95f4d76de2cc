//! The keys and values of the lease bucket, which has an entry for each node and one for each world.
//!
//! Values are JSON. Nodes of different releases share the bucket, so the serialised names must not change.

use std::fmt;

use serde::{Deserialize, Serialize};
use spritecast_engine::{FeatureLevel, spec::Name};

use crate::subject_name;

/// A node for the length of one lease. A process that loses its lease joins again in its next term, and owns nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId {
    /// Drawn at random when the process starts.
    pub process: u64,
    /// How many leases the process has lost.
    pub term: u32,
}

impl NodeId {
    /// The owner of a stored world that is waiting for one. No process has this id.
    pub const NOBODY: Self = Self { process: 0, term: 0 };

    /// The id of this process's guard: an entry that keeps nodes of the first release away from its worlds.
    ///
    /// Those nodes know no feature levels. They forward a request to the process that an assignment names, and they
    /// reassign a world only if the bucket has no entry for its node. So an assignment above the first level names the
    /// guard, which has an entry but is no member, and never expires.
    pub fn guard(self) -> Self {
        Self { term: u32::MAX, ..self }
    }

    pub fn is_guard(self) -> bool {
        self == self.guard()
    }
}

/// The value of a guard's entry. It is not empty, and is no [`NodeInfo`].
pub const GUARD_VALUE: &str = "guard";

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
    /// The highest level of the worlds that it can run, and of the messages that it understands.
    #[serde(default, skip_serializing_if = "FeatureLevel::is_default")]
    pub level: FeatureLevel,
}

/// The value of a world's entry, which names the owner. It is valid as long as that node's lease is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredAssignment", into = "StoredAssignment")]
pub struct Assignment {
    pub node: NodeId,
    /// A random number that stays the same as the world moves, and tells it from a later world of the same name.
    pub incarnation: u64,
    /// No node below this level may own the world.
    pub level: FeatureLevel,
    /// The revision of the entry, which is higher for each new owner.
    pub epoch: u64,
}

impl Assignment {
    /// The assignment of a stored world whose entry was lost. The first release cannot take such a world over, since it
    /// does not write after a higher epoch, and the revisions of a new bucket start again.
    pub fn unowned(incarnation: u64, level: FeatureLevel) -> Self {
        Self { node: NodeId::NOBODY, incarnation, level: level.max(FeatureLevel::V2), epoch: 0 }
    }

    /// Reads the value of a world's entry. `None` if the entry is deleted or cannot be read.
    pub fn decode(revision: u64, value: &[u8]) -> Option<Self> {
        serde_json::from_slice(value).ok().map(|assignment| Self { epoch: revision, ..assignment })
    }

    /// Whether both give the same world to the same node. An owner may change the level, and with it the revision.
    pub fn has_same_owner(&self, other: &Self) -> bool {
        (self.node, self.incarnation) == (other.node, other.incarnation)
    }

    /// The guard that has to have an entry before this assignment is written.
    pub fn guard(&self) -> Option<NodeId> {
        (self.level > FeatureLevel::V1).then(|| self.node.guard())
    }
}

#[derive(Serialize, Deserialize)]
struct StoredAssignment {
    node: NodeId,
    birth: u64,
    #[serde(default, skip_serializing_if = "FeatureLevel::is_default")]
    level: FeatureLevel,
    /// The owner's term, if `node` is its guard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    term: Option<u32>,
}

impl From<Assignment> for StoredAssignment {
    fn from(assignment: Assignment) -> Self {
        let (Assignment { node, incarnation, level, epoch: _ }, guard) = (assignment, assignment.guard());
        Self { node: guard.unwrap_or(node), birth: incarnation, level, term: guard.map(|_| node.term) }
    }
}

impl From<StoredAssignment> for Assignment {
    fn from(StoredAssignment { node, birth, level, term }: StoredAssignment) -> Self {
        Self { node: NodeId { term: term.unwrap_or(node.term), ..node }, incarnation: birth, level, epoch: 0 }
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
        let info = NodeInfo {
            name,
            relay: false,
            max_worlds: 64,
            is_short_of_memory: true,
            viewers: 3,
            load: 0.5,
            level: FeatureLevel::V1,
        };
        assert_eq!(serde_json::to_string(&info).unwrap(), json);
        assert_eq!(serde_json::from_str::<NodeInfo>(json).unwrap().max_worlds, 64);
    }

    #[test]
    fn a_world_entry_is_as_released() {
        let json = r#"{"node":{"process":171,"term":2},"birth":7}"#;
        let assignment = Assignment { node: NODE, incarnation: 7, level: FeatureLevel::V1, epoch: 9 };
        assert_eq!(serde_json::to_string(&assignment).unwrap(), json);
        assert_eq!(Assignment::decode(9, json.as_bytes()), Some(assignment));
    }

    #[test]
    fn a_world_entry_of_a_higher_level_names_the_guard() {
        let json = r#"{"node":{"process":171,"term":4294967295},"birth":7,"level":2,"term":2}"#;
        let assignment = Assignment { node: NODE, incarnation: 7, level: FeatureLevel::V2, epoch: 9 };
        assert_eq!(serde_json::to_string(&assignment).unwrap(), json);
        assert_eq!(Assignment::decode(9, json.as_bytes()), Some(assignment));
    }
}
