//! A node's place in NATS: its connections, the cluster's streams, the lease bucket, and its own lease.
//!
//! | module | job |
//! |---|---|
//! | `connection` | connects; creates the streams and keeps them within their limits |
//! | `subject`, `bucket` | reads one subject of a stream; reads, writes and watches the lease bucket |
//! | `lease` | renews this node's lease |
//!
//! This crate is not optimised, since nearly all that it does is rare and waits for the network. A future is compiled in
//! the crate that awaits it. So the rare calls return boxed futures, and [`Nats::publish_within`], which every stored write
//! takes, does not.
//!
//! It is internal to `spritecast-server`, and not a stable interface. It may not touch journals or requests.

mod backoff;
mod bucket;
mod connection;
mod lease;
pub mod limits;
mod random;
mod subject;

use spritecast_cluster_state as state;

pub use self::{
    backoff::Backoff,
    bucket::{Entry, LeaseBucket},
    connection::{BLOB_STORE, JOURNAL_PREFIX, JoinError, Nats, NatsConfig, NatsError, Purpose, Quota, WriteError},
    lease::{CurrentTerm, LeaseRenewer, NodeReporter, Term},
    random::random_id,
    subject::SubjectReader,
};
