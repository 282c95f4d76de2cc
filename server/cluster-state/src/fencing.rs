//! The rules by which an owner writes a world's journal, so that no earlier owner and no older release can.
//!
//! - Each message names the one that it follows, and JetStream refuses it if that is not the last. So once a new writer
//!   has added a claim, no earlier writer can add anything.
//! - A writer reads the journal, confirms its assignment, and only then adds the claim. A later owner was assigned after
//!   that confirmation, so either its claim comes second, or this one is refused. An empty journal has no message to
//!   name, and may be empty again after a later owner has come and gone, so there the confirmation follows the claim.
//! - The assignment is raised to a message's feature level before that message is sent, and is lowered only after a
//!   message of a lower level is stored.
//!
//! ```text
//! claim ─► Reading ─► Confirming ◄─► Raising
//!             │ empty     ▼             │
//! write ──────┴─────► Publishing ◄──────┘      a write above the assignment's level begins with Confirming
//!                         ▼
//!                     Rechecking ─► Lowering    only after the claim of an empty journal, or if the level has fallen
//! ```

use spritecast_engine::FeatureLevel;

use super::entry::Assignment;

/// What the driver has to ask of NATS. Any action may also be answered by [`Message::Failed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Read the whole journal. Answered by [`Message::Journal`].
    ReadJournal,
    /// Read the world's entry from the bucket itself. Answered by [`Message::Assignment`].
    ReadAssignment,
    /// Write the world's entry if its revision is this `epoch`. Answered by [`Message::AssignmentWritten`] or
    /// [`Message::Conflict`].
    WriteAssignment(Assignment),
    /// Add the claim or the write, marked with `level`, if `after` is the sequence number of the journal's last message.
    /// Answered by [`Message::Published`] or [`Message::Conflict`].
    Publish { after: u64, level: FeatureLevel },
}

/// The answer to an [`Action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// The sequence number of the journal's last message, or 0, and that message's level.
    Journal {
        last_sequence: u64,
        level: FeatureLevel,
    },
    Assignment(Option<Assignment>),
    AssignmentWritten,
    Published {
        sequence: u64,
    },
    Conflict,
    /// NATS could not be asked, or answered with an error. The action may have taken effect all the same.
    Failed,
}

/// What comes next in a claim or a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Perform(Action),
    /// The journal is claimed, or the write is stored and may be answered.
    Done,
    /// The world has another owner, or none.
    Fenced,
    /// The message may or may not be stored. A new claim will tell.
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Reading,
    Confirming,
    Raising,
    Publishing,
    Rechecking,
    Lowering,
}

/// One writer's hold on one journal.
///
/// It makes one claim or write at a time. Its driver may abandon one by beginning the next, and must then never deliver
/// the answer to the abandoned action.
#[derive(Clone, Debug)]
pub struct Fence {
    assignment: Assignment,
    stage: Stage,
    is_claimed: bool,
    last_sequence: u64,
    /// The level of the message that is being added.
    level: FeatureLevel,
    /// A level below which the assignment is certain not to be. `None` while that is unknown, since a write of the
    /// assignment may still be on its way.
    assigned_level: Option<FeatureLevel>,
}

impl Fence {
    /// A writer for the owner that `assignment` names. It has to claim the journal before it can write.
    pub fn new(assignment: Assignment) -> Self {
        let (stage, level) = (Stage::Reading, FeatureLevel::V1);
        Self { assignment, stage, is_claimed: false, last_sequence: 0, level, assigned_level: None }
    }

    pub fn begin_claim(&mut self) -> Step {
        *self = Self::new(self.assignment);
        Step::Perform(Action::ReadJournal)
    }

    /// Begins to add a message, after which it takes `level` to read the journal.
    pub fn begin_write(&mut self, level: FeatureLevel) -> Step {
        if !self.is_claimed {
            return Step::Failed;
        }
        self.level = level;
        if self.must_raise() { self.read_assignment(Stage::Confirming) } else { self.publish() }
    }

    pub fn handle(&mut self, message: Message) -> Step {
        match (self.stage, message) {
            (Stage::Reading, Message::Journal { last_sequence, level }) => {
                (self.last_sequence, self.level) = (last_sequence, level);
                if last_sequence == 0 { self.publish() } else { self.read_assignment(Stage::Confirming) }
            }
            (Stage::Confirming, Message::Assignment(found)) => match self.own(found) {
                None => Step::Fenced,
                Some(found) if self.must_raise() => self.write_assignment(Stage::Raising, found),
                Some(found) => {
                    self.assigned_level = Some(found.level).filter(FeatureLevel::is_default);
                    self.publish()
                }
            },
            (Stage::Raising, Message::AssignmentWritten) => {
                self.assigned_level = Some(self.level);
                self.publish()
            }
            // The other write may be an earlier one of this owner, whose answer was lost.
            (Stage::Raising, Message::Conflict) => self.read_assignment(Stage::Confirming),
            (Stage::Publishing, Message::Published { sequence }) => {
                self.is_claimed = self.last_sequence != 0;
                self.last_sequence = sequence;
                if self.assigned_level == Some(self.level) {
                    return Step::Done;
                }
                self.read_assignment(Stage::Rechecking)
            }
            (Stage::Rechecking, Message::Assignment(found)) => self.recheck(found),
            (Stage::Lowering, Message::AssignmentWritten) => {
                self.assigned_level = Some(self.level);
                Step::Done
            }
            // The message is stored, and an assignment that is too high does no harm.
            (Stage::Rechecking | Stage::Lowering, _) if self.is_claimed => Step::Done,
            _ => Step::Failed,
        }
    }

