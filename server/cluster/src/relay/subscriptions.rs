//! Shares one frame subscriber among all who watch the same view of a world on this node.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures_util::future::BoxFuture;
use spritecast_engine::View;
use spritecast_runtime::{Frame, FrameSource, ServiceError, lock};
use tokio::sync::watch;

use super::frame_subscriber::{FrameSubscriber, LatestFrame, SubscriberContext};

/// The subscribers of one world.
pub(super) struct Subscriptions {
    context: SubscriberContext,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    /// Each with the number of its [`RelayedFrames`], which is never 0.
    by_view: HashMap<View, (FrameSubscriber, usize)>,
    /// Subscribers without a view, at most one more than have one. A view that scrolls is a new view at every step, and
    /// takes one of these, whose decoder has the images already.
    spare: Vec<FrameSubscriber>,
}

/// The frames of one view, for one reader.
pub(super) struct RelayedFrames {
    subscriptions: Arc<Subscriptions>,
    view: View,
    /// Frames with a lower serial were made before this reader subscribed, perhaps for another view.
    first_serial: u64,
    latest: watch::Receiver<LatestFrame>,
}

impl Subscriptions {
    pub fn new(context: SubscriberContext) -> Self {
        Self { context, pool: Mutex::default() }
    }

    pub fn watch(self: &Arc<Self>, view: View) -> RelayedFrames {
        let Pool { by_view, spare } = &mut *lock(&self.pool);
        let (subscriber, readers) = by_view
            .entry(view.clone())
            .or_insert_with(|| (spare.pop().unwrap_or_else(|| FrameSubscriber::start(&self.context)), 0));
        *readers += 1;
        // Even a view that is watched already is requested again, so that the first frame shows every earlier write.
        subscriber.request.send_modify(|request| request.advance(Some(&view)));
        let first_serial = subscriber.request.borrow().serial;
        let mut latest = subscriber.latest.clone();
        latest.mark_changed();
        RelayedFrames { subscriptions: Arc::clone(self), view, first_serial, latest }
    }

    fn unwatch(&self, view: &View) {
        let Pool { by_view, spare } = &mut *lock(&self.pool);
        let Some((subscriber, readers)) = by_view.remove(view) else { return };
        if readers > 1 {
            by_view.insert(view.clone(), (subscriber, readers - 1));
        } else {
            subscriber.request.send_modify(|request| request.advance(None));
            spare.push(subscriber);
            spare.truncate(by_view.len() + 1);
        }
    }
}

impl FrameSource for RelayedFrames {
    fn next(&mut self) -> BoxFuture<'_, Result<Frame, ServiceError>> {
        Box::pin(async {
            loop {
                self.latest.changed().await.map_err(|_| ServiceError::NoOwner)?;
                let latest = self.latest.borrow_and_update();
                if latest.serial >= self.first_serial {
                    return latest.frame.clone();
                }
            }
        })
    }
}

impl Drop for RelayedFrames {
    fn drop(&mut self) {
        self.subscriptions.unwatch(&self.view);
    }
}
