//! What the bucket of leases says: which nodes there are, and which of them has each world.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;

use super::nats::{token_of, world_of};

/// Loads are compared in steps of this share of a machine, so that among idle nodes the number of worlds decides.
const LOAD_STEP: f32 = 0.25;

/// A node for the length of one lease. If it loses that, it joins again in its next term, and owns nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct NodeId {
    pub process: u64,
    pub term: u32,
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.process, self.term)
    }
}

/// What a node says of itself whenever it renews its lease.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Card {
    pub name: Name,
    pub relay: bool,
    pub most_worlds: usize,
    /// Less than a quarter of its `--max-memory` is left.
    pub is_short_of_memory: bool,
    pub viewers: usize,
    pub load: f32,
}

/// Who has a world. It holds as long as that node's lease does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Deed {
    pub node: NodeId,
    /// It stays as the world moves, and tells it from a later one of the same name.
    pub birth: u64,
    /// The revision of the entry.
    #[serde(skip)]
    pub epoch: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Node(NodeId),
    World(Name),
}

impl Key {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('.')? {
            ("world", token) => world_of(token).map(Self::World),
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
            Self::World(world) => write!(f, "world.{}", token_of(world)),
        }
    }
}

#[derive(Clone)]
pub(super) struct Member {
    pub card: Card,
    pub revision: u64,
    /// When this node learned of that revision. Clocks of different machines are never compared.
    pub heard: Instant,
}

#[derive(Default)]
pub(super) struct Roster {
    pub nodes: BTreeMap<NodeId, Member>,
    deeds: HashMap<Name, Deed>,
    /// The same, by node. None is empty.
    estates: HashMap<NodeId, BTreeSet<Name>>,
    /// The revisions of deletions, and when they were heard of.
    graves: HashMap<Key, (u64, Instant)>,
    /// Whether it is being kept up to date. If not, a silence says nothing about another node.
    pub is_watched: bool,
}

impl Roster {
    /// Takes in an entry, unless a later one is known. One without a value is a deletion.
    pub fn learn(&mut self, key: &Key, revision: u64, value: &[u8]) {
        let known = match key {
            Key::Node(node) => self.nodes.get(node).map(|member| member.revision),
            Key::World(world) => self.deeds.get(world).map(|deed| deed.epoch),
        };
        if known.or(self.graves.get(key).map(|grave| grave.0)) >= Some(revision) {
            return;
        }
        let heard = Instant::now();
        if value.is_empty() {
            self.graves.insert(key.clone(), (revision, heard));
        } else {
            self.graves.remove(key);
        }
        match key {
            Key::Node(node) => match serde_json::from_slice(value) {
                Ok(card) => drop(self.nodes.insert(*node, Member { card, revision, heard })),
                Err(_) => drop(self.nodes.remove(node)),
            },
            Key::World(world) => {
                self.set_deed(world, serde_json::from_slice(value).ok().map(|deed| Deed { epoch: revision, ..deed }));
            }
        }
    }

    fn set_deed(&mut self, world: &Name, deed: Option<Deed>) {
        if let Some(Deed { node, .. }) = self.deeds.remove(world)
            && self.estates.get_mut(&node).is_some_and(|estate| estate.remove(world) && estate.is_empty())
        {
            self.estates.remove(&node);
        }
        if let Some(deed) = deed {
            self.deeds.insert(world.clone(), deed);
            self.estates.entry(deed.node).or_default().insert(world.clone());
        }
    }

    pub fn deed(&self, world: &Name) -> Option<Deed> {
        self.deeds.get(world).copied()
    }

    pub fn worlds(&self) -> impl Iterator<Item = &Name> {
        self.deeds.keys()
    }

    pub fn estate(&self, node: NodeId) -> impl Iterator<Item = (Name, Deed)> {
        self.estates.get(&node).into_iter().flatten().map(|world| (world.clone(), self.deeds[world]))
    }

    pub fn world_count(&self, node: NodeId) -> usize {
        self.estates.get(&node).map_or(0, BTreeSet::len)
    }

    /// The nodes that deeds name, whether they are still there or not.
    pub fn owners(&self) -> impl Iterator<Item = NodeId> {
        self.estates.keys().copied()
    }

    /// Where a world should go. `promised` counts the worlds that are on their way to a node.
    pub fn least_loaded(&self, fit: impl Fn(NodeId, &Member) -> bool, promised: &[NodeId]) -> Option<NodeId> {
        let fitting = self.nodes.iter().filter(|(node, member)| !member.card.relay && fit(**node, member));
        let burden = |(node, Member { card, .. }): &(&NodeId, &Member)| {
            let worlds = self.world_count(**node) + promised.iter().filter(|other| other == node).count();
            (
                worlds >= card.most_worlds,
                card.is_short_of_memory,
                (card.load / LOAD_STEP) as u32,
                worlds,
                card.name.clone(),
            )
        };
        fitting.min_by_key(burden).map(|(node, _)| *node)
    }

    /// Forgets the deletions of this age, and answers their revisions.
    pub fn clear_graves(&mut self, age: Duration) -> Vec<u64> {
        self.graves.extract_if(|_, (_, heard)| heard.elapsed() > age).map(|(_, (revision, _))| revision).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_world_goes_to_a_node_with_room_then_with_less_work_then_with_fewer_worlds() {
        let (mut roster, node) = (Roster::default(), |process| NodeId { process, term: 0 });
        for (process, relay, most_worlds, load) in
            [(1, true, 9, 0.0), (2, false, 2, 0.2), (3, false, 1, 0.0), (4, false, 9, 0.3), (5, false, 9, 0.0)]
        {
            let (name, is_short_of_memory) = (process.to_string().parse().unwrap(), process == 5);
            let card = Card { name, relay, most_worlds, is_short_of_memory, viewers: 0, load };
            roster.learn(&Key::Node(node(process)), process, &serde_json::to_vec(&card).unwrap());
        }
        let mut promised = Vec::new();
        for _ in 0..5 {
            promised.extend(roster.least_loaded(|_, _| true, &promised));
        }
        assert_eq!(promised, [2, 3, 2, 4, 4].map(node));
    }
}