    fn recheck(&mut self, found: Option<Assignment>) -> Step {
        let Some(found) = self.own(found) else { return if self.is_claimed { Step::Done } else { Step::Fenced } };
        self.is_claimed = true;
        if found.level.max(self.level) > FeatureLevel::V1 {
            return self.write_assignment(Stage::Lowering, found);
        }
        self.assigned_level = Some(FeatureLevel::V1);
        Step::Done
    }

    fn own(&self, found: Option<Assignment>) -> Option<Assignment> {
        found.filter(|found| found.has_same_owner(&self.assignment))
    }

    fn must_raise(&self) -> bool {
        self.level > self.assigned_level.unwrap_or(FeatureLevel::V1)
    }

    fn read_assignment(&mut self, stage: Stage) -> Step {
        self.stage = stage;
        Step::Perform(Action::ReadAssignment)
    }

    fn write_assignment(&mut self, stage: Stage, found: Assignment) -> Step {
        (self.stage, self.assigned_level) = (stage, None);
        Step::Perform(Action::WriteAssignment(Assignment { level: self.level, ..found }))
    }

    fn publish(&mut self) -> Step {
        self.stage = Stage::Publishing;
        Step::Perform(Action::Publish { after: self.last_sequence, level: self.level })
    }
}

#[cfg(test)]
mod tests {
    use super::{Action::*, Step::Perform, *};
    use crate::entry::NodeId;

    const V1: FeatureLevel = FeatureLevel::V1;
    const V2: FeatureLevel = FeatureLevel::V2;
    const OWN: Assignment = Assignment { node: NodeId { process: 7, term: 0 }, incarnation: 1, level: V1, epoch: 3 };
    const OTHER: Assignment = Assignment { node: NodeId { process: 7, term: 1 }, epoch: 4, ..OWN };

    /// A writer whose claim is the message 6.
    fn claimed() -> Fence {
        let mut fence = Fence::new(OWN);
        assert_eq!(fence.begin_claim(), Perform(ReadJournal));
        assert_eq!(fence.handle(Message::Journal { last_sequence: 5, level: V1 }), Perform(ReadAssignment));
        assert_eq!(fence.handle(Message::Assignment(Some(OWN))), Perform(Publish { after: 5, level: V1 }));
        assert_eq!(fence.handle(Message::Published { sequence: 6 }), Step::Done);
        fence
    }

    #[test]
    fn a_former_owner_adds_nothing_to_a_journal_that_it_has_read_again() {
        let mut fence = claimed();
        fence.begin_claim();
        fence.handle(Message::Journal { last_sequence: 9, level: V1 });
        assert_eq!(fence.handle(Message::Assignment(Some(OTHER))), Step::Fenced);
        assert_eq!(fence.begin_write(V1), Step::Failed);
    }

    #[test]
    fn the_claim_of_an_empty_journal_counts_only_once_the_assignment_is_confirmed() {
        for (answer, step) in [
            (Message::Assignment(Some(OWN)), Step::Done),
            (Message::Assignment(None), Step::Fenced),
            (Message::Failed, Step::Failed),
        ] {
            let mut fence = Fence::new(OWN);
            fence.begin_claim();
            fence.handle(Message::Journal { last_sequence: 0, level: V1 });
            assert_eq!(fence.handle(Message::Published { sequence: 1 }), Perform(ReadAssignment));
            assert_eq!(fence.handle(answer), step);
            assert_eq!(fence.begin_write(V1) == Step::Failed, step != Step::Done);
        }
    }

    #[test]
    fn the_level_is_raised_before_a_write_and_lowered_after_one() {
        let (mut fence, raised) = (claimed(), Assignment { level: V2, epoch: 8, ..OWN });
        assert_eq!(fence.begin_write(V2), Perform(ReadAssignment));
        let step = fence.handle(Message::Assignment(Some(OWN)));
        assert_eq!(step, Perform(WriteAssignment(Assignment { level: V2, ..OWN })));
        assert_eq!(fence.handle(Message::AssignmentWritten), Perform(Publish { after: 6, level: V2 }));
        assert_eq!(fence.handle(Message::Published { sequence: 7 }), Step::Done);
        assert_eq!(fence.begin_write(V2), Perform(Publish { after: 7, level: V2 }));
        assert_eq!(fence.handle(Message::Published { sequence: 8 }), Step::Done);

        assert_eq!(fence.begin_write(V1), Perform(Publish { after: 8, level: V1 }));
        assert_eq!(fence.handle(Message::Published { sequence: 9 }), Perform(ReadAssignment));
        let step = fence.handle(Message::Assignment(Some(raised)));
        assert_eq!(step, Perform(WriteAssignment(Assignment { level: V1, ..raised })));
        assert_eq!(fence.handle(Message::Failed), Step::Done);

        // That write may still arrive, so the entry is written again although it reads as high enough.
        assert_eq!(fence.begin_write(V2), Perform(ReadAssignment));
        assert_eq!(fence.handle(Message::Assignment(Some(raised))), Perform(WriteAssignment(raised)));
    }
}
