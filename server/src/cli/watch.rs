//! `--watch`: loads the scene again when one of its files changes, or swaps in only the scripts that changed.
//!
//! It looks at the files in turn. Unlike the system's notices, that also works on shared folders and in containers,
//! and with editors that save by renaming.

use std::time::Duration;

use spritecast_engine::{World, spec::Name};
use spritecast_runtime::{Caller, Request, WorldService, Write};
use tokio::{task::block_in_place, time::sleep};

use super::{Failure, MAIN};
use crate::{
    limits::Limits,
    scene::{Source, Visited},
};

const PERIOD: Duration = Duration::from_millis(150);

pub(super) async fn run(service: WorldService, limits: Limits, scene: Source, paused: bool, mut loaded: Visited) {
    let (mut last, mut served) = (loaded.clone(), loaded.clone());
    loop {
        sleep(PERIOD).await;
        let present = block_in_place(|| loaded.again());
        // A file that is being saved is empty or cut off for a moment, so it has to look the same twice.
        if present != loaded && present == last {
            loaded = Visited::default();
            let world = block_in_place(|| scene.load(&limits, service.budget(), paused, &loaded));
            let edited = loaded.edited_scripts(&served);
            match async { put(&service, world?, edited).await }.await {
                Ok(what) => {
                    tracing::info!("reloaded {what}{scene}");
                    served = loaded.clone();
                }
                Err(error) => tracing::error!("{error} (the world runs on as it was)"),
            }
        }
        last = present;
    }
}

/// Brings in the `edited` scripts of `world`, or else all of it. Gives the words for the log.
async fn put(service: &WorldService, world: Box<World>, edited: Option<Vec<Name>>) -> Result<&'static str, Failure> {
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
