//! The tasks of the world's owner: one drives its ownership, and one takes writes and drives the journal's fence.

use std::{
    cell::{Cell, RefCell, RefMut},
    rc::Rc,
};

use spritecast_cluster_state::{
    entry::Assignment,
    fencing::{self, Fence, Step},
    membership::Placement,
    ownership::{Action, Message, Ownership, Phase},
};
use spritecast_engine::FeatureLevel;

use crate::{
    defect::Defect,
    executor::unless,
    nats::{Journal, JournalMessage, Writes},
    process::{Failed, OwnedWorld, Process},
};

/// Begins to own the world, unless the process does already or is leaving.
pub fn accept(process: &Rc<Process>, assignment: Assignment) {
    if process.owned.borrow().is_some() || process.is_leaving.get() {
        return;
    }
    let (state, action) = Ownership::begin();
    process.owned.replace(Some(OwnedWorld { assignment, state, is_unassigned: false, writes: None }));
    let owner = Rc::new(Owner { process: Rc::clone(process), assignment, writer: RefCell::new(None) });
    process.spawn(Rc::clone(&owner).drive(action));
    process.spawn(owner.take_writes());
}

pub async fn reassign(process: &Process, previous: &Assignment) -> Result<(), Failed> {
    let Some(current) = process.confirm(previous).await? else { return Ok(()) };
    let chosen = process.membership.borrow().choose_owner(process.now(), Placement::after(&current), &[]);
    process.write_assignment(Assignment { node: chosen.ok_or(Failed)?, ..current }).await.map(drop)
}

struct Owner {
    process: Rc<Process>,
    assignment: Assignment,
    /// The writer of the latest claim.
    writer: RefCell<Option<Rc<Writer>>>,
}

struct Writer {
    fence: RefCell<Fence>,
    /// The journal as far as NATS has confirmed it.
    journal: Cell<Journal>,
    is_fenced: Cell<bool>,
}

