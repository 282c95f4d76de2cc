//! Between the session and the window: the newest frame goes one way, and requests go the other.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, Thread},
};

use tokio::sync::mpsc;

use crate::{Client, Pointer, ViewRect, WorldRect};

/// Seconds of input. Only a session that is stuck lets them pile up.
const WAITING_REQUESTS: usize = 1_024;

/// What the user asks of the session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Request {
    Pointer(Pointer),
    Key { code: &'static str, down: bool },
    Release,
    View(WorldRect),
    TogglePause,
    Screenshot,
}

/// A picture, as the window wants it.
pub(super) struct Frame {
    /// 0RGB, over black.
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

/// How the session is doing.
#[derive(Clone, Default)]
pub(super) struct Status {
    pub cut_off: bool,
    pub ended: bool,
    pub bytes: u64,
    /// Something to tell the user, once.
    pub notice: Option<String>,
}

#[derive(Default)]
struct Shared {
    /// Each end swaps its own frame with this one, so neither waits for the other, and no buffer is made anew.
    frame: Frame,
    is_fresh: bool,
    status: Status,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct SessionEnd {
    shared: Arc<Mutex<Shared>>,
    window: Thread,
    spare: Frame,
    requests: mpsc::Receiver<Request>,
}

/// Dropping it ends the session.
pub(super) struct WindowEnd {
    shared: Arc<Mutex<Shared>>,
    requests: mpsc::Sender<Request>,
}

/// Call it on the window's thread, which is unparked whenever there is news.
pub(super) fn pair() -> (SessionEnd, WindowEnd) {
    let (shared, (sender, requests)) = (Arc::default(), mpsc::channel(WAITING_REQUESTS));
    let session =
        SessionEnd { shared: Arc::clone(&shared), window: thread::current(), spare: Frame::default(), requests };
    (session, WindowEnd { shared, requests: sender })
}

impl SessionEnd {
    pub fn show(&mut self, client: &Client) {
        let Some(picture) = client.picture() else { return };
        let frame = &mut self.spare;
        frame.pixels.clear();
        frame.pixels.extend(picture.pixels().iter().map(|pixel| u32::from_be_bytes(pixel.0) >> 8));
        frame.dirty.clear();
        frame.dirty.extend(client.dirty());
        (frame.view, frame.world_size) = (client.view(), client.world_size());

        let mut shared = lock(&self.shared);
        std::mem::swap(&mut shared.frame, frame);
        shared.is_fresh = true;
    }

    pub fn report(&self, change: impl FnOnce(&mut Status)) {
        change(&mut lock(&self.shared).status);
        self.window.unpark();
    }

    /// There is none once the window has closed.
    pub async fn request(&mut self) -> Option<Request> {
        self.requests.recv().await
    }
}

impl Drop for SessionEnd {
    fn drop(&mut self) {
        self.report(|status| status.ended = true);
    }
}

impl WindowEnd {
    /// Brings `frame` up to date, and says whether that changed it.
    pub fn news(&self, frame: &mut Frame) -> (bool, Status) {
        let mut shared = lock(&self.shared);
        let is_fresh = std::mem::take(&mut shared.is_fresh);
        if is_fresh {
            std::mem::swap(&mut shared.frame, frame);
        }
        (is_fresh, Status { notice: shared.status.notice.take(), ..shared.status })
    }

    pub fn ask(&self, request: Request) {
        self.requests.try_send(request).ok();
    }
}
