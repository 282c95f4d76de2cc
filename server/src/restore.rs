//! The `restore` subcommand: sends the worlds of a data folder to a running server or cluster.

use std::path::PathBuf;

use spritecast_api::Limits;
use spritecast_documents::backup::save_backup;
use spritecast_engine::{World, spec::Name};
use spritecast_runtime::{
    journal::{JournalReader, Playback, ReplayReport},
    store::{Store, StoreError},
};
use spritecast_storage::SqliteStore;

use crate::{
    Failure,
    output::print_world_summary,
    remote::{self, RemoteServer, select_worlds},
};

#[derive(clap::Args)]
#[group(id = "restore")]
pub(crate) struct Flags {
    /// A folder that `backup` made, or that a server was given with --data
    dir: PathBuf,
    #[command(flatten)]
    server: remote::Flags,
    /// Restore only this world; may be repeated [default: all]
    #[arg(long = "world", value_name = "NAME")]
    worlds: Vec<Name>,
    /// Skip the worlds that the server has already [default: replace them]
    #[arg(long)]
    keep_existing: bool,
}

pub(crate) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let store = SqliteStore::open_read_only(&flags.dir)?;
    let stored = stored_worlds(&store).map_err(|error| error.cause())?;
    let mut names = select_worlds(&stored, &flags.worlds, &flags.dir.display().to_string())?;
    let server = runtime.block_on(RemoteServer::connect(&flags.server))?;
    names.retain(|name| {
        let is_kept = flags.keep_existing && server.worlds.contains(name);
        if is_kept {
            tracing::info!(world = %name, "the server keeps its own world");
        }
        !is_kept
    });

    // Each world is loaded twice: a damaged folder must change nothing, and all worlds may not fit in memory at once.
    for name in &names {
        if let (_, ReplayReport { difference: Some(difference), release, .. }) = load(&store, name, limits)? {
            tracing::warn!(world = %name, "the journal of release {release} cannot be replayed exactly: {difference}");
        }
    }
    for (done, name) in names.iter().enumerate() {
        let restored = load(&store, name, limits).and_then(|(world, _)| runtime.block_on(send(&server, name, &world)));
        restored.map_err(|failure| {
            format!("restored {done} of {} worlds, and stopped at {name:?}: {failure}", names.len())
        })?;
    }
    tracing::info!(worlds = names.len(), "restored the backup in {}", flags.dir.display());
    Ok(())
}

/// The folder's worlds, without those of which only the answers to idempotency keys are left.
fn stored_worlds(store: &SqliteStore) -> Result<Vec<Name>, StoreError> {
    let mut names = Vec::new();
    for name in store.worlds()? {
        if JournalReader::open(store, &name)?.generations().next().transpose()?.is_some() {
            names.push(name);
        }
    }
    Ok(names)
}

/// Plays a world's journal from its last snapshot to its end.
fn load(store: &SqliteStore, name: &Name, limits: &Limits) -> Result<(Box<World>, ReplayReport), Failure> {
    let play = || {
        let reader = JournalReader::open(store, name)?;
        let mut playback = Playback::from_last_snapshot(&reader, limits.tuning())?;
        playback.play_to_end()?;
        Ok::<_, StoreError>(playback.finish())
    };
    let (world, report) = play().map_err(|error| error.cause())?;
    let deleted = || format!("the world {name:?} was being deleted; name the others with --world");
    Ok((world.ok_or_else(deleted)?, report))
}

async fn send(server: &RemoteServer, name: &Name, world: &World) -> Result<(), Failure> {
    let answer = server.put(name, "/backup", save_backup(world)?.into()).await?;
    answer.ok_or("the server has no route for backups; upgrade it, or start it on the folder with --data")?;
    print_world_summary(name, world)
}
