//! The memory that one request holds.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::Problem;
use crate::{
    app::App,
    limits::SMALL_MEMORY,
    memory::{Full, Lease, Need, Use},
};

/// It is settled when the request has ended, and so has any work that its caller has hung up on. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Tab {
    app: Arc<App>,
    lease: Arc<Lease>,
}

impl Tab {
    pub fn new(app: &Arc<App>) -> Self {
        Self { app: Arc::clone(app), lease: Arc::new(Lease::new(Use::Requests)) }
    }

    pub fn bytes(&self) -> usize {
        self.lease.bytes()
    }

    /// Holds `bytes` in all. Caches give way before it is refused, and a little is never refused.
    pub async fn hold(&self, need: Need, bytes: usize) -> Result<(), Full> {
        if self.hold_at_once(need, bytes).is_ok() {
            return Ok(());
        }
        self.app.drop_caches().await;
        self.hold_at_once(need, bytes)
    }

    /// The same, without waiting for caches.
    pub fn hold_at_once(&self, need: Need, bytes: usize) -> Result<(), Full> {
        if bytes > SMALL_MEMORY {
            return self.lease.resize(need, bytes);
        }
        self.lease.set(bytes);
        Ok(())
    }

    /// The same, within [`Self::off_thread`].
    pub fn hold_now(&self, need: Need, bytes: usize) -> Result<(), Full> {
        Handle::current().block_on(self.hold(need, bytes))
    }

    /// Holds `bytes` more, within [`Self::off_thread`].
    pub fn add_now(&self, need: Need, bytes: usize) -> Result<(), Full> {
        self.hold_now(need, self.bytes().saturating_add(bytes))
    }

    /// [`App::off_thread`], for work that takes memory.
    pub async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let tab = self.clone();
        self.app.off_thread(move || work(&tab)).await?
    }
}
