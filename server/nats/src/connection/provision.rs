//! Creates the cluster's streams, and gives each a `max_bytes`, so that one that fills up leaves room for the others.
//!
//! The limits are shares of one budget. Nodes may do this at the same time, and the limit of the object store, which is
//! set first, tells the later ones what the budget is.

use std::time::{Duration, Instant};

use async_nats::jetstream::{self, Context, ErrorCode, response::Response, stream::Config};
use serde_json::{Value, json};

use super::{error::NatsError, streams::configs};
use crate::{
    backoff::Backoff,
    limits::{DEFAULT_STORE_BYTES, LEASE_BUCKET_BYTES},
    random::random_id,
};

const DEFAULT_REPLICAS: usize = 3;
/// The limit of a new lease bucket, until the budget is known.
const FIRST_LEASE_BYTES: u64 = 256 << 10;
/// How long a node waits for another to find the budget, before it looks itself.
const BUDGET_WAIT: Duration = Duration::from_secs(2);
/// The shares of the budget, in sixteenths. The rest is for the leases.
const BLOB_SHARE: u64 = 11;
const JOURNAL_SHARE: u64 = 4;
/// A JetStream with up to this much room was limited on purpose, and the cluster takes most of it. Of a larger one it
/// takes a quarter, because JetStream's default limit follows the free disk, and may be lower after a restart.
const SMALL_CAPACITY: u64 = 1 << 30;
const MIN_CAPACITY: u64 = 1 << 20;

/// Why the streams are not ready.
pub(super) enum ProvisionError {
    Refused(jetstream::Error),
    Unreachable(NatsError),
}

impl ProvisionError {
    pub fn has_code(&self, code: ErrorCode) -> bool {
        matches!(self, Self::Refused(error) if error.error_code() == code)
    }

    /// Whether JetStream cannot reserve the `max_bytes` of a stream.
    pub fn is_lack_of_room(&self) -> bool {
        let codes = [
            ErrorCode::STORAGE_RESOURCES_EXCEEDED,
            ErrorCode::INSUFFICIENT_RESOURCES,
            ErrorCode::ACCOUNT_RESOURCES_EXCEEDED,
            ErrorCode::STREAM_MAX_STREAM_BYTES_EXCEEDED,
        ];
        codes.into_iter().any(|code| self.has_code(code))
    }
}

impl From<ProvisionError> for NatsError {
    fn from(error: ProvisionError) -> Self {
        match error {
            ProvisionError::Refused(error) => Self::new(error),
            ProvisionError::Unreachable(error) => error,
        }
    }
}

/// A stream that exists.
struct Existing {
    /// As JetStream gave it, so that an update keeps the settings that this client does not know.
    config: Value,
    bytes: u64,
}

impl Existing {
    fn limit(&self) -> Option<u64> {
        self.config["max_bytes"].as_u64().filter(|&limit| limit > 0)
    }
}

pub(super) struct Provisioner {
    pub jetstream: Context,
    pub replicas: Option<usize>,
}

impl Provisioner {
    /// Creates the missing streams, and limits those that have no limit. With a `budget`, it changes the limits to fit
    /// that. Returns false if JetStream has no room for a limit above what a stream holds, which then stays without one.
    pub async fn run(&self, budget: Option<u64>) -> Result<bool, ProvisionError> {
        let [leases, journal, blobs] = configs();
        // The mark makes JetStream refuse all but one of the nodes that create the bucket at once.
        let mark = format!("The leases of spritecast's nodes ({:x})", random_id());
        let lease_bucket = match self.find(&leases).await? {
            Some(existing) => existing,
            None => {
                self.create(&Config { description: Some(mark.clone()), ..leases.clone() }, FIRST_LEASE_BYTES).await?
            }
        };
        let (is_given, is_foreign) = (budget.is_some(), lease_bucket.config["description"] != mark);
        let stored = match !is_given && is_foreign && lease_bucket.limit().is_some() {
            true => self.await_budget(&blobs).await?,
            false => self.stored_budget(&blobs).await?,
        };
        let budget = match budget.or(stored) {
            Some(budget) => budget,
            None => {
                let capacity = self.find_capacity(&leases, &lease_bucket).await?;
                self.stored_budget(&blobs).await?.unwrap_or(default_budget(capacity))
            }
        };
        let sizes_leases = is_given || stored.is_none() || lease_bucket.limit() == Some(FIRST_LEASE_BYTES);
        let sixteenth = budget / 16;
        let limited = [
            self.limit(&leases, sixteenth.min(LEASE_BUCKET_BYTES), sizes_leases).await?,
            self.limit(&blobs, sixteenth * BLOB_SHARE, is_given).await?,
            self.limit(&journal, sixteenth * JOURNAL_SHARE, is_given).await?,
        ];
        Ok(!limited.contains(&false))
    }

