//! `--watch`: loads the scene again when one of its files changes.
//!
//! It looks at the files in turn. Unlike the system's notices, that also works on shared folders and in containers,
//! and with editors that save by renaming.

use std::{sync::Arc, time::Duration};

use tokio::{task::block_in_place, time::sleep};

use super::{Failure, serve::MAIN};
use crate::{
    app::App,
    scene::{Source, Visited},
};

const PERIOD: Duration = Duration::from_millis(150);

pub(super) async fn run(app: Arc<App>, scene: Source, paused: bool, mut loaded: Visited) {
    let mut last = loaded.clone();
    loop {
        sleep(PERIOD).await;
        let present = block_in_place(|| loaded.again());
        // A file that is being saved is empty or cut off for a moment, so it has to look the same twice.
        if present != loaded && present == last {
            loaded = Visited::default();
            let world = block_in_place(|| scene.load(&app.limits, paused, &loaded));
            let replace = async { Ok::<_, Failure>(app.worlds.put(MAIN.parse()?, world?, false).await?) };
            match replace.await {
                Ok(_) => tracing::info!("reloaded {scene}"),
                Err(error) => tracing::error!("{error} (the world runs on as it was)"),
            }
        }
        last = present;
    }
}
