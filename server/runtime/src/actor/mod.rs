//! One actor for each world.
//!
//! An actor owns its world, and runs in short time slices on the scheduler's threads. Everything else reaches the world
//! through a [`WorldHandle`], which puts a job in the actor's mailbox. So no lock is held during a tick.

mod departures;
mod frames;
mod handle;
mod hosted;
mod lifecycle;
mod mailbox;
mod memory;
mod pacer;
mod prelude;
mod report;
mod scheduler;
mod script_log;
mod viewers;
mod world_actor;

pub use self::{
    frames::FrameReceiver,
    handle::WorldHandle,
    lifecycle::Ending,
    viewers::{LocalSession, ViewerPermit},
};
pub(crate) use self::{
    handle::{Replacement, StepSummary, Uncommitted},
    hosted::{Change, HostedWorld},
    lifecycle::Lifecycle,
    mailbox::Mailbox,
    memory::memory_factor,
    prelude::Prelude,
    scheduler::Scheduler,
    viewers::{ViewerLimiter, Viewers},
    world_actor::WorldActor,
};
