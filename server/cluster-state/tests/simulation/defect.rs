//! The defects that a test plants in the drivers or in the model of NATS, to show that the simulation would find them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    ClocksDriftTooFar,
    AbandonedAnswerIsDelivered,
    RevocationIgnoresRevision,
    LostWorldIsAssignedAtOnce,
    JournalIgnoresSequence,
    AssignmentIsNotConfirmed,
    AbsenceIsNotConfirmed,
    GuardIsNotWritten,
    LevelIsNotRaised,
    OrphansAreNotReassigned,
}
