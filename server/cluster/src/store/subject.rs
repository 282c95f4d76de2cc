//! Reading one subject of a stream, always from the stream's leader.
//!
//! A consumer would be quicker. But for minutes after a NATS server is lost, new consumers are still placed on it.

use std::ops::Range;

use async_nats::jetstream::{
    message::StreamMessage,
    stream::{RawMessageError, RawMessageErrorKind, Stream},
};
use futures_util::future::try_join_all;

use crate::nats::{Away, Nats};

/// A long stretch of a stream is read at this many places at once.
const LANES: u64 = 4;
const LEAST_LANE: u64 = 32;

pub(super) struct Subject<'a> {
    pub nats: &'a Nats,
    pub stream: &'a Stream,
    pub name: &'a str,
}

impl Subject<'_> {
    pub async fn last(&self) -> Result<Option<StreamMessage>, Away> {
        found(self.nats.attempt(self.stream.get_last_raw_message_by_subject(self.name)).await?)
    }

    /// Its messages in order, up to the one with this number in the stream.
    pub async fn up_to(&self, last: u64) -> Result<Vec<StreamMessage>, Away> {
        let Some(first) = self.next_in(1..last + 1).await? else { return Ok(Vec::new()) };
        let width = (last - first.sequence).div_ceil(LANES).max(LEAST_LANE);
        let mut lanes = Vec::new();
        for start in (first.sequence + 1..=last).step_by(width as usize) {
            lanes.push(self.all_in(start..(start + width).min(last + 1)));
        }
        let rest = try_join_all(lanes).await?;
        Ok(std::iter::once(first).chain(rest.into_iter().flatten()).collect())
    }

    async fn all_in(&self, mut numbers: Range<u64>) -> Result<Vec<StreamMessage>, Away> {
        let mut messages = Vec::new();
        while let Some(message) = self.next_in(numbers.clone()).await? {
            numbers.start = message.sequence + 1;
            messages.push(message);
        }
        Ok(messages)
    }

    async fn next_in(&self, numbers: Range<u64>) -> Result<Option<StreamMessage>, Away> {
        if numbers.is_empty() {
            return Ok(None);
        }
        let request = self.stream.raw_message_builder().sequence(numbers.start).next_by_subject(self.name);
        Ok(found(self.nats.attempt(request.send()).await?)?.filter(|message| message.sequence < numbers.end))
    }
}

fn found(answer: Result<StreamMessage, RawMessageError>) -> Result<Option<StreamMessage>, Away> {
    match answer {
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        answer => answer.map(Some).map_err(Away::because),
    }
}
