//! One node's copy of the lease bucket, and what follows from it at a given time: which nodes are suspected, whose
//! lease has expired, which node reconciles, and where a world should go.
//!
//! A renewal is timed from when this node saw it, so clocks of different machines are never compared.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use spritecast_engine::{FeatureLevel, spec::Name};

use super::entry::{Assignment, Key, NodeId, NodeInfo};
use crate::limits::{LEASE_EXPIRY, SUSPECT_TIMEOUT};

/// Loads are compared in steps of this share of a machine, so that among idle nodes the number of worlds decides.
const LOAD_STEP: f32 = 0.25;
/// How long the record of a deletion is kept, which is far longer than a copy of the bucket can lag unnoticed.
const TOMBSTONE_LIFETIME: Duration = Duration::from_secs(60);
/// How long a node remembers a deletion that it has not purged itself, in case that falls to it after all.
const TOMBSTONE_MEMORY: Duration = Duration::from_secs(900);

/// A node that has an entry in the bucket.
#[derive(Clone, Debug)]
pub struct Member {
    pub info: NodeInfo,
    pub revision: u64,
    /// When this node first saw that revision.
    seen_at: Instant,
}

impl Member {
    fn silence(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.seen_at)
    }

    fn is_suspected(&self, now: Instant) -> bool {
        self.silence(now) >= SUSPECT_TIMEOUT
    }
}

/// The record of a deleted entry, which keeps an older revision that arrives late from bringing the entry back.
#[derive(Clone, Debug)]
struct Tombstone {
    revision: u64,
    seen_at: Instant,
}

/// What a world asks of its next owner.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    required: FeatureLevel,
    /// A node of this level is chosen before any other that has room.
    preferred: FeatureLevel,
    excluded: Option<NodeId>,
}

impl Placement {
    /// For a world that is yet to be created, and may use any feature.
    pub const NEW_WORLD: Self = Self { required: FeatureLevel::V1, preferred: FeatureLevel::LATEST, excluded: None };

    /// For a world that leaves the owner of this assignment.
    pub fn after(assignment: &Assignment) -> Self {
        Self { required: assignment.level, preferred: assignment.level, excluded: Some(assignment.node) }
    }
}

/// The nodes of a cluster and the assignments of its worlds, as far as one node has seen them.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    members: BTreeMap<NodeId, Member>,
    assignments: BTreeMap<Name, Assignment>,
    /// An index of `assignments`. No set is empty.
    worlds_by_owner: BTreeMap<NodeId, BTreeSet<Name>>,
    /// When the assignment of each world of [`NodeId::NOBODY`] was first seen.
    unowned_since: BTreeMap<Name, Instant>,
    /// The revision of each guard's entry.
    guards: BTreeMap<NodeId, u64>,
    tombstones: HashMap<Key, Tombstone>,
    is_watched: bool,
}

impl Membership {
    /// Records an entry that was seen at `now`, unless that revision or a later one is known. An empty value is a
    /// deletion.
    pub fn apply(&mut self, now: Instant, key: &Key, revision: u64, value: &[u8]) {
        if self.known_revision(key) >= Some(revision) {
            return;
        }
        if value.is_empty() {
            self.tombstones.insert(key.clone(), Tombstone { revision, seen_at: now });
        } else {
            self.tombstones.remove(key);
        }
        match key {
            Key::Node(node) if node.is_guard() && value.is_empty() => drop(self.guards.remove(node)),
            Key::Node(node) if node.is_guard() => drop(self.guards.insert(*node, revision)),
            Key::Node(node) => {
                match serde_json::from_slice(value) {
                    Ok(info) => self.members.insert(*node, Member { info, revision, seen_at: now }),
                    Err(_) => self.members.remove(node),
                };
            }
            Key::World(world) => self.set_assignment(now, world, Assignment::decode(revision, value)),
        }
    }

    /// Records whether a watch on the bucket keeps this copy up to date. Without one, a node's silence means nothing.
    pub fn set_watched(&mut self, is_watched: bool) {
        self.is_watched = is_watched;
    }

