//! Joins several servers into one cluster, on NATS JetStream. `docs/cluster.md` says what a cluster promises.
//!
//! ```text
//! request ─► any node ── RPC stream ──► the world's owner ─► world ─► journal ─► JetStream
//! viewers ◄─ any node ◄─ one RPC stream for each view ◄────────┘
//! ```
//!
//! This crate holds the ownership of worlds, the runtime's store on JetStream, and the transport
//! of requests, frames and input between nodes. It may not touch HTTP routes: it carries a request without knowing what
//! the request means, and hands it to the server's [`RequestHandler`].
//!
//! It is internal to `spritecast-server`, and not a stable interface.
//!
//! Its layers, of which each uses only those in the rows before it:
//!
//! | modules | job |
//! |---|---|
//! | `state`, `spritecast_nats` | the crates of state machines without I/O, and of the connections and the lease |
//! | `messages`, `rpc` | what nodes send each other; streams between nodes |
//! | `store` | journals on JetStream |
//! | `ownership` | runs the worlds that are assigned to this node |
//! | `reconciler`, `maintenance`, `forwarding`, `relay`, `listing` | failover; repairs; requests; viewers; the lists of nodes and worlds |
//! | `node` | wires the rest together |

mod forwarding;
mod limits;
mod listing;
mod maintenance;
mod messages;
mod node;
mod ownership;
mod reconciler;
mod relay;
mod rpc;
mod store;

pub use async_nats::ServerAddr;
use spritecast_cluster_state::{self as state, subject_name};
pub use spritecast_nats::NatsConfig;

pub use self::{
    forwarding::{ForwardOptions, RequestBody, RequestForwarder, RequestHandler},
    limits::{BODY_PART_BYTES, MIN_STORE_BYTES},
    messages::{ForwardedRequest, Headers},
    node::{Cluster, LocalServer, PendingNode},
};
