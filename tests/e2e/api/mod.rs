//! The HTTP API.

mod access;
mod bad_input;
mod connections;
mod encodings;
mod events;
mod input;
mod limits;
mod objects;
mod openapi;
mod pictures;
mod preconditions;
mod roles;
mod screens;
mod sounds;
mod worlds;

use serde_json::Value;

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().expect("a list").iter().map(|item| item[field].clone()).collect()
}
