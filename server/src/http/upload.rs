//! A request's body as it arrives.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::{
    body::{Body, BodyDataStream, Bytes, HttpBody},
    http::{HeaderMap, StatusCode, header},
};
use futures_util::StreamExt;
use tokio::time::timeout;
use xxhash_rust::xxh3::xxh3_64;

use super::{Problem, tab::Tab};
use crate::{limits::LINGER, memory::Need};

pub(crate) struct Upload {
    /// There is none once it has ended.
    rest: Option<BodyDataStream>,
    announced: Option<u64>,
    /// The client sends nothing until it is asked to.
    held_back: bool,
    stall: Duration,
    digest: Option<Arc<OnceLock<u64>>>,
    tab: Tab,
}

/// A whole body, and the tab that it stands on.
pub(crate) struct Received {
    pub bytes: Vec<u8>,
    pub tab: Tab,
}

impl Upload {
    pub fn new(body: Body, headers: &HeaderMap, stall: Duration, tab: Tab) -> Self {
        let stated = || headers.get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok();
        let (announced, held_back) = (body.size_hint().exact().or_else(stated), headers.contains_key(header::EXPECT));
        Self {
            rest: (!body.is_end_stream()).then(|| body.into_data_stream()),
            announced,
            held_back,
            stall,
            digest: None,
            tab,
        }
    }

    pub fn tab(&self) -> &Tab {
        &self.tab
    }

    /// Gets the hash of the body, once that has been read.
    pub fn digest(&mut self) -> Arc<OnceLock<u64>> {
        Arc::clone(self.digest.get_or_insert_default())
    }

    /// How many bytes its sender says that it has.
    pub fn length(&self) -> Option<usize> {
        self.announced.map(|bytes| bytes.try_into().unwrap_or(usize::MAX))
    }

    /// The next bytes, for passing them on to a reader who keeps the limits. It is safe to cancel.
    pub async fn part(&mut self) -> Option<Result<Bytes, axum::Error>> {
        self.held_back = false;
        self.rest.as_mut()?.next().await
    }

    /// All of it. `limit` names `most`, and says how to stay within it.
    pub async fn bytes(mut self, most: usize, limit: &str) -> Result<Received, Problem> {
        let too_large = || {
            Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the body is past the limit of {most} bytes for {limit}"),
            )
        };
        let announced = self.length().unwrap_or(0);
        if announced > most {
            return Err(too_large());
        }
        self.tab.hold(Need::Growth, announced).await?;
        self.held_back = false;
        let mut bytes = Vec::with_capacity(announced);
        while let Some(mut rest) = self.rest.take() {
            let Some(part) = timeout(self.stall, rest.next()).await.map_err(|_| self.stalled())? else { break };
            let part = part.map_err(|_| Problem::malformed("the body was cut off; send it again"))?;
            self.rest = Some(rest);
            if bytes.len() + part.len() > most {
                return Err(too_large());
            }
            if bytes.len() + part.len() > bytes.capacity() {
                // While they are moved, the bytes are there twice.
                let capacity = most.min(2 * (bytes.len() + part.len()));
                self.tab.hold(Need::Growth, bytes.len() + capacity).await?;
                bytes.reserve_exact(capacity - bytes.len());
            }
            bytes.extend_from_slice(&part);
        }
        if let Some(digest) = &self.digest {
            digest.get_or_init(|| xxh3_64(&bytes));
        }
        Ok(Received { bytes, tab: self.tab.clone() })
    }

    fn stalled(&self) -> Problem {
        let detail =
            format!("the body stalled past the limit of {:?}; send as many bytes as Content-Length says", self.stall);
        Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
    }
}

impl Drop for Upload {
    /// Many clients read the answer only once they have sent everything. Hanging up on them would hide it.
    fn drop(&mut self) {
        if let Some(mut rest) = self.rest.take().filter(|_| !self.held_back) {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = rest.next().await {} }));
        }
    }
}