    /// The deletions whose records may be removed from the bucket, with their revisions.
    pub fn purgeable_tombstones(&self, now: Instant) -> Vec<(Key, u64)> {
        let old = self.tombstones.iter().filter(|(_, tombstone)| now > tombstone.seen_at + TOMBSTONE_LIFETIME);
        old.map(|(key, tombstone)| (key.clone(), tombstone.revision)).collect()
    }

    /// Forgets a deletion whose record has been removed from the bucket.
    pub fn mark_purged(&mut self, key: &Key, revision: u64) {
        if self.tombstones.get(key).is_some_and(|tombstone| tombstone.revision == revision) {
            self.tombstones.remove(key);
        }
    }

    /// Forgets the deletions that another node has had time to purge.
    pub fn forget_tombstones(&mut self, now: Instant) {
        self.tombstones.retain(|_, tombstone| now <= tombstone.seen_at + TOMBSTONE_MEMORY);
    }

    /// The guards that no assignment names or is about to name, with their revisions.
    pub fn needless_guards(&self) -> Vec<(NodeId, u64)> {
        let just_gone =
            self.tombstones.keys().filter_map(|key| if let Key::Node(node) = key { Some(node) } else { None });
        let nodes = self.members.keys().chain(self.worlds_by_owner.keys()).chain(just_gone).chain([&NodeId::NOBODY]);
        let needed: BTreeSet<_> = nodes.map(|node| node.guard()).collect();
        self.guards
            .iter()
            .map(|(guard, revision)| (*guard, *revision))
            .filter(|(guard, _)| !needed.contains(guard))
            .collect()
    }

    fn known_revision(&self, key: &Key) -> Option<u64> {
        let live = match key {
            Key::Node(node) if node.is_guard() => self.guards.get(node).copied(),
            Key::Node(node) => self.members.get(node).map(|member| member.revision),
            Key::World(world) => self.assignments.get(world).map(|assignment| assignment.epoch),
        };
        live.or_else(|| self.tombstones.get(key).map(|tombstone| tombstone.revision))
    }

    fn set_assignment(&mut self, now: Instant, world: &Name, assignment: Option<Assignment>) {
        self.unowned_since.remove(world);
        if let Some(previous) = self.assignments.remove(world)
            && let Some(worlds) = self.worlds_by_owner.get_mut(&previous.node)
        {
            worlds.remove(world);
            if worlds.is_empty() {
                self.worlds_by_owner.remove(&previous.node);
            }
        }
        if let Some(assignment) = assignment {
            self.assignments.insert(world.clone(), assignment);
            self.worlds_by_owner.entry(assignment.node).or_default().insert(world.clone());
            if assignment.node == NodeId::NOBODY {
                self.unowned_since.insert(world.clone(), now);
            }
        }
    }

    /// In order of id.
    pub fn members(&self) -> impl Iterator<Item = (NodeId, &Member)> {
        self.members.iter().map(|(node, member)| (*node, member))
    }

    /// The feature level of a process, if it is a member.
    pub fn feature_level(&self, process: u64) -> Option<FeatureLevel> {
        let first_term = NodeId { process, term: 0 };
        self.members.range(first_term..first_term.guard()).next().map(|(_, member)| member.info.level)
    }

    /// Whether any member could own a world of this level.
    pub fn can_place(&self, level: FeatureLevel) -> bool {
        self.members.values().any(|member| !member.info.relay && member.info.level >= level)
    }

    pub fn assignment(&self, world: &Name) -> Option<Assignment> {
        self.assignments.get(world).copied()
    }

    /// The worlds that have an assignment.
    pub fn worlds(&self) -> impl Iterator<Item = &Name> {
        self.assignments.keys()
    }

    pub fn assignments_of(&self, node: NodeId) -> Vec<(Name, Assignment)> {
        let worlds = self.worlds_by_owner.get(&node).into_iter().flatten();
        worlds.map(|world| (world.clone(), self.assignments[world])).collect()
    }

    pub fn world_count(&self, node: NodeId) -> usize {
        self.worlds_by_owner.get(&node).map_or(0, BTreeSet::len)
    }

    /// Whether `node`, whose copy this is, has to revoke expired leases and reassign their worlds. That falls to the
    /// first member that is not suspected, apart from those of the first release, which cannot move every world. Two
    /// nodes that do it at once only waste requests.
    pub fn is_reconciler(&self, now: Instant, node: NodeId) -> bool {
        let first =
            self.members().find(|(_, member)| member.info.level > FeatureLevel::V1 && !member.is_suspected(now));
        self.is_watched && first.is_some_and(|(first, _)| first == node)
    }