impl Owner {
    /// `None` once this ownership has ended.
    fn world(&self) -> Option<RefMut<'_, OwnedWorld>> {
        let is_own = |owned: &&mut OwnedWorld| owned.assignment == self.assignment;
        RefMut::filter_map(self.process.owned.borrow_mut(), |owned| owned.as_mut().filter(is_own)).ok()
    }

    fn state(&self) -> Ownership {
        self.world().unwrap().state.clone()
    }

    fn set_writes(&self, writes: Option<Writes>) {
        if let Some(mut world) = self.world() {
            world.writes = writes;
        }
    }

    fn exists(&self) -> bool {
        self.world().is_some_and(|world| world.writes.is_some())
    }

    fn replace_writer(&self, next: Option<Rc<Writer>>) {
        if let Some(previous) = self.writer.replace(next) {
            previous.is_fenced.set(true);
        }
    }

    async fn drive(self: Rc<Self>, first_action: Action) {
        let (process, mut action) = (&self.process, Some(first_action));
        while self.state().phase() != Phase::Ended {
            let before = self.state();
            let interruption = || match () {
                () if before.is_active() && process.node.get() != self.assignment.node => Some(Message::LeaseEnded),
                () if before.is_active() && self.world().unwrap().is_unassigned => Some(Message::Unassigned),
                () if before.is_active() && process.is_leaving.get() => Some(Message::Leaving),
                () if self.state().is_timeout_due(process.now()) => {
                    Some(Message::Timeout { world_exists: self.exists() })
                }
                () => None,
            };
            let (Ok(message) | Err(message)) = unless(interruption, self.perform(action)).await;
            process.simulation.trace(format_args!("{} owns: {message:?}", self.assignment.node));
            action = self.world().unwrap().state.handle(process.now(), message);
        }
        process.owned.take();
        process.wake_tasks();
    }

    async fn perform(&self, action: Option<Action>) -> Message {
        match action {
            None => {
                self.process.sleep_until(self.state().timeout().unwrap()).await;
                Message::Timeout { world_exists: self.exists() }
            }
            Some(Action::Recover { release_if_absent }) => {
                self.recover(release_if_absent).await.unwrap_or(Message::StoreUnavailable)
            }
            Some(Action::HandOver) => {
                // The writer is left running, as it is when a handover takes too long.
                reassign(&self.process, &self.assignment).await.ok();
                Message::HandedOver
            }
            Some(Action::Unload) => {
                self.replace_writer(None);
                Message::Unloaded
            }
        }
    }

    async fn recover(&self, release_if_absent: bool) -> Result<Message, Failed> {
        let process = &self.process;
        if process.confirm(&self.assignment).await?.is_none() {
            return Ok(Message::Unassigned);
        }
        let writer = self.claim_anew().await.map_err(|_| Failed)?;
        if writer.journal.get().writes != 0 {
            self.set_writes(Some(writer.journal.get().writes));
            process.simulation.coverage.borrow_mut().takeovers += 1;
            return Ok(Message::Recovered);
        }
        if self.write(&writer, JournalMessage::Base(0), FeatureLevel::V1).await.is_ok() {
            let base = writer.journal.get().last_sequence;
            process.request(move |simulation| simulation.journal.borrow_mut().delete_base(base)).await.ok();
        }
        if !release_if_absent {
            return Ok(Message::Recovered);
        }
        while let Some(current) = process.confirm(&self.assignment).await? {
            process.write(&process.simulation.world_key(), current.epoch, &[]).await?;
        }
        Ok(Message::Unassigned)
    }

    async fn take_writes(self: Rc<Self>) {
        let (process, simulation) = (&self.process, &self.process.simulation);
        while self.world().is_some() {
            process.sleep(simulation.below(1_000)).await;
            let may_write = process.is_authoritative() && simulation.writes_begun.get() < Writes::BITS;
            if !may_write || !self.world().is_some_and(|mut world| world.state.begin_write()) {
                continue;
            }
            // A request that is admitted may take any time to reach the journal, as an upload does.
            if simulation.below(if self.exists() { 16 } else { 3 }) == 0 {
                process.sleep(simulation.below(9_000)).await;
            }
            if self.world().is_some() && self.apply_write().await == Err(Step::Fenced) {
                simulation.coverage.borrow_mut().fenced_writers += 1;
                self.set_writes(None);
            }
            let world_exists = self.exists();
            if let Some(mut world) = self.world() {
                world.state.handle(process.now(), Message::WriteEnded { world_exists });
            }
            if !world_exists || process.is_leaving.get() {
                process.wake_tasks();
            }
        }
    }

    /// Stores a write, which creates the world if there is none. After a failure it claims the journal until that works,
    /// whether or not the lease is valid.
    async fn apply_write(&self) -> Result<(), Step> {
        let (process, simulation) = (&self.process, &self.process.simulation);
        let writer = self.writer.borrow().clone().filter(|_| self.exists());
        let writer = if let Some(writer) = writer { writer } else { self.claim_anew().await? };
        let (write, journal) = (1 << (simulation.writes_begun.get() % Writes::BITS), writer.journal.get());
        simulation.writes_begun.update(|count| count + 1);
        let (message, level) = match simulation.below(8) {
            0 => (JournalMessage::Segment(write), process.level),
            // The world is replaced by one that uses nothing new.
            1 => (JournalMessage::Base(journal.writes | write), FeatureLevel::V1),
            _ => (JournalMessage::Segment(write), journal.level),
        };
        let mut outcome = self.write(&writer, message, level).await;
        if outcome.is_ok() {
            simulation.answered.update(|answered| answered | write);
            simulation.coverage.borrow_mut().answered_writes += 1;
        }
        while outcome == Err(Step::Failed) {
            process.sleep(500).await;
            outcome = self.claim(&writer).await;
        }
        outcome?;
        self.set_writes(Some(writer.journal.get().writes).filter(|&writes| writes != 0));
        Ok(())
    }

    async fn claim_anew(&self) -> Result<Rc<Writer>, Step> {
        let fence = RefCell::new(Fence::new(self.assignment));
        let writer = Rc::new(Writer { fence, journal: Cell::default(), is_fenced: Cell::new(false) });
        self.replace_writer(Some(Rc::clone(&writer)));
        self.claim(&writer).await.map(|()| writer)
    }

    async fn claim(&self, writer: &Writer) -> Result<(), Step> {
        let step = writer.fence.borrow_mut().begin_claim();
        self.drive_fence(writer, step, JournalMessage::Claim).await
    }

    async fn write(&self, writer: &Writer, message: JournalMessage, level: FeatureLevel) -> Result<(), Step> {
        let step = writer.fence.borrow_mut().begin_write(level);
        self.drive_fence(writer, step, message).await
    }

    async fn drive_fence(&self, writer: &Writer, mut step: Step, message: JournalMessage) -> Result<(), Step> {
        while let Step::Perform(action) = step {
            let answer = if writer.is_fenced.get() { Err(Failed) } else { self.ask(writer, action, message).await };
            let answer = answer.unwrap_or(fencing::Message::Failed);
            self.process.simulation.trace(format_args!("{} {message:?}: {action:?}: {answer:?}", self.assignment.node));
            step = writer.fence.borrow_mut().handle(answer);
        }
        if step == Step::Fenced
            && !self.process.simulation.has(Defect::AbsenceIsNotConfirmed)
            && let Some(mut world) = self.world()
        {
            world.is_unassigned = true;
            self.process.wake_tasks();
        }
        match step {
            Step::Done => Ok(()),
            _ if writer.is_fenced.get() => Err(Step::Fenced),
            refusal => Err(refusal),
        }
    }

    async fn ask(
        &self,
        writer: &Writer,
        action: fencing::Action,
        message: JournalMessage,
    ) -> Result<fencing::Message, Failed> {
        use fencing::{Action::*, Message};
        let (process, simulation) = (&self.process, &self.process.simulation);
        Ok(match action {
            ReadJournal => {
                let journal = process.request(|simulation| *simulation.journal.borrow()).await?;
                if journal.level > process.level {
                    return Err(Failed);
                }
                writer.journal.set(journal);
                Message::Journal { last_sequence: journal.last_sequence, level: journal.level }
            }
            ReadAssignment => {
                let found = process.read_assignment().await?;
                let own = found.filter(|found| found.has_same_owner(&self.assignment)).or(Some(self.assignment));
                Message::Assignment(if simulation.has(Defect::AssignmentIsNotConfirmed) { own } else { found })
            }
            WriteAssignment(_) if simulation.has(Defect::LevelIsNotRaised) => Message::AssignmentWritten,
            WriteAssignment(assignment) => {
                simulation.coverage.borrow_mut().raised_levels +=
                    u64::from(assignment.level > writer.journal.get().level);
                if process.write_assignment(assignment).await? { Message::AssignmentWritten } else { Message::Conflict }
            }
            Publish { after, level } => {
                let published = process.request(move |simulation| {
                    let journal = &mut *simulation.journal.borrow_mut();
                    let after =
                        if simulation.has(Defect::JournalIgnoresSequence) { journal.last_sequence } else { after };
                    journal.publish(after, level, message)
                });
                let Some(sequence) = published.await? else { return Ok(Message::Conflict) };
                let mut journal = writer.journal.get();
                journal.publish(journal.last_sequence, level, message);
                journal.last_sequence = sequence;
                writer.journal.set(journal);
                Message::Published { sequence }
            }
        })
    }
}
