//! The frames of one view, fetched once for all channels of this node that show it.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use spritecast_engine::View;
use spritecast_protocol::Decoder;
use tokio::{select, sync::watch};

use super::{
    feeder::{Aim, Lens, News},
    trail::{Found, Lost, Search, Trail},
};
use crate::{
    lock,
    pipe::{Broken, Pipe},
    reception::Ask,
};
use futures_util::{FutureExt, future::BoxFuture};
use spritecast_runtime::{Frame, FrameSource, ServiceError, WorldHandle, memory::Category};

/// A longer message may take longer to decode than other views should wait.
const LIGHT_BYTES: usize = 32 * 1024;

/// The newest frame, with the serial of the aim that it answers.
type Latest = (u64, Result<Frame, ServiceError>);

/// The taps of one world.
pub(super) struct Taps {
    trail: Arc<Trail>,
    rack: Mutex<Rack>,
}

#[derive(Default)]
struct Rack {
    /// Each with the number of its feeds, which is never 0.
    by_view: HashMap<View, (Tap, usize)>,
    /// A view that scrolls is a new one at every step. It takes a tap from here, which has the images already.
    spare: Vec<Tap>,
}

/// Dropping it ends its task.
struct Tap {
    aim: watch::Sender<Aim>,
    latest: watch::Receiver<Latest>,
}

/// The frames of one view. After an error other than [`ServiceError::Failed`] there are no more.
pub struct RelayFeed {
    taps: Arc<Taps>,
    view: View,
    serial: u64,
    latest: watch::Receiver<Latest>,
}

impl Taps {
    pub fn new(trail: &Arc<Trail>) -> Arc<Self> {
        Arc::new(Self { trail: Arc::clone(trail), rack: Mutex::default() })
    }

    pub fn watch(self: &Arc<Self>, view: View) -> RelayFeed {
        let Rack { by_view, spare } = &mut *lock(&self.rack);
        let (tap, feeds) =
            by_view.entry(view.clone()).or_insert_with(|| (spare.pop().unwrap_or_else(|| self.open()), 0));
        *feeds += 1;
        tap.aim.send_modify(|aim| aim.at(Some(&view)));
        let (serial, mut latest) = (tap.aim.borrow().serial, tap.latest.clone());
        latest.mark_changed();
        RelayFeed { taps: Arc::clone(self), view, serial, latest }
    }

    fn open(&self) -> Tap {
        let ((aim, aims), (publisher, latest)) =
            (watch::channel(Aim::default()), watch::channel((0, Err(ServiceError::NoOwner))));
        let task = Task { trail: Arc::clone(&self.trail), aims, latest: publisher, owners: 0 };
        self.trail.cluster.encoders.spawn(task.run());
        Tap { aim, latest }
    }
}

impl RelayFeed {
    /// It is safe to cancel.
    async fn recv(&mut self) -> Result<Frame, ServiceError> {
        loop {
            self.latest.changed().await.map_err(|_| ServiceError::NoOwner)?;
            if let (serial, news) = &*self.latest.borrow_and_update()
                && *serial >= self.serial
            {
                return news.clone();
            }
        }
    }
}

impl FrameSource for RelayFeed {
    fn next(&mut self) -> BoxFuture<'_, Result<Frame, ServiceError>> {
        self.recv().boxed()
    }
}

impl Drop for RelayFeed {
    fn drop(&mut self) {
        let Rack { by_view, spare } = &mut *lock(&self.taps.rack);
        let Some((tap, feeds)) = by_view.remove(&self.view) else { return };
        if feeds > 1 {
            by_view.insert(self.view.clone(), (tap, feeds - 1));
        } else {
            tap.aim.send_modify(|aim| aim.at(None));
            spare.push(tap);
            spare.truncate(by_view.len());
        }
    }
}

struct Task {
    trail: Arc<Trail>,
    aims: watch::Receiver<Aim>,
    latest: watch::Sender<Latest>,
    /// How often it has reached the world. Each time counts as a reset, which gives the viewers a fresh picture.
    owners: u64,
}

impl Task {
    async fn run(mut self) {
        let (shutdown, latest) = (self.trail.cluster.shutdown.clone(), self.latest.clone());
        let last_word = select! {
            () = latest.closed() => return,
            () = shutdown.cancelled() => ServiceError::ShuttingDown,
            () = self.follow() => ServiceError::Deleted,
        };
        latest.send_modify(|latest| *latest = (u64::MAX, Err(last_word)));
    }

    /// Returns when the world is deleted.
    async fn follow(&mut self) {
        let (trail, mut search) = (Arc::clone(&self.trail), Search::new());
        loop {
            self.owners += 1;
            let found = trail.find(&mut search, |world, birth| Ask::Frames { world, birth }).await;
            self.aims.mark_changed();
            let Err(lost) = match found {
                Ok(Found::Here(world, _)) => self.follow_here(world).await,
                Ok(Found::There(pipe)) => self.follow_there(pipe).await,
                Err(lost) => Err(lost),
            };
            if lost == Lost::Deleted {
                return trail.note_deletion();
            }
        }
    }

    async fn follow_here(&mut self, world: WorldHandle) -> Result<Infallible, Lost> {
        let mut lens = Lens::new(world);
        loop {
            select! {
                biased;
                frame = lens.next() => self.publish(lens.aim.serial, frame?),
                Ok(()) = self.aims.changed() => lens.turn(self.aims.borrow_and_update().clone()),
            }
        }
    }

    async fn follow_there(&mut self, pipe: Pipe) -> Result<Infallible, Lost> {
        let mut aims = self.aims.clone();
        let aiming = async {
            while aims.changed().await.is_ok() {
                let aim = aims.borrow_and_update().clone();
                pipe.send(&aim, &[]).await?;
            }
            Ok::<_, Broken>(())
        };
        select! {
            lost = self.listen(&pipe) => lost,
            // What has come before a pipe broke is still read.
            Ok(()) = aiming => Err(Lost::ForNow),
        }
    }

    async fn listen(&self, pipe: &Pipe) -> Result<Infallible, Lost> {
        let (mut decoder, reservation) =
            (Decoder::for_relay(), self.trail.cluster.worlds.budget().reservation(Category::Views));
        loop {
            let (news, message) = pipe.receive().await?;
            let mut is_sound = true;
            let mut decode = || is_sound = message.is_empty() || decoder.feed(&message).is_ok();
            let is_light = message.len() <= LIGHT_BYTES && !matches!(news, News::More);
            if is_light {
                decode()
            } else {
                self.trail.cluster.encoders.run_heavy(decode).await
            }
            reservation.force_resize(decoder.image_bytes() as usize);
            match news {
                _ if !is_sound => return Err(Lost::ForNow),
                News::More => {}
                News::Frame { serial, tick, paused, resets, halts } => {
                    let list = decoder.display_list().ok_or(Lost::ForNow)?;
                    self.publish(serial, Some(Frame { list, tick, paused, resets, halts }));
                }
                News::Failed => self.publish(self.aims.borrow().serial, None),
                News::Deleted => return Err(Lost::Deleted),
            }
        }
    }

    fn publish(&self, serial: u64, frame: Option<Frame>) {
        let frame = frame.map(|frame| Frame { resets: (self.owners << 32) + frame.resets, ..frame });
        self.latest.send_modify(|latest| *latest = (serial, frame.ok_or(ServiceError::Failed)));
    }
}
