//! Connects the session's thread with the window's. The newest frame and the connection's status go to the window, and
//! the user's actions go to the session.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, Thread},
};

use spritecast_protocol::{Modifiers, Navigation, Pointer, WorldRect};
use tokio::sync::mpsc;

use super::{
    frame::{Converter, Frame},
    map::MapMove,
};
use crate::{client::Client, receiver::Update};

/// Room for several seconds of input. The queue fills only if the session is stuck, and further actions are dropped.
const MAX_QUEUED_ACTIONS: usize = 1_024;

/// Something that the user did in the window, for the session to carry out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum UserAction {
    /// Pointer input, and the size of the picture to which its position refers.
    Pointer(Pointer, [usize; 2], Modifiers),
    Key {
        code: &'static str,
        down: bool,
        modifiers: Modifiers,
    },
    Typed(char),
    ReleaseInput,
    SetView(WorldRect),
    MoveMap(MapMove),
    /// The window has opened at this size, or has been given it.
    Resize([usize; 2]),
    TogglePause,
    Screenshot,
}

/// The state of the session, for the window to show.
#[derive(Clone, Default)]
pub(super) struct Status {
    pub disconnected: bool,
    pub ended: bool,
    pub navigation: Navigation,
    /// The view follows an object.
    pub is_following: bool,
    /// The size of the view is not the user's choice at the start, but that of a map or of the world's camera.
    pub is_steered: bool,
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
    converter: Converter,
    /// The last picture's size.
    size: [u32; 2],
    /// The view and the world's size that were last known.
    shown: (WorldRect, [u32; 2]),
    /// Whether `shown` belongs to the last picture.
    is_view_known: bool,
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
    let session = SessionEnd {
        shared: Arc::clone(&shared),
        window_thread: thread::current(),
        spare: Frame::default(),
        converter: Converter::default(),
        size: [0; 2],
        shown: (WorldRect::EMPTY, [0; 2]),
        is_view_known: false,
        actions,
    };
    (session, WindowEnd { shared, actions: sender })
}

impl SessionEnd {
    /// Passes the client's picture to the window, if the update has changed the picture or told what it shows.
    pub fn publish(&mut self, client: &Client, update: Update) {
        let Some(picture) = client.picture() else { return };
        let (size, shown) = (picture.bounds().size(), (client.view(), client.world_size()));
        // A picture that the server has drawn at a new zoom is explained only by the heartbeat that follows it.
        let is_same_zoom = std::mem::replace(&mut self.size, size) == size && client.stats().frames > 1;
        self.is_view_known = is_same_zoom || client.is_vector() || update == Update::Heartbeat;
        if update != Update::Frame && shown == self.shown {
            return;
        }
        if self.is_view_known {
            self.shown = shown;
        }
        self.converter.write(picture, client.dirty(), &mut self.spare);
        (self.spare.view, self.spare.world_size) = self.shown;

        let mut shared = lock(&self.shared);
        std::mem::swap(&mut shared.frame, &mut self.spare);
        shared.has_new_frame = true;
    }

    /// The view of the last picture, once it is known.
    pub fn view(&self) -> Option<WorldRect> {
        self.is_view_known.then_some(self.shown.0)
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
