//! Opens the data folder, and starts the worlds of a single server: the stored ones, and SCENE unless `main` is stored.

use std::{path::PathBuf, sync::Arc};

use futures_util::future::try_join_all;
use spritecast_api::parse_size;
use spritecast_engine::World;
use spritecast_runtime::{
    ServiceError, WorldRegistry,
    journal::{Recovered, Storage},
    store::{Store, StoreError},
};
use spritecast_storage::SqliteStore;

use crate::{Failure, MAIN, signals};

/// The flags about storage.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Storage")]
pub(crate) struct StorageFlags {
    /// Keep the worlds in this folder. A stored `main` wins over SCENE
    #[arg(long, env = "SPRITECAST_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// How much history to keep for `replay`, of all worlds together
    #[arg(long, env = "SPRITECAST_HISTORY", value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    pub history: usize,
}

impl StorageFlags {
    /// The store in the `--data` folder, if that flag is given.
    pub fn open(&self) -> Result<Option<Box<dyn Store>>, Failure> {
        let Some(folder) = &self.data else { return Ok(None) };
        signals::ignore_file_size_signal()?;
        Ok(Some(Box::new(SqliteStore::open(folder, self.history)?)))
    }
}

/// The worlds of a data folder. All are read before any is started, so that a damaged store is left as it is.
#[derive(Default)]
pub(crate) struct StoredWorlds(Vec<Recovered>);

impl StoredWorlds {
    pub async fn read(storage: Option<&Arc<Storage>>) -> Result<Self, Failure> {
        let Some(storage) = storage else { return Ok(Self::default()) };
        let read = async { try_join_all(storage.worlds().await?.into_iter().map(|name| storage.recover(name))).await };
        Ok(Self(read.await.map_err(|error| format!("cannot read the stored worlds: {}", error.cause()))?))
    }

    pub fn has_main(&self) -> bool {
        self.0.iter().any(|stored| stored.exists() && &**stored.name() == MAIN)
    }

    /// Starts the stored worlds, and then `new_main`. A stored `main` is paused if `pause_main` says so.
    pub async fn start(
        self,
        worlds: &WorldRegistry,
        new_main: Option<Box<World>>,
        pause_main: bool,
    ) -> Result<(), Failure> {
        let resume = |stored: Recovered| {
            let is_main = &**stored.name() == MAIN;
            worlds.resume(stored, pause_main && is_main)
        };
        try_join_all(self.0.into_iter().map(resume)).await?;
        let Some(world) = new_main else { return Ok(()) };
        match worlds.put(MAIN.parse()?, world).await {
            Err(ServiceError::Store(StoreError::Unavailable(cause))) => {
                Err(format!("cannot store the world {MAIN}: {cause}; make room, or give --data another folder").into())
            }
            put => Ok(put?),
        }
    }
}