    /// The members whose lease may be revoked, by deleting the revision that is given here and no other.
    pub fn expired(&self, now: Instant) -> Vec<(NodeId, Member)> {
        let expired = self.members().filter(|(_, member)| member.silence(now) > LEASE_EXPIRY);
        expired.map(|(node, member)| (node, member.clone())).collect()
    }

    /// The nodes that have worlds but no lease.
    pub fn departed_owners(&self) -> Vec<NodeId> {
        self.worlds_by_owner.keys().copied().filter(|node| !self.members.contains_key(node)).collect()
    }

    /// The worlds of a departed owner that a member could take now.
    ///
    /// A world whose entry was lost waits for [`LEASE_EXPIRY`], since its last owner may hold a lease of the lost bucket.
    pub fn orphans_of(&self, now: Instant, departed: NodeId) -> Vec<(Name, Assignment)> {
        let is_free = |world: &Name| self.unowned_since.get(world).is_none_or(|&since| now > since + LEASE_EXPIRY);
        let mut orphans = self.assignments_of(departed);
        orphans.retain(|(world, assignment)| is_free(world) && self.can_place(assignment.level));
        orphans
    }

    /// The least loaded node that can own a world. `pending` names a node once for each world that is being assigned to
    /// it.
    pub fn choose_owner(&self, now: Instant, placement: Placement, pending: &[NodeId]) -> Option<NodeId> {
        let Placement { required, preferred, excluded } = placement;
        let candidates = self.members().filter(|(node, member)| {
            let is_able = !member.info.relay && member.info.level >= required;
            is_able && Some(*node) != excluded && !(self.is_watched && member.is_suspected(now))
        });
        let best = candidates.min_by_key(|&(node, Member { info, .. })| {
            let worlds = self.world_count(node) + pending.iter().filter(|&&other| other == node).count();
            let is_full = worlds >= info.max_worlds;
            (
                is_full,
                info.is_short_of_memory,
                info.level < preferred,
                (info.load / LOAD_STEP) as u32,
                worlds,
                &info.name,
            )
        });
        best.map(|(node, _)| node)
    }
}

/// Tells a node that has failed from one that has resigned, which may still be answering requests. Both lose their
/// entry, but only the first is suspected beforehand.
#[derive(Clone, Debug, Default)]
pub struct FailureDetector {
    suspected: Vec<NodeId>,
    /// Each process that has failed, and when that was noticed.
    failed: Vec<(u64, Instant)>,
}

impl FailureDetector {
    /// Returns the processes whose node was suspected and has then lost its entry, unless they have joined again. Each is
    /// given for [`LEASE_EXPIRY`], by when its worlds have other owners and nobody calls it any more.
    pub fn poll(&mut self, now: Instant, membership: &Membership) -> Vec<u64> {
        let has_joined = |process| membership.members().any(|(node, _)| node.process == process);
        let lost = self.suspected.iter().filter(|node| !membership.members.contains_key(node));
        self.failed.extend(lost.map(|node| (node.process, now)));
        self.failed.retain(|&(process, since)| now < since + LEASE_EXPIRY && !has_joined(process));
        let suspected = membership.members().filter(|(_, member)| member.is_suspected(now));
        self.suspected = suspected.map(|(node, _)| node).collect();
        self.failed.iter().map(|&(process, _)| process).collect()
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "only the clock can make the `Instant` from which simulated time counts")]
mod tests {
    use super::*;

    fn node(process: u64) -> NodeId {
        NodeId { process, term: 0 }
    }

    fn info(process: u64) -> NodeInfo {
        let name = process.to_string().parse().unwrap();
        NodeInfo {
            name,
            relay: false,
            max_worlds: 9,
            is_short_of_memory: false,
            viewers: 0,
            load: 0.0,
            level: FeatureLevel::V2,
        }
    }

    fn owned_by(process: u64, level: FeatureLevel) -> Assignment {
        Assignment { node: node(process), incarnation: 7, level, epoch: 0 }
    }

