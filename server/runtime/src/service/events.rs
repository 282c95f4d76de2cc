//! Reads a world's events page by page, and waits for new ones.

use std::time::Duration;

use spritecast_engine::{EventPage, EventQuery};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{WorldService, request::Request};
use crate::{actor::WorldHandle, caller::Role, error::ServiceError, memory::Priority};

/// A cursor in the events of one world.
pub struct EventReader {
    world: WorldHandle,
    query: EventQuery,
    shutdown: CancellationToken,
}

impl WorldService {
    /// A reader of the events that `query` selects. Below the role `control`, it gets no input but the caller's own.
    pub fn event_reader(&self, request: &Request, query: EventQuery) -> Result<EventReader, ServiceError> {
        let (world, caller) = (self.open(request, Role::Play)?, &request.caller);
        let input_only_of = (caller.role < Role::Control).then(|| caller.name.iter().cloned().collect());
        Ok(EventReader { world, query: EventQuery { input_only_of, ..query }, shutdown: self.inner.shutdown.clone() })
    }

    /// One page of events, as [`EventReader::next_page`] gives it.
    pub async fn events(
        &self,
        request: &Request,
        query: EventQuery,
        wait: Duration,
    ) -> Result<EventPage, ServiceError> {
        let page = self.event_reader(request, query)?.next_page(wait).await?;
        request.memory.reserve(Priority::Essential, size_of_val(&page.events[..])).await?;
        Ok(page)
    }
}

impl EventReader {
    /// The number of the event after which the next page starts.
    pub fn position(&self) -> u64 {
        self.query.after
    }

    /// Goes to just after the event `seq`, or with `None` to the present.
    ///
    /// A number beyond the present is from before a restart. It stands for the present too, since waiting for it would
    /// skip all new events.
    pub async fn seek(&mut self, seq: Option<u64>) -> Result<(), ServiceError> {
        let present = self.world.read(|world| world.seq()).await?;
        self.query.after = seq.map_or(present, |seq| seq.min(present));
        Ok(())
    }

    /// The next events. The page is empty only after `wait`, or if the server is stopping.
    pub async fn next_page(&mut self, wait: Duration) -> Result<EventPage, ServiceError> {
        let deadline = Instant::now() + wait;
        loop {
            let query = self.query.clone();
            let page = self.world.read(move |world| world.events(&query)).await?;
            self.query.after = self.query.after.max(page.next);
            if !page.events.is_empty() || Instant::now() >= deadline {
                return Ok(page);
            }
            tokio::select! {
                waited = self.world.event_after(self.query.after) => waited?,
                () = sleep_until(deadline) => return Ok(page),
                () = self.shutdown.cancelled() => return Ok(page),
            }
        }
    }
}
