//! Connects the session's thread with the window's. The newest frame and the connection's status go to the window, and
//! the user's actions go to the session.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, Thread},
};

use spritecast_protocol::{Pointer, ViewRect, WorldRect};
use tokio::sync::mpsc;

use crate::client::Client;

/// Room for several seconds of input. The queue fills only if the session is stuck, and further actions are dropped.
const MAX_QUEUED_ACTIONS: usize = 1_024;

/// Something that the user did in the window, for the session to carry out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum UserAction {
    Pointer(Pointer),
    Key { code: &'static str, down: bool },
    ReleaseInput,
    SetView(WorldRect),
    TogglePause,
    Screenshot,
}

/// A decoded frame, in the window's pixel format.
pub(super) struct Frame {
    /// `0x00RRGGBB`, composited over black.
    pub pixels: Vec<u32>,
    pub view: WorldRect,
    pub world_size: [u32; 2],
    pub dirty: Vec<ViewRect>,
}

impl Default for Frame {
    fn default() -> Self {
        Self { pixels: Vec::new(), view: WorldRect::EMPTY, world_size: [0, 0], dirty: Vec::new() }
    }
}

impl Frame {
    pub fn size(&self) -> [usize; 2] {
        [self.view.width() as usize, self.view.height() as usize]
    }
}

/// The state of the session, for the window to show.
#[derive(Clone, Default)]
pub(super) struct Status {
    pub disconnected: bool,
    pub ended: bool,
    /// The bytes received over all connections.
    pub bytes: u64,
    /// A message for the title bar. The window receives each message once.
    pub notice: Option<String>,
}

#[derive(Default)]
struct Shared {
    /// The middle buffer of three. Each end swaps its own frame with this one, so neither waits for the other to draw
    /// or decode, and the buffers are reused.
    frame: Frame,
    has_new_frame: bool,
    status: Status,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The session's end of the channel. Dropping it closes the window.
pub(super) struct SessionEnd {
    shared: Arc<Mutex<Shared>>,
    window_thread: Thread,
    spare: Frame,
    actions: mpsc::Receiver<UserAction>,
}

/// The window's end of the channel. Dropping it ends the session.
pub(super) struct WindowEnd {
    shared: Arc<Mutex<Shared>>,
    actions: mpsc::Sender<UserAction>,
}

/// Creates both ends. Call this on the window's thread: each status update unparks the calling thread.
pub(super) fn open() -> (SessionEnd, WindowEnd) {
    let shared = Arc::default();
    let (sender, actions) = mpsc::channel(MAX_QUEUED_ACTIONS);
    let session =
        SessionEnd { shared: Arc::clone(&shared), window_thread: thread::current(), spare: Frame::default(), actions };
    (session, WindowEnd { shared, actions: sender })
}

impl SessionEnd {
    pub fn publish_frame(&mut self, client: &Client) {
        let Some(picture) = client.picture() else { return };
        let frame = &mut self.spare;
        frame.pixels.clear();
        frame.pixels.extend(picture.pixels().iter().map(|pixel| u32::from_be_bytes(pixel.0) >> 8));
        frame.dirty.clear();
        frame.dirty.extend(client.dirty());
        frame.view = client.view();
        frame.world_size = client.world_size();

        let mut shared = lock(&self.shared);
        std::mem::swap(&mut shared.frame, frame);
        shared.has_new_frame = true;
    }

    pub fn update_status(&self, change: impl FnOnce(&mut Status)) {
        change(&mut lock(&self.shared).status);
        self.window_thread.unpark();
    }

    /// Waits for the user's next action. Returns `None` once the window has closed.
    pub async fn next_action(&mut self) -> Option<UserAction> {
        self.actions.recv().await
    }
}

impl Drop for SessionEnd {
    fn drop(&mut self) {
        self.update_status(|status| status.ended = true);
    }
}

impl WindowEnd {
    /// Replaces `frame` if a newer one was published. Returns whether that happened, and the session's status.
    pub fn poll(&self, frame: &mut Frame) -> (bool, Status) {
        let mut shared = lock(&self.shared);
        let has_new_frame = std::mem::take(&mut shared.has_new_frame);
        if has_new_frame {
            std::mem::swap(&mut shared.frame, frame);
        }
        (has_new_frame, Status { notice: shared.status.notice.take(), ..shared.status })
    }

    pub fn send(&self, action: UserAction) {
        self.actions.try_send(action).ok();
    }
}
