//! The `backup` subcommand: saves the worlds of a running server or cluster as a data folder.

use std::path::PathBuf;

use spritecast_api::Limits;
use spritecast_documents::backup::load_backup;
use spritecast_engine::{
    Tuning, World,
    spec::{Name, Scene},
};
use spritecast_runtime::{
    journal::import_world,
    scene::{NoFiles, build_world},
    store::Store,
};
use spritecast_storage::{SqliteStore, StagedFolder};

use crate::{
    Failure,
    output::print_world_summary,
    remote::{self, RemoteServer, WorldStatus, select_worlds},
    signals,
};

#[derive(clap::Args)]
#[group(id = "backup")]
pub(crate) struct Flags {
    #[command(flatten)]
    server: remote::Flags,
    /// The data folder to make. It has to be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Save only this world; may be repeated [default: all]
    #[arg(long = "world", value_name = "NAME")]
    worlds: Vec<Name>,
}

pub(crate) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?.block_on(async {
        let stop = signals::stop_signal()?;
        signals::ignore_file_size_signal()?;
        let saved = tokio::select! {
            saved = save_all(flags, limits) => saved,
            () = stop => Err("interrupted".into()),
        };
        saved.map_err(|failure| format!("no backup was made: {failure}").into())
    })
}

async fn save_all(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    let server = RemoteServer::connect(&flags.server).await?;
    let names = select_worlds(&server.worlds, &flags.worlds, "the server")?;
    let folder = StagedFolder::create(&flags.out)?;
    let store = SqliteStore::open(folder.path(), usize::MAX)?;
    // A backup takes whatever the server has.
    let tuning = Tuning { max_objects: usize::MAX, max_script_budget: u32::MAX, ..limits.tuning() };
    let mut count = 0;
    for name in &names {
        let world = fetch(&server, name, tuning).await.map_err(|failure| format!("the world {name:?}: {failure}"))?;
        let Some(world) = world else {
            tracing::warn!(world = %name, "the world is left out, because it was deleted during the backup");
            continue;
        };
        let stored = import_world(&store, name, &world, limits.objects).await;
        stored.map_err(|error| format!("{}; make room, or give --out another folder", error.cause()))?;
        print_world_summary(name, &world)?;
        count += 1;
    }
    store.close();
    folder.commit()?;
    tracing::info!(worlds = count, "saved the backup in {}", flags.out.display());
    Ok(())
}

/// `None` if the world is no longer there.
async fn fetch(server: &RemoteServer, name: &Name, tuning: Tuning) -> Result<Option<Box<World>>, Failure> {
    match server.get(name, "/backup").await? {
        Some(text) => Ok(Some(load_backup(&text, tuning)?)),
        None => fetch_export(server, name, tuning).await,
    }
}

/// Serves for a release that has no route for backups. An export lacks only the number of the last event, and the
/// viewers of streams.
async fn fetch_export(server: &RemoteServer, name: &Name, tuning: Tuning) -> Result<Option<Box<World>>, Failure> {
    let Some(scene) = server.get(name, "/scene").await? else { return Ok(None) };
    let Some(status) = server.get(name, "").await? else { return Ok(None) };
    let scene: Scene = spritecast_engine::spec::json::from_str(str::from_utf8(&scene)?)?;
    let mut world = build_world(scene, &NoFiles, tuning, &|_| Ok(()))?;
    world.skip_events_to(serde_json::from_slice::<WorldStatus>(&status)?.seq);
    Ok(Some(world))
}
