//! Joins the parts of a long message.

use std::borrow::Cow;

use crate::limits::MAX_BODY_BYTES;
use crate::wire::error::{DecodeError, ensure_at_most};

/// The start of a body that is arriving in parts.
#[derive(Default)]
pub(super) struct Parts(Vec<u8>);

impl Parts {
    pub(super) fn add(&mut self, part: &[u8]) -> Result<(), DecodeError> {
        ensure_at_most((self.0.len() + part.len()) as u64, MAX_BODY_BYTES, "a message's size")?;
        self.0.extend(part);
        Ok(())
    }

    /// Returns the whole body: the parts received so far, followed by `rest`.
    pub(super) fn join<'a>(&mut self, rest: &'a [u8]) -> Result<Cow<'a, [u8]>, DecodeError> {
        if self.0.is_empty() {
            return Ok(Cow::Borrowed(rest));
        }
        self.add(rest)?;
        Ok(Cow::Owned(std::mem::take(&mut self.0)))
    }
}
