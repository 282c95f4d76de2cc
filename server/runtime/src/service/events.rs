//! Reads a world's events page by page, and waits for new ones.

use std::time::Duration;

use spritecast_engine::{EventPage, EventQuery, World};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{WorldService, request::Request};
use crate::{
    actor::WorldHandle,
    caller::Role,
    error::ServiceError,
    limits::{EVENT_PAGE_SHARE, EVENT_STREAM_BYTES, EVENT_STREAM_PAGE_BYTES, UNTRACKED_BYTES},
    memory::{Category, Priority, Reservation},
};

/// A page takes so many times the bytes of its events: for them, and for their text in a buffer that may be half empty.
const PAGE_FACTOR: usize = 3;

/// A cursor in the events of one world.
pub struct EventReader {
    world: WorldHandle,
    query: EventQuery,
    shutdown: CancellationToken,
    /// Covers the buffers of a stream.
    reservation: Reservation,
}

/// A page of events, and the memory for it and for its text.
pub struct ReservedPage {
    pub page: EventPage,
    pub reservation: Reservation,
}

impl WorldService {
    /// A reader for a stream of the events that `query` selects.
    pub fn event_reader(&self, request: &Request, query: EventQuery) -> Result<EventReader, ServiceError> {
        let reader = self.open_events(request, EventQuery { max_bytes: Some(EVENT_STREAM_PAGE_BYTES), ..query })?;
        reader.reservation.grow(Priority::Essential, EVENT_STREAM_BYTES)?;
        Ok(reader)
    }

    /// One page of events, as [`EventReader::next_page`] gives it.
    pub async fn events(
        &self,
        request: &Request,
        query: EventQuery,
        wait: Duration,
    ) -> Result<EventPage, ServiceError> {
        let max_bytes = Some(self.budget().limit() / EVENT_PAGE_SHARE);
        let mut reader = self.open_events(request, EventQuery { max_bytes, ..query })?;
        if !wait.is_zero() {
            // A long poll keeps its connection, and must not take the last of those that writes arrive on.
            self.budget().check_for(Category::Reads, Priority::Essential, 0)?;
        }
        let ReservedPage { page, reservation } = reader.next_page(wait).await?;
        let bytes = reservation.bytes() / PAGE_FACTOR;
        drop(reservation);
        request.memory.reserve(Priority::Essential, bytes).await?;
        Ok(page)
    }

    /// Below the role `control`, a reader gets no input but the caller's own, and nothing of private objects.
    fn open_events(&self, request: &Request, query: EventQuery) -> Result<EventReader, ServiceError> {
        let (world, caller) = (self.open(request, Role::Play)?, &request.caller);
        let input_only_of = (caller.role < Role::Control).then(|| caller.name.iter().cloned().collect());
        let (shutdown, reservation) = (self.inner.shutdown.clone(), self.budget().reservation(Category::Reads));
        let query = EventQuery { input_only_of, clearance: caller.clearance(), ..query };
        Ok(EventReader { world, query, shutdown, reservation })
    }
}

/// Reads a page that is shorter the less room readers have. It is reserved for at once, so that the next reader in the
/// world's mailbox finds that much less.
fn read_page(world: &World, query: EventQuery, reservation: Reservation) -> ReservedPage {
    let room = reservation.budget().available_for(Category::Reads, Priority::Essential);
    let affordable = (room / (2 * PAGE_FACTOR)).max(UNTRACKED_BYTES);
    let page = world.events(&EventQuery { max_bytes: query.max_bytes.map(|max| max.min(affordable)), ..query });
    reservation.force_grow(PAGE_FACTOR * page.events.iter().map(|event| event.memory()).sum::<usize>());
    ReservedPage { page, reservation }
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
    pub async fn next_page(&mut self, wait: Duration) -> Result<ReservedPage, ServiceError> {
        let deadline = Instant::now() + wait;
        loop {
            let (query, reservation) = (self.query.clone(), self.reservation.budget().reservation(Category::Reads));
            let page = self.world.read(move |world| read_page(world, query, reservation)).await?;
            // A number beyond the present goes back to it, as in `seek`.
            self.query.after = page.page.next;
            if !page.page.events.is_empty() || Instant::now() >= deadline {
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
