//! The worlds that a server starts with: the stored ones, and SCENE unless `main` is among them.

use std::sync::Arc;

use futures_util::future::try_join_all;
use spritecast_engine::World;

use super::{Failure, serve::MAIN};
use crate::{
    limits::Limits,
    runtime::{Refusal, Worlds},
    storage::{Receipts, Recovered, Sqlite, Storage, StorageFlags, StoreError},
};

pub(super) fn open_storage(
    flags: &StorageFlags,
    receipts: &Arc<Receipts>,
    limits: &Limits,
) -> Result<Option<Arc<Storage>>, Failure> {
    let Some(folder) = &flags.data else { return Ok(None) };
    // With a handler in place, a limit on the size of files counts as a full disk, and does not end the process.
    #[cfg(unix)]
    drop(tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into())?);
    let store = Box::new(Sqlite::open(folder, flags.history)?);
    Ok(Some(Storage::new(store, flags.history, Arc::clone(receipts), limits.tuning())))
}

/// The stored worlds. All are read before any goes on, so that a damaged store is left as it is.
#[derive(Default)]
pub(super) struct Start(Vec<Recovered>);

impl Start {
    pub async fn read(storage: Option<&Arc<Storage>>) -> Result<Self, Failure> {
        let Some(storage) = storage else { return Ok(Self::default()) };
        let read = async { try_join_all(storage.worlds().await?.into_iter().map(|name| storage.recover(name))).await };
        Ok(Self(read.await.map_err(|error| format!("cannot read the stored worlds: {}", error.cause()))?))
    }

    pub fn has_main(&self) -> bool {
        self.0.iter().any(|stored| stored.exists() && &**stored.name() == MAIN)
    }

    /// `paused` is for a stored `main`.
    pub async fn run(self, worlds: &Worlds, new_main: Option<Box<World>>, paused: bool) -> Result<(), Failure> {
        let resume = |stored: Recovered| {
            let is_main = &**stored.name() == MAIN;
            worlds.resume(stored, paused && is_main)
        };
        try_join_all(self.0.into_iter().map(resume)).await?;
        let Some(world) = new_main else { return Ok(()) };
        match worlds.put(MAIN.parse()?, world, false).await {
            Err(Refusal::Store(StoreError::Unavailable(cause))) => {
                Err(format!("cannot store the world {MAIN}: {cause}; make room, or give --data another folder").into())
            }
            put => Ok(put.map(drop)?),
        }
    }
}
