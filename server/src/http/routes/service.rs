//! The routes about the server itself.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::http::{Call, Problem, answer::Json, openapi, query::NoQuery};

/// The server serves.
#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    /// Always `ok`.
    status: &'static str,
}

pub(super) async fn health(_: Call, _: NoQuery, (): ()) -> Result<Json<Health>, Problem> {
    Ok(Json::new(&Health { status: "ok" }))
}

pub(super) async fn description(call: Call, _: NoQuery, (): ()) -> Result<Json<Value>, Problem> {
    call.app.off_thread(|| Json::new(&openapi::document(&super::table()))).await
}
