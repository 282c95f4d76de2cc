//! The HTTP adapter of the world service.
//!
//! One table, in [`routes`], gives the router, the OpenAPI description, and for each route its role and the node that
//! answers it. A handler turns its request into one call of the service, and the result into an answer.

mod access;
mod answer;
mod app;
mod call;
mod connection;
mod dispatch;
mod encoding;
mod forward;
mod forwarded;
mod idempotency;
mod listener;
#[cfg(test)]
mod openapi;
mod payload;
mod preconditions;
mod problem;
mod query;
mod route;
mod routes;
mod upload;

pub use self::{
    access::{Access, AccessError, AccessFlags},
    app::App,
    forwarded::ForwardedHandler,
    listener::Listeners,
};
