//! What waits to be sent to one viewer, and the loop that sends it.
//!
//! While that loop has nothing to do it leaves its writer in the outbox, so that short frames can be sent without waking
//! the connection's task.

use std::{
    io,
    mem::take,
    pin::pin,
    sync::{Mutex, atomic::Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use spritecast_runtime::lock;
use tokio::{
    select,
    sync::Notify,
    time::{Instant, sleep},
};
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, OpCode};

use super::{
    close_reason::CloseReason,
    counters::StreamCounters,
    websocket::{BINARY, Writer},
};

/// A viewer that is behind gets no heartbeats. After this much silence, or up to a quarter more, it gets a ping,
/// which keeps proxies from closing the connection, and detects a viewer that is gone.
const PING_AFTER: Duration = Duration::from_secs(2);
const SILENCE_CHECKS: u32 = 4;

#[derive(Default)]
pub(super) struct Outbox {
    state: Mutex<State>,
    ready: Notify,
}

#[derive(Default)]
struct State {
    queued: Queued,
    /// Present while the loop waits.
    idle_writer: Option<Writer>,
    /// Whether frames have been sent since the loop last had the writer.
    has_sent: bool,
}

/// What has to be sent, in the order of the fields.
#[derive(Default)]
struct Queued {
    /// Only the newest control message counts.
    control: Option<Bytes>,
    messages: Vec<Bytes>,
    pong: Option<Bytes>,
    close_reason: Option<CloseReason>,
}

/// Drops the socket's write half if the loop is dropped while it waits, so that the outbox does not keep the socket open.
struct WriterGuard<'a>(&'a Outbox);

impl Drop for WriterGuard<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).idle_writer = None;
    }
}

impl Outbox {
    pub fn message_count(&self) -> usize {
        lock(&self.state).queued.messages.len()
    }

    /// They wait for a call of [`Self::send_now`].
    pub fn queue_messages(&self, messages: impl IntoIterator<Item = Bytes>) {
        lock(&self.state).queued.messages.extend(messages);
    }

    pub fn queue_control(&self, message: Bytes) {
        lock(&self.state).queued.control = Some(message);
        self.ready.notify_one();
    }

    pub fn queue_pong(&self, payload: Bytes) {
        lock(&self.state).queued.pong = Some(payload);
        self.ready.notify_one();
    }

    /// Ends the stream. Of several reasons, the first is sent.
    pub fn close(&self, reason: CloseReason) {
        lock(&self.state).queued.close_reason.get_or_insert(reason);
        self.ready.notify_one();
    }

    /// Sends the queued messages if that needs no waiting, and otherwise wakes the loop. Returns the bytes that the loop
    /// will not count.
    pub fn send_now(&self) -> usize {
        let State { queued, idle_writer, has_sent } = &mut *lock(&self.state);
        let writer = idle_writer.as_mut().filter(|_| queued.control.is_none());
        let Some((bytes, writer)) = writer.and_then(|writer| Some((writer.buffer_all(&queued.messages)?, writer)))
        else {
            self.ready.notify_one();
            return 0;
        };
        queued.messages.clear();
        *has_sent = true;
        if !writer.try_flush() {
            self.ready.notify_one();
        }
        bytes
    }

    /// Sends `hello` and then what is queued, until a close frame has been sent.
    pub async fn run(&self, mut writer: Writer, hello: &[u8], counters: &StreamCounters) -> io::Result<()> {
        let (mut bytes, _guard) = (writer.send(BINARY, hello).await?, WriterGuard(self));
        // The timer is not reset for each frame, which would cost more than checking a few times in the period.
        let (mut check, mut silent_checks) = (pin!(sleep(PING_AFTER / SILENCE_CHECKS)), 0);
        loop {
            writer.flush().await?;
            counters.bytes_sent.fetch_add(take(&mut bytes) as u64, Relaxed);
            lock(&self.state).idle_writer = Some(writer);
            let is_check = select! {
                biased;
                () = self.ready.notified() => false,
                () = &mut check => true,
            };
            let State { queued, idle_writer, has_sent } = take(&mut *lock(&self.state));
            writer = idle_writer.expect("only this loop takes the writer");
            if is_check {
                check.as_mut().reset(Instant::now() + PING_AFTER / SILENCE_CHECKS);
            }
            silent_checks = if is_check && !has_sent { silent_checks + 1 } else { 0 };
            if silent_checks == SILENCE_CHECKS {
                silent_checks = 0;
                bytes += writer.send(OpCode::Control(Control::Ping), &[]).await?;
            }
            for message in queued.control.into_iter().chain(queued.messages) {
                bytes += writer.send(BINARY, &message).await?;
            }
            if let Some(payload) = queued.pong {
                bytes += writer.send(OpCode::Control(Control::Pong), &payload).await?;
            }
            if let Some(reason) = queued.close_reason {
                tracing::debug!(ending = %reason, "a stream ends");
                writer.send(OpCode::Control(Control::Close), &reason.payload()).await?;
                return writer.shutdown().await;
            }
        }
    }
}
