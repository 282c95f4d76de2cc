//! `--watch`: loads the scene again when one of its files changes, or swaps in only the scripts that changed.
//!
//! The files are polled. Unlike the system's change notifications, polling also works on shared folders, in containers,
//! and with editors that save by renaming.

use std::time::Duration;

use spritecast_api::Limits;
use spritecast_documents::scene::{FileVersions, SceneSource};
use spritecast_engine::{World, spec::Name};
use spritecast_runtime::{Caller, Request, WorldService, Write};
use tokio::{task::block_in_place, time::sleep};

use crate::{Failure, MAIN};

const POLL_PERIOD: Duration = Duration::from_millis(150);

/// Polls for ever. `loaded` has the versions of the files from which the scene was last loaded.
pub(crate) async fn run(
    service: WorldService,
    limits: Limits,
    scene: SceneSource,
    paused: bool,
    mut loaded: FileVersions,
) {
    let mut previous = loaded.clone();
    // Differs from `loaded` after a reload has failed.
    let mut served = loaded.clone();
    loop {
        sleep(POLL_PERIOD).await;
        let current = block_in_place(|| loaded.rescan());
        // A file that is being saved is empty or cut off for a moment, so two polls in a row have to agree.
        if current != loaded && current == previous {
            loaded = FileVersions::default();
            let world = block_in_place(|| scene.load(limits.for_scenes(), service.budget(), paused, &loaded));
            let edited = loaded.edited_scripts(&served);
            match async { apply_reload(&service, world?, edited).await }.await {
                Ok(what) => {
                    tracing::info!("reloaded {what}{scene}");
                    served = loaded.clone();
                }
                Err(error) => tracing::error!("{error} (the world runs on as it was)"),
            }
        }
        previous = current;
    }
}

/// Puts the `edited` scripts of `world` into the served world, or without that list replaces the served world. Returns
/// the words that precede the scene's name in the log.
async fn apply_reload(
    service: &WorldService,
    world: Box<World>,
    edited: Option<Vec<Name>>,
) -> Result<&'static str, Failure> {
    let request = Request { caller: Caller::SERVER, world: MAIN.parse()?, memory: service.request_memory() };
    let Some(edited) = edited.filter(|_| service.has_world(&request.world)) else {
        service.apply(request, Write::put_world(world, false)).await?;
        return Ok("");
    };
    for (name, script) in world.scripts().into_iter().filter(|(name, _)| edited.contains(name)) {
        service.apply(request.clone(), Write::put_script(name, script)).await?;
    }
    Ok("the scripts of ")
}