    async fn stored_budget(&self, blobs: &Config) -> Result<Option<u64>, ProvisionError> {
        Ok(self.find(blobs).await?.and_then(|blobs| blobs.limit()).map(|limit| limit / BLOB_SHARE * 16))
    }

    /// Gives the node that has created the lease bucket time to find the budget. If two looked for it at once, JetStream
    /// would reserve room for both, and give back that of only one.
    async fn await_budget(&self, blobs: &Config) -> Result<Option<u64>, ProvisionError> {
        let (deadline, mut backoff) = (Instant::now() + BUDGET_WAIT, Backoff::default());
        loop {
            match self.stored_budget(blobs).await? {
                None if Instant::now() < deadline => backoff.wait().await,
                stored => return Ok(stored),
            }
        }
    }

    /// About the most bytes that JetStream would reserve. It does not tell a client, so ever lower limits are tried on
    /// the lease bucket.
    async fn find_capacity(&self, leases: &Config, existing: &Existing) -> Result<u64, ProvisionError> {
        let mut capacity = 4 * DEFAULT_STORE_BYTES;
        while capacity > MIN_CAPACITY.max(2 * existing.bytes) {
            match self.update(leases, existing, capacity).await {
                Err(error) if error.is_lack_of_room() => capacity = capacity / 4 * 3,
                other => return other.map(|()| capacity),
            }
        }
        Ok(capacity)
    }

    /// Creates a stream with this limit, or gives it the limit if it has none or `replaces` is set. Says whether the
    /// stream then has a limit.
    async fn limit(&self, config: &Config, limit: u64, replaces: bool) -> Result<bool, ProvisionError> {
        let Some(existing) = self.find(config).await? else { return self.create(config, limit).await.map(|_| true) };
        // Under a limit below what the stream holds, JetStream would drop its oldest messages.
        if let Some(present) = existing.limit() {
            let limit = limit.max(present.min(2 * existing.bytes));
            if replaces && limit != present {
                self.update(config, &existing, limit).await?;
            }
            return Ok(true);
        }
        for least in [2 * existing.bytes, existing.bytes / 2 * 3] {
            match self.update(config, &existing, limit.max(least)).await {
                Err(error) if error.is_lack_of_room() => {}
                other => return other.map(|()| true),
            }
        }
        Ok(false)
    }

    async fn find(&self, config: &Config) -> Result<Option<Existing>, ProvisionError> {
        match self.call("INFO", config, &json!({})).await {
            Err(error) if error.has_code(ErrorCode::STREAM_NOT_FOUND) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Unless the replicas are given, a lone NATS server gets a stream with one.
    async fn create(&self, config: &Config, limit: u64) -> Result<Existing, ProvisionError> {
        let body = |num_replicas| json!(Config { num_replicas, max_bytes: limit as i64, ..config.clone() });
        match self.call("CREATE", config, &body(self.replicas.unwrap_or(DEFAULT_REPLICAS))).await {
            Err(error) if self.replicas.is_none() && error.has_code(ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED) => {
                self.call("CREATE", config, &body(1)).await
            }
            other => other,
        }
    }

    async fn update(&self, config: &Config, existing: &Existing, limit: u64) -> Result<(), ProvisionError> {
        let mut body = existing.config.clone();
        body["max_bytes"] = limit.into();
        self.call("UPDATE", config, &body).await.map(drop)
    }

    async fn call(&self, verb: &str, config: &Config, body: &Value) -> Result<Existing, ProvisionError> {
        match self.jetstream.request(format!("STREAM.{verb}.{}", config.name), body).await {
            Ok(Response::<Value>::Ok(info)) => {
                Ok(Existing { config: info["config"].clone(), bytes: info["state"]["bytes"].as_u64().unwrap_or(0) })
            }
            Ok(Response::Err { error }) => Err(ProvisionError::Refused(error)),
            Err(error) => Err(ProvisionError::Unreachable(NatsError::new(error))),
        }
    }
}

fn default_budget(capacity: u64) -> u64 {
    (capacity.min(SMALL_CAPACITY) / 8 * 7).max(capacity / 4)
}
