//! Reads the `Idempotency-Key` header, and hashes the request that it came with. The service does the rest.

use std::sync::{Arc, OnceLock};

use axum::http::{HeaderName, request::Parts};
use spritecast_runtime::IdempotencyKey;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    problem::{IDEMPOTENCY_KEY, Problem},
    upload::Upload,
};
use crate::limits::KEY_BYTES;

/// [`IDEMPOTENCY_KEY`] as a header map has it, which saves parsing the name for each lookup.
pub(super) static KEY_HEADER: HeaderName = HeaderName::from_static("idempotency-key");

/// The key of a write whose body has not been read yet.
pub(super) struct KeyHeader {
    key: Vec<u8>,
    /// A hash of the method, the path and the query.
    target_hash: u64,
    body_hash: Arc<OnceLock<u64>>,
}

impl KeyHeader {
    /// `None` if the request has no key, or is a read.
    pub fn parse(Parts { method, uri, headers, .. }: &Parts, upload: &mut Upload) -> Result<Option<Self>, Problem> {
        let mut keys = headers.get_all(&KEY_HEADER).iter();
        let Some(key) = keys.next().filter(|_| !method.is_safe()) else { return Ok(None) };
        if !(1..=KEY_BYTES).contains(&key.len()) || keys.any(|other| other != key) {
            let cure = format!("send one key of 1 to {KEY_BYTES} characters, such as a UUID");
            return Err(Problem::malformed(format!("{IDEMPOTENCY_KEY}: it is empty, too long or given twice; {cure}")));
        }
        let query: Vec<_> = uri.query().unwrap_or_default().split('&').filter(|it| !it.starts_with("token=")).collect();
        let target_hash = xxh3_64(format!("{method} {}?{}", uri.path(), query.join("&")).as_bytes());
        Ok(Some(Self { key: key.as_bytes().into(), target_hash, body_hash: upload.hash_when_read() }))
    }

    /// Call this once the route has read the body. A route that takes no body ignores one here too.
    pub fn with_body(self) -> IdempotencyKey {
        let body_hash = self.body_hash.get().unwrap_or(&0);
        IdempotencyKey { key: self.key, request_hash: xxh3_64_with_seed(&body_hash.to_le_bytes(), self.target_hash) }
    }
}
