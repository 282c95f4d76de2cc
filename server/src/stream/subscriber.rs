//! Where a channel and a connection meet: messages go one way, and acknowledgements the other.

use std::{
    collections::VecDeque,
    mem::{replace, take},
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
    time::Instant,
};

use bytes::Bytes;
use spritecast_protocol::{Cursor, DecodeError, Encoder, MessageKind, WorldRect};
use tokio::sync::Notify;

use super::{Resources, ending::Ending, lock};
use crate::limits::{QUEUED_MESSAGES, REFRESH_PERIOD};

/// One viewer, for as long as it is connected. It may pass from one channel to another.
#[derive(Default)]
pub(super) struct Subscriber {
    /// Held while encoding, so only channels take it.
    cursor: Mutex<Cursor>,
    desk: Mutex<Desk>,
    has_mail: Notify,
}

#[derive(Default)]
struct Desk {
    /// Rises with each change of channel.
    term: u64,
    mail: Mail,
    acknowledged: u32,
    /// The views of the frames on the way, and of the last that was acknowledged.
    underway: VecDeque<WorldRect>,
    seen: Option<WorldRect>,
    wants_refresh: bool,
    refreshed: Option<Instant>,
    is_owed_a_frame: bool,
    /// Its channel will turn to it anyway: it is new there, or has called since it was last served.
    is_expected: bool,
}

/// What a connection is to send, in this order.
#[derive(Default)]
pub(super) struct Mail {
    pub messages: Vec<Bytes>,
    pub pong: Option<Bytes>,
    pub ending: Option<Ending>,
}

/// A subscriber during its time with one channel.
#[derive(Clone)]
pub(super) struct Member {
    subscriber: Arc<Subscriber>,
    term: u64,
}

/// What a channel has for its members.
pub(super) struct Offer<'a> {
    pub encoder: &'a mut Encoder,
    pub view: WorldRect,
    pub resources: &'a Resources,
}

impl Subscriber {
    /// Ends its time with any other channel.
    pub fn enrol(self: &Arc<Self>) -> Member {
        let mut desk = lock(&self.desk);
        (desk.term, desk.is_owed_a_frame, desk.is_expected) = (desk.term + 1, true, true);
        Member { subscriber: Arc::clone(self), term: desk.term }
    }

    pub fn unsubscribe(&self) {
        lock(&self.desk).term += 1;
    }

    /// Says how many frames this covers that were not acknowledged before.
    pub fn acknowledge(&self, frames: u32) -> Result<usize, DecodeError> {
        let mut desk = lock(&self.desk);
        let count = frames.wrapping_sub(desk.acknowledged) as usize;
        if count > desk.underway.len() {
            return Err(DecodeError::Malformed("it acknowledges a frame that was not sent"));
        }
        let last = desk.underway.drain(..count).next_back();
        (desk.acknowledged, desk.seen) = (frames, last.or(desk.seen));
        Ok(count)
    }

    pub fn want_refresh(&self) {
        let mut desk = lock(&self.desk);
        (desk.wants_refresh, desk.is_owed_a_frame) = (true, true);
    }

    /// The member to serve, if it waits for a frame and its channel does not know yet.
    pub fn call(self: &Arc<Self>) -> Option<Member> {
        let mut desk = lock(&self.desk);
        let is_news = desk.is_owed_a_frame && !replace(&mut desk.is_expected, true);
        is_news.then(|| Member { subscriber: Arc::clone(self), term: desk.term })
    }

    /// The view of the picture that the viewer has before its eyes, which is what it points at.
    pub fn view(&self) -> Option<WorldRect> {
        let desk = lock(&self.desk);
        desk.seen.or(desk.underway.front().copied())
    }

    pub fn pong(&self, payload: Bytes) {
        lock(&self.desk).mail.pong = Some(payload);
        self.has_mail.notify_one();
    }

    /// The first reason stands.
    pub fn end(&self, ending: Ending) {
        lock(&self.desk).mail.ending.get_or_insert(ending);
        self.has_mail.notify_one();
    }

    /// It is safe to cancel, and may bring nothing.
    pub async fn mail(&self) -> Mail {
        self.has_mail.notified().await;
        take(&mut lock(&self.desk).mail)
    }
}

impl Member {
    /// Notes that there is a new frame, if so, and says whether an older one was owed already. `None` if it has left.
    pub fn fall_due(&self, new_frame: bool) -> Option<bool> {
        let mut desk = lock(&self.subscriber.desk);
        if desk.term != self.term {
            return None;
        }
        let was_behind = desk.is_owed_a_frame;
        desk.is_owed_a_frame |= new_frame;
        Some(was_behind)
    }

    pub fn want_refresh(&self) {
        let mut desk = lock(&self.subscriber.desk);
        (desk.wants_refresh, desk.refreshed, desk.is_owed_a_frame) = (true, None, true);
    }

    pub fn end(&self, ending: &Ending) {
        if self.fall_due(false).is_some() {
            self.subscriber.end(ending.clone());
        }
    }

    /// Queues what is due to it, if it has room.
    pub fn serve(&self, offer: &mut Offer) {
        let subscriber = &*self.subscriber;
        // Held until the messages are queued, so that those of its next channel come after them.
        let mut cursor = lock(&subscriber.cursor);
        if !self.brief(&mut cursor) {
            return;
        }
        let skipped = cursor.skipped_frames();
        let messages = offer.encoder.poll(&mut cursor);
        if messages.is_empty() {
            return;
        }
        let mut desk = lock(&subscriber.desk);
        if messages.iter().any(|message| matches!(MessageKind::of(message), Ok(MessageKind::Frame { .. }))) {
            desk.underway.push_back(offer.view);
            desk.is_owed_a_frame = desk.wants_refresh || desk.term != self.term;
            offer.resources.counters.frames_sent.fetch_add(1, Relaxed);
            offer.resources.counters.skipped_frames.fetch_add(cursor.skipped_frames() - skipped, Relaxed);
        }
        desk.mail.messages.extend(messages.into_iter().map(|message| offer.resources.outgoing.track(message)));
        drop(desk);
        subscriber.has_mail.notify_one();
    }

    /// Tells the cursor what the viewer has said, and answers whether to poll it.
    fn brief(&self, cursor: &mut Cursor) -> bool {
        let mut desk = lock(&self.subscriber.desk);
        if desk.term != self.term {
            return false;
        }
        desk.is_expected = false;
        if desk.wants_refresh && desk.refreshed.is_none_or(|time| time.elapsed() >= REFRESH_PERIOD) {
            (desk.wants_refresh, desk.refreshed) = (false, Some(Instant::now()));
            cursor.refresh();
        }
        cursor.acknowledge(desk.acknowledged).is_ok() && desk.mail.messages.len() < QUEUED_MESSAGES
    }
}
