//! The HTTP API. One table, in [`routes`], gives the router, the role that each route needs, and the description.

mod answer;
mod call;
mod connection;
mod dispatch;
mod idempotency;
mod listener;
mod openapi;
mod payload;
mod problem;
mod query;
mod route;
mod routes;
mod tab;
mod upload;

pub(crate) use self::{
    call::Call, dispatch::router, idempotency::Keys, listener::Listeners, problem::Problem, upload::Upload,
};
