//! Takes an HTTP request to the owner of its world, runs it there, and brings the response back.

mod body;
mod executor;
mod forwarder;

pub use self::{
    body::RequestBody,
    executor::RequestHandler,
    forwarder::{ForwardOptions, RequestForwarder},
};
pub(crate) use self::{executor::RequestExecutor, forwarder::Forwarder};
