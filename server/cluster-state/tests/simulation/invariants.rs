//! What has to hold in every run, as an observer with true time sees it.

use spritecast_cluster_state::entry::Assignment;

use crate::process::Simulation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// Two processes would both answer for the world at one moment.
    TwoOwners,
    /// The journal, or a process that would answer a read, lacks a write that was answered.
    WriteLost,
    /// The world is assigned to a process that cannot read its journal.
    OwnerTooOld,
    /// No write was answered in a long time without faults.
    NoProgress,
}

/// Time alone only ends leases, so it is enough to call this after each step of any task.
pub fn check(simulation: &Simulation) -> Result<(), Violation> {
    let (answered, journal) = (simulation.answered.get(), simulation.journal.borrow());
    let processes = simulation.processes.borrow();
    let mut served = processes.iter().filter_map(|process| process.served_writes());
    let first = served.next();
    if served.next().is_some() {
        return Err(Violation::TwoOwners);
    } else if first.into_iter().chain([journal.writes]).any(|writes| answered & !writes != 0) {
        return Err(Violation::WriteLost);
    }
    let Some(Assignment { node, .. }) = simulation.assignment.get() else { return Ok(()) };
    let is_too_old = processes.iter().any(|process| process.id == node.process && process.level < journal.level);
    if is_too_old { Err(Violation::OwnerTooOld) } else { Ok(()) }
}
