//! The routes about the server itself.

use axum::{
    http::{StatusCode, header},
    response::Response,
};
use serde::Serialize;
use serde_json::Value;

use crate::{
    http::{
        answer::{Answer, Json, respond},
        call::Call,
        problem::Problem,
        query::NoQuery,
    },
    metrics::Scrape,
};
use spritecast_runtime::memory::OutgoingBytes;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

/// The server serves.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Health {
    /// Always `ok`.
    status: &'static str,
}

pub(super) async fn health(_: Call, _: NoQuery, (): ()) -> Result<Json<Health>, Problem> {
    Ok(Json::new(&Health { status: "ok" }))
}

pub(super) async fn description(_: Call, _: NoQuery, (): ()) -> Result<Json<Value>, Problem> {
    Ok(Json::from_text(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.json"))))
}

/// The metrics, with their media type.
pub(super) struct MetricsPage(&'static str, String);

impl Answer for MetricsPage {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        respond(self.0, outgoing.track(self.1.into()))
    }
}

pub(super) async fn metrics(call: Call, _: NoQuery, (): ()) -> Result<MetricsPage, Problem> {
    if call.grant.is_confined() {
        let detail = "the metrics tell of every world, and the token is for some; send one that lists no worlds";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    let worlds = call.service().world_metrics(&call.grant.caller).await?;
    let (length, budget) = (worlds.len(), call.service().budget().clone());
    let scrape = Scrape::new(call.app.metrics.clone(), budget, worlds, call.app.streams.counters());
    let accepted = call.head.headers.get(header::ACCEPT).and_then(|types| types.to_str().ok());
    let is_open = accepted.is_some_and(|types| types.contains("application/openmetrics-text"));
    let write = move || match is_open {
        true => MetricsPage(OPEN_METRICS, scrape.into_open_metrics()),
        false => MetricsPage(PROMETHEUS_TEXT, scrape.into_prometheus_text()),
    };
    Ok(call.memory.run_blocking_if_long(length, write).await?)
}
