//! The terminal output that the subcommands share.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use spritecast_engine::{World, spec::Name};

use crate::{Failure, print};

/// A bar that counts ticks. It is hidden unless standard error is a terminal.
pub(crate) fn progress_bar(ticks: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ticks, {eta} left");
    ProgressBar::new(ticks).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Prints one line of JSON with the world's tick, counts and hash. If a video has standard output, the line goes to
/// standard error.
pub(crate) fn print_summary(world: &World, is_stdout_taken: bool) -> Result<(), Failure> {
    let line = summary(None, world)?;
    if is_stdout_taken { Ok(writeln!(io::stderr(), "{line}")?) } else { print(line) }
}

/// Like [`print_summary`], with the world's name.
pub(crate) fn print_world_summary(name: &Name, world: &World) -> Result<(), Failure> {
    print(summary(Some(name), world)?)
}

fn summary(name: Option<&Name>, world: &World) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Summary<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'a Name>,
        tick: u64,
        object_count: usize,
        contact_count: usize,
        hash: String,
    }

    serde_json::to_string(&Summary {
        name,
        tick: world.current_tick(),
        object_count: world.object_count(),
        contact_count: world.contact_count(),
        hash: world.snapshot().hash(),
    })
}
