//! The tasks that every node runs: it renews its lease, watches the bucket, and reconciles. Like the real drivers, they
//! only carry out what the state machines decide.

use std::{rc::Rc, time::Instant};

use spritecast_cluster_state::{
    entry::{Assignment, Key, NodeInfo},
    lease::{Action, Lease, Message},
    limits::SUSPECT_TIMEOUT,
    membership::{Membership, Placement},
};
use spritecast_engine::FeatureLevel;

use crate::{
    defect::Defect,
    executor::unless,
    nats::Entry,
    owner,
    process::{Failed, Process},
};

pub fn start(process: &Rc<Process>) {
    process.spawn(renew_lease(Rc::clone(process)));
    process.spawn(reconcile(Rc::clone(process)));
}

/// Ends the process once it has resigned.
async fn renew_lease(process: Rc<Process>) {
    let mut driver = LeaseDriver::new(&process);
    let mut action = driver.lease.handle(process.now(), Message::Timeout);
    while let Some(deadline) = driver.lease.timeout() {
        let may_resign = !driver.lease.is_given_up();
        let resign = || (may_resign && process.is_leaving.get() && process.owned.borrow().is_none()).then_some(());
        let message = unless(resign, driver.next_message(action, deadline)).await.unwrap_or(Message::Resign);
        action = driver.lease.handle(process.now(), message);
        process.valid_until.set(driver.lease.valid_until());
        if process.node.replace(driver.lease.node()) != driver.lease.node() {
            process.wake_tasks();
        }
    }
    process.is_alive.set(false);
}

struct LeaseDriver<'a> {
    process: &'a Process,
    lease: Lease,
    info: Rc<[u8]>,
    /// The revision that a write made after the driver had given it up.
    late_answer: Option<u64>,
}

impl<'a> LeaseDriver<'a> {
    fn new(process: &'a Process) -> Self {
        let (name, level) = (process.id.to_string().parse().unwrap(), process.level);
        let info =
            NodeInfo { name, relay: false, max_worlds: 9, is_short_of_memory: false, viewers: 0, load: 0.0, level };
        let (lease, info) = (Lease::new(process.now(), process.id), serde_json::to_vec(&info).unwrap().into());
        Self { process, lease, info, late_answer: None }
    }

    async fn next_message(&mut self, action: Option<Action>, deadline: Instant) -> Message {
        let Some(action) = action else {
            self.process.sleep_until(deadline).await;
            return Message::Timeout;
        };
        let answer = self.perform(action, deadline).await;
        answer.unwrap_or(if self.process.now() < deadline { Message::Failed } else { Message::Timeout })
    }

    async fn perform(&mut self, action: Action, deadline: Instant) -> Result<Message, Failed> {
        let (process, key) = (self.process, Key::Node(self.lease.node()));
        let (revision, value) = match action {
            Action::Repair => return Ok(Message::RepairEnded),
            Action::Read => {
                let request = process.send(move |simulation| simulation.bucket.borrow().read(&key));
                let Entry { revision, value } = process.receive(&request, deadline).await?;
                return Ok(if value.is_empty() { Message::Absent } else { Message::Present { revision } });
            }
            Action::Write { revision } => (revision, Rc::clone(&self.info)),
            Action::Delete { revision } => (revision, Rc::default()),
        };
        if let Some(revision) = self.late_answer.take() {
            return Ok(Message::Written { revision });
        }
        let request = process.send(move |simulation| simulation.compare_and_swap(&key, revision, value));
        let answer = process.receive(&request, deadline).await;
        if process.simulation.has(Defect::AbandonedAnswerIsDelivered) {
            self.late_answer = request.0.take().flatten().map(|entry| entry.revision);
        }
        Ok(match answer? {
            Some(entry) if entry.value.is_empty() => Message::Absent,
            Some(entry) => Message::Written { revision: entry.revision },
            None => Message::Conflict,
        })
    }
}

async fn reconcile(process: Rc<Process>) {
    let (simulation, mut watch_worked_at) = (&process.simulation, None);
    loop {
        process.sleep(simulation.below(500)).await;
        if process.watched_bucket.get() == Some(simulation.bucket_number.get()) {
            watch_worked_at = Some(process.now());
        } else if watch_worked_at.is_none_or(|time| process.now() > time + SUSPECT_TIMEOUT) {
            // Until here the process has trusted a copy that no longer changes.
            process.membership.borrow_mut().set_watched(false);
            load_bucket(&process).await.ok();
        }
        let own = process.membership.borrow().assignment(&simulation.world);
        match own {
            Some(assignment) if assignment.node == process.node.get() => owner::accept(&process, assignment),
            None if process.level > FeatureLevel::V1 => drop(assign_if_unassigned(&process).await),
            _ => {}
        }
        if process.has_valid_lease() && process.membership.borrow().is_reconciler(process.now(), process.node.get()) {
            revoke_expired_leases(&process).await.ok();
            reassign_orphans(&process).await.ok();
        }
    }
}

async fn load_bucket(process: &Process) -> Result<(), Failed> {
    process.request(|_| ()).await?;
    let (simulation, mut membership) = (&process.simulation, Membership::default());
    membership.set_watched(true);
    process.membership.replace(membership);
    simulation.bucket.borrow().entries.iter().for_each(|(key, entry)| process.learn(key, entry));
    process.watched_bucket.set(Some(simulation.bucket_number.get()));
    Ok(())
}

/// What a node does with a request that would create the world.
async fn assign_if_unassigned(process: &Process) -> Result<(), Failed> {
    let simulation = &process.simulation;
    let entry = process.read(&simulation.world_key()).await?;
    if !entry.value.is_empty() {
        return Ok(());
    }
    let journal = process.request(|simulation| *simulation.journal.borrow()).await?;
    let incarnation = simulation.below(u64::MAX);
    let was_lost = entry.revision == 0 && journal.last_sequence > 0;
    let assignment = if was_lost && !simulation.has(Defect::LostWorldIsAssignedAtOnce) {
        Assignment::unowned(incarnation, journal.level)
    } else {
        let chosen = process.membership.borrow().choose_owner(process.now(), Placement::NEW_WORLD, &[]);
        Assignment { node: chosen.ok_or(Failed)?, incarnation, level: journal.level, epoch: entry.revision }
    };
    process.write_assignment(assignment).await.map(drop)
}

async fn revoke_expired_leases(process: &Process) -> Result<(), Failed> {
    let expired = process.membership.borrow().expired(process.now());
    for (node, mut member) in expired {
        if process.simulation.has(Defect::RevocationIgnoresRevision) {
            member.revision = process.read(&Key::Node(node)).await?.revision;
        }
        process.write(&Key::Node(node), member.revision, &[]).await?;
    }
    Ok(())
}

async fn reassign_orphans(process: &Process) -> Result<(), Failed> {
    let departed = process.membership.borrow().departed_owners();
    for node in departed.into_iter().filter(|_| !process.simulation.has(Defect::OrphansAreNotReassigned)) {
        let orphan = process.membership.borrow().orphans_of(process.now(), node).pop();
        if let Some((_, assignment)) = orphan
            && process.read(&Key::Node(node)).await?.value.is_empty()
        {
            owner::reassign(process, &assignment).await?;
        }
    }
    Ok(())
}