    fn assign(membership: &mut Membership, now: Instant, revision: u64, assignment: Assignment) {
        membership.apply(
            now,
            &Key::World("main".parse().unwrap()),
            revision,
            &serde_json::to_vec(&assignment).unwrap(),
        );
    }

    fn renew(membership: &mut Membership, now: Instant, process: u64, revision: u64) {
        membership.apply(now, &Key::Node(node(process)), revision, &serde_json::to_vec(&info(process)).unwrap());
    }

    /// A watched copy that saw nodes 1 and 2 renew at 0 ms, and a function from milliseconds to times.
    fn two_nodes() -> (Membership, impl Fn(u64) -> Instant) {
        let (mut membership, start) = (Membership::default(), Instant::now());
        renew(&mut membership, start, 1, 1);
        renew(&mut membership, start, 2, 2);
        membership.set_watched(true);
        (membership, move |millis| start + Duration::from_millis(millis))
    }

    #[test]
    fn a_world_goes_to_a_node_with_room_then_with_less_work_then_with_fewer_worlds() {
        let (mut membership, now) = (Membership::default(), Instant::now());
        for (process, relay, max_worlds, load) in
            [(1, true, 9, 0.0), (2, false, 2, 0.2), (3, false, 1, 0.0), (4, false, 9, 0.3), (5, false, 9, 0.0)]
        {
            let info = NodeInfo { relay, max_worlds, is_short_of_memory: process == 5, load, ..info(process) };
            membership.apply(now, &Key::Node(node(process)), process, &serde_json::to_vec(&info).unwrap());
        }
        let mut pending = Vec::new();
        for _ in 0..5 {
            pending.extend(membership.choose_owner(now, Placement::NEW_WORLD, &pending));
        }
        assert_eq!(pending, [2, 3, 2, 4, 4].map(node));
        assert_eq!(membership.choose_owner(now, Placement::after(&owned_by(2, FeatureLevel::V1)), &[]), Some(node(3)));
    }

    #[test]
    fn a_suspected_node_neither_gets_worlds_nor_reconciles() {
        let (mut membership, at) = two_nodes();
        renew(&mut membership, at(2_000), 2, 3);
        for (millis, chosen, other) in [(2_499, 1, 2), (2_501, 2, 1)] {
            assert_eq!(membership.choose_owner(at(millis), Placement::NEW_WORLD, &[]), Some(node(chosen)));
            assert!(membership.is_reconciler(at(millis), node(chosen)));
            assert!(!membership.is_reconciler(at(millis), node(other)));
        }
        assert_eq!(membership.choose_owner(at(4_501), Placement::NEW_WORLD, &[]), None);
    }

    #[test]
    fn without_a_watch_silence_means_nothing_and_nobody_reconciles() {
        let (mut membership, at) = two_nodes();
        membership.set_watched(false);
        assert_eq!(membership.choose_owner(at(9_000), Placement::NEW_WORLD, &[]), Some(node(1)));
        assert!(!membership.is_reconciler(at(0), node(1)));
    }

    #[test]
    fn a_lease_expires_five_seconds_after_its_last_revision_was_first_seen() {
        let (mut membership, at) = two_nodes();
        renew(&mut membership, at(3_000), 1, 1);
        renew(&mut membership, at(3_000), 2, 3);
        assert!(membership.expired(at(5_000)).is_empty());
        let expired: Vec<_> = membership.expired(at(5_001)).iter().map(|(node, one)| (*node, one.revision)).collect();
        assert_eq!(expired, [(node(1), 1)]);
    }

    #[test]
    fn a_tombstone_hides_older_revisions_and_is_due_until_it_is_purged() {
        let (mut membership, at) = two_nodes();
        membership.apply(at(0), &Key::Node(node(1)), 5, &[]);
        renew(&mut membership, at(1), 1, 4);
        assert_eq!(membership.members().count(), 1);
        assert!(membership.purgeable_tombstones(at(60_000)).is_empty());
        for millis in [60_001, 600_000] {
            membership.forget_tombstones(at(millis));
            assert_eq!(membership.purgeable_tombstones(at(millis)), [(Key::Node(node(1)), 5)]);
        }
        membership.mark_purged(&Key::Node(node(1)), 5);
        assert!(membership.purgeable_tombstones(at(600_000)).is_empty());
    }

