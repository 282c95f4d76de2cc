//! Reads a request's body within a size limit, a time-out and the memory budget.

use std::{
    pin::Pin,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    body::{Body, BodyDataStream, Bytes, HttpBody},
    http::{HeaderMap, StatusCode, header},
};
use encoding_rs::Encoding;
use futures_util::{FutureExt, Stream, StreamExt, future::BoxFuture};
use spritecast_documents::text;
use spritecast_runtime::{RequestMemory, memory::Priority};
use tokio::time::timeout;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    encoding::{self, Compression},
    problem::Problem,
};
use crate::limits::LINGER;

/// A body that has not been read yet. As a stream it gives the parts with no limit, for passing them on to a reader who
/// enforces one.
pub(super) struct Upload {
    /// `None` once the body has ended.
    rest: Option<BodyDataStream>,
    announced_length: Option<u64>,
    /// The client has sent `Expect: 100-continue`, and sends no body until the first read asks for it.
    waits_for_continue: bool,
    compression: Result<Option<Compression>, Problem>,
    charset: Option<&'static Encoding>,
    stall_timeout: Duration,
    hash: Option<Arc<OnceLock<u64>>>,
    memory: RequestMemory,
}

/// A whole body, and the reservation that covers it.
#[derive(Clone)]
pub(super) struct Received {
    pub bytes: Vec<u8>,
    pub memory: RequestMemory,
    /// What the request says that its text is in, if that is no form of Unicode.
    charset: Option<&'static Encoding>,
}

impl Received {
    /// The same body as text in Unicode. One that is in Unicode already stays so, whatever its `charset` says: some clients
    /// always name Latin-1.
    pub async fn into_unicode(self) -> Result<Self, Problem> {
        let Some(charset) = self.charset else { return Ok(self) };
        let Self { bytes, memory, .. } = self;
        let recode = move |memory: &RequestMemory| {
            memory.blocking_reserve_more(Priority::Growth, 3 * bytes.len())?;
            let is_unicode = text::decode(&bytes).is_ok();
            Ok::<_, Problem>(if is_unicode { bytes } else { charset.decode(&bytes).0.into_owned().into_bytes() })
        };
        Ok(Self { bytes: memory.run_blocking(recode).await?, memory, charset: None })
    }
}

impl Upload {
    pub fn new(body: Body, headers: &HeaderMap, stall_timeout: Duration, memory: RequestMemory) -> Self {
        let content_length = || headers.get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok();
        Self {
            announced_length: body.size_hint().exact().or_else(content_length),
            rest: (!body.is_end_stream()).then(|| body.into_data_stream()),
            waits_for_continue: headers.contains_key(header::EXPECT),
            compression: Compression::of(headers),
            charset: encoding::charset(headers),
            stall_timeout,
            hash: None,
            memory,
        }
    }

    /// The same body, which [`Self::read`] leaves compressed.
    pub fn without_unpacking(mut self) -> Self {
        self.compression = Ok(None);
        self
    }

    pub fn memory(&self) -> &RequestMemory {
        &self.memory
    }

    /// A cell that [`Self::read`] fills with the hash of the body.
    pub fn hash_when_read(&mut self) -> Arc<OnceLock<u64>> {
        Arc::clone(self.hash.get_or_insert_default())
    }

    /// The length that the client has announced.
    pub fn length(&self) -> Option<usize> {
        self.announced_length.map(|bytes| bytes.try_into().unwrap_or(usize::MAX))
    }

    /// Reads a body of at most `limit` bytes, also once it is unpacked. `limit_of` ends the error: what the limit is for, and how to stay within it.
    #[inline(never)]
    pub fn read(self, limit: usize, limit_of: &'static str) -> BoxFuture<'static, Result<Received, Problem>> {
        Box::pin(self.read_all(limit, limit_of))
    }

    async fn read_all(mut self, limit: usize, limit_of: &str) -> Result<Received, Problem> {
        let too_large = || {
            let detail = format!("the body is past the limit of {limit} bytes for {limit_of}");
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
        };
        let (announced, compression) = (self.length().unwrap_or(0), self.compression.clone()?);
        if announced > limit {
            return Err(too_large());
        }
        self.memory.reserve(Priority::Growth, announced).await?;
        let mut bytes = Vec::with_capacity(announced);
        while let Some(part) = self.next_part().await? {
            let needed = bytes.len() + part.len();
            if needed > limit {
                return Err(too_large());
            }
            if needed > bytes.capacity() {
                // While the buffer grows, the old and the new one both exist.
                let capacity = limit.min(2 * needed);
                self.memory.reserve(Priority::Growth, bytes.len() + capacity).await?;
                bytes.reserve_exact(capacity - bytes.len());
            }
            bytes.extend_from_slice(&part);
        }
        if let Some(compression) = compression.filter(|_| !bytes.is_empty()) {
            let unpack = move |memory: &RequestMemory| compression.unpack(&bytes, limit, memory);
            bytes = self.memory.run_blocking(unpack).await?.ok_or_else(too_large)?;
        }
        if let Some(hash) = &self.hash {
            hash.get_or_init(|| xxh3_64(&bytes));
        }
        Ok(Received { bytes, memory: self.memory.clone(), charset: self.charset })
    }

    /// The next part of the body, or `None` at its end. The caller has to limit what it keeps.
    pub async fn next_part(&mut self) -> Result<Option<Bytes>, Problem> {
        self.waits_for_continue = false;
        let Some(mut rest) = self.rest.take() else { return Ok(None) };
        // A small body has come with its head, and needs no timer.
        let part = match rest.next().now_or_never() {
            Some(part) => part,
            None => timeout(self.stall_timeout, rest.next()).await.map_err(|_| self.stalled())?,
        };
        let part = part.transpose().map_err(|_| Problem::malformed("the body was cut off; send it again"))?;
        self.rest = part.is_some().then_some(rest);
        Ok(part)
    }

    fn stalled(&self) -> Problem {
        let limit = self.stall_timeout;
        let detail = format!("the body stalled past the limit of {limit:?}; send as many bytes as Content-Length says");
        Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
    }
}

impl Stream for Upload {
    type Item = Result<Bytes, axum::Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.waits_for_continue = false;
        self.rest.as_mut().map_or(Poll::Ready(None), |rest| rest.poll_next_unpin(context))
    }
}

impl Drop for Upload {
    /// Discards the rest of a body that was refused. Many clients read the answer only once they have sent everything,
    /// and would not see it if the connection were closed on them.
    fn drop(&mut self) {
        if let Some(mut rest) = self.rest.take().filter(|_| !self.waits_for_continue) {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = rest.next().await {} }));
        }
    }
}
