//! Keeps this node's lease: drives the [lease's state machine](crate::state::lease) against NATS, and tells the rest
//! of the node which term it is in and whether the lease is valid.

mod renewer;
mod reporter;
mod term;

pub use self::{
    renewer::LeaseRenewer,
    reporter::NodeReporter,
    term::{CurrentTerm, Term},
};
