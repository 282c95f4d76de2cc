//! Reads the messages of one subject of a stream, each with a request to the stream's leader.
//!
//! A consumer would be quicker. But for minutes after a NATS server is lost, JetStream still places new consumers on
//! it.

use std::ops::Range;

use async_nats::jetstream::{
    message::StreamMessage,
    stream::{RawMessageError, RawMessageErrorKind, Stream},
};
use futures_util::future::{BoxFuture, try_join_all};

use crate::connection::{Nats, NatsError};

/// A long range of sequence numbers is split into this many, which are read at once.
const CONCURRENT_RANGES: u64 = 4;
const MIN_RANGE_LENGTH: u64 = 32;

pub struct SubjectReader<'a> {
    pub nats: &'a Nats,
    pub stream: &'a Stream,
    pub subject: &'a str,
}

impl SubjectReader<'_> {
    pub fn last(&self) -> BoxFuture<'_, Result<Option<StreamMessage>, NatsError>> {
        Box::pin(async move {
            none_if_missing(self.nats.while_connected(self.stream.get_last_raw_message_by_subject(self.subject)).await?)
        })
    }

    /// The subject's messages in order, up to and including this sequence number of the stream.
    pub fn up_to(&self, last: u64) -> BoxFuture<'_, Result<Vec<StreamMessage>, NatsError>> {
        Box::pin(async move {
            let Some(first) = self.first_in(1..last + 1).await? else { return Ok(Vec::new()) };
            let length = (last - first.sequence).div_ceil(CONCURRENT_RANGES).max(MIN_RANGE_LENGTH);
            let mut reads = Vec::new();
            for start in (first.sequence + 1..=last).step_by(length as usize) {
                reads.push(self.all_in(start..(start + length).min(last + 1)));
            }
            let rest = try_join_all(reads).await?;
            Ok(std::iter::once(first).chain(rest.into_iter().flatten()).collect())
        })
    }

    async fn all_in(&self, mut sequences: Range<u64>) -> Result<Vec<StreamMessage>, NatsError> {
        let mut messages = Vec::new();
        while let Some(message) = self.first_in(sequences.clone()).await? {
            sequences.start = message.sequence + 1;
            messages.push(message);
        }
        Ok(messages)
    }

    /// The subject's first message among these sequence numbers.
    pub fn first_in(&self, sequences: Range<u64>) -> BoxFuture<'_, Result<Option<StreamMessage>, NatsError>> {
        Box::pin(async move {
            if sequences.is_empty() {
                return Ok(None);
            }
            let request = self.stream.raw_message_builder().sequence(sequences.start).next_by_subject(self.subject);
            let message = none_if_missing(self.nats.while_connected(request.send()).await?)?;
            Ok(message.filter(|message| message.sequence < sequences.end))
        })
    }
}

fn none_if_missing(answer: Result<StreamMessage, RawMessageError>) -> Result<Option<StreamMessage>, NatsError> {
    match answer {
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        answer => answer.map(Some).map_err(NatsError::new),
    }
}
