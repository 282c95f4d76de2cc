//! Runs worlds in real time, behind one [`WorldService`] that knows no transport.
//!
//! This crate holds the world actors and their scheduler, the memory budget, the journal, and the traits through which
//! a [store](store::Store) and [worlds on other nodes](RemoteWorlds) are plugged in. It may not touch HTTP, SQLite or
//! NATS.
//!
//! It is internal to `spritecast-server`, and not a stable interface.

mod actor;
mod caller;
mod encoder_pool;
mod erased;
mod error;
mod fair_queue;
pub mod journal;
pub mod limits;
mod lock;
mod low_priority;
pub mod memory;
mod metrics;
mod precondition;
mod rate;
mod receipts;
mod registry;
mod remote;
pub mod scene;
mod service;
mod session;
mod sound;
mod status;
pub mod store;
mod view;

pub use self::{
    actor::{Ending, FrameReceiver, LocalSession, ViewerPermit, WorldHandle},
    caller::{Caller, Role, RoleTooLow},
    encoder_pool::EncoderPool,
    error::ServiceError,
    lock::lock,
    metrics::Metrics,
    precondition::{Conditions, Precondition, Presence, Resource, Unmet, Version, Versions},
    rate::RateLimiter,
    receipts::Receipts,
    registry::{RegistryConfig, WorldRegistry},
    remote::{NodeStatus, RemoteWorlds},
    service::{
        AssetSource, BatchOutcome, EncodedWrite, EventReader, IdempotencyKey, JoinedViewer, LockStep, PixelFormat, Put,
        RawFrame, Reply, Request, RequestMemory, ReservedPage, ServiceConfig, StepReads, Stepped, WorldService, Write,
    },
    session::{Arrival, ViewerControl, ViewerNotice, ViewerSession},
    sound::FrameSounds,
    status::{Status, TickStats, WorldMetrics},
    view::{Frame, FrameSource, ViewRequest, ViewSource, WorldLink},
};