    #[test]
    fn a_node_of_the_first_release_gets_only_worlds_of_its_level_and_does_not_reconcile() {
        let (mut membership, at) = two_nodes();
        let old = NodeInfo { level: FeatureLevel::V1, ..info(1) };
        membership.apply(at(0), &Key::Node(node(1)), 3, &serde_json::to_vec(&old).unwrap());
        let choose = |placement| membership.choose_owner(at(0), placement, &[]);
        assert_eq!(choose(Placement::after(&owned_by(2, FeatureLevel::V1))), Some(node(1)));
        assert_eq!(choose(Placement::after(&owned_by(2, FeatureLevel::V2))), None);
        assert_eq!(choose(Placement::NEW_WORLD), Some(node(2)));
        assert!(membership.is_reconciler(at(0), node(2)));
        let levels = [1, 2, 3].map(|process| membership.feature_level(process));
        assert_eq!(levels, [Some(FeatureLevel::V1), Some(FeatureLevel::V2), None]);
    }

    #[test]
    fn a_guard_stays_until_its_process_is_long_gone_and_has_no_worlds() {
        let (mut membership, at) = two_nodes();
        membership.apply(at(0), &Key::Node(node(1).guard()), 3, b"1");
        membership.apply(at(0), &Key::Node(NodeId::NOBODY.guard()), 4, b"1");
        assert_eq!((membership.members().count(), membership.needless_guards()), (2, vec![]));
        membership.apply(at(0), &Key::Node(node(1)), 5, &[]);
        assert_eq!(membership.needless_guards(), []);
        assign(&mut membership, at(0), 6, owned_by(1, FeatureLevel::V2));
        membership.mark_purged(&Key::Node(node(1)), 5);
        assert_eq!(membership.needless_guards(), []);
        assign(&mut membership, at(0), 7, owned_by(2, FeatureLevel::V2));
        assert_eq!(membership.needless_guards(), [(node(1).guard(), 3)]);
    }

    #[test]
    fn an_owner_without_a_lease_is_departed_until_its_worlds_are_reassigned() {
        let (mut membership, at) = two_nodes();
        assign(&mut membership, at(0), 3, owned_by(1, FeatureLevel::V1));
        assert_eq!(membership.departed_owners(), []);
        membership.apply(at(1), &Key::Node(node(1)), 4, &[]);
        assert_eq!(membership.departed_owners(), [node(1)]);
        assign(&mut membership, at(2), 5, owned_by(2, FeatureLevel::V1));
        assert_eq!(membership.departed_owners(), []);
        assert_eq!(membership.assignments_of(node(2))[0].1.epoch, 5);
    }

    #[test]
    fn a_node_has_failed_only_if_it_was_suspected_before_it_lost_its_entry() {
        let (mut membership, at) = two_nodes();
        let mut detector = FailureDetector::default();
        renew(&mut membership, at(4_000), 2, 3);
        assert!(detector.poll(at(5_000), &membership).is_empty());
        membership.apply(at(5_100), &Key::Node(node(1)), 4, &[]);
        membership.apply(at(5_100), &Key::Node(node(2)), 5, &[]);
        assert_eq!(detector.poll(at(5_200), &membership), [1]);

        // A request that still has the old assignment must not wait for that process again.
        assert_eq!(detector.poll(at(5_400), &membership), [1]);
        assert!(detector.clone().poll(at(10_200), &membership).is_empty());
        renew(&mut membership, at(5_500), 1, 6);
        assert!(detector.poll(at(5_600), &membership).is_empty());
    }

    #[test]
    fn a_process_that_has_joined_again_in_its_next_term_has_not_failed() {
        let (mut membership, at) = two_nodes();
        let mut detector = FailureDetector::default();
        assert!(detector.poll(at(5_000), &membership).is_empty());
        membership.apply(at(5_100), &Key::Node(node(1)), 4, &[]);
        let next_term = Key::Node(NodeId { term: 1, ..node(1) });
        membership.apply(at(5_150), &next_term, 5, &serde_json::to_vec(&info(1)).unwrap());
        assert!(detector.poll(at(5_200), &membership).is_empty());
    }
}
