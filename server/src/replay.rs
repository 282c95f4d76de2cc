//! The `replay` subcommand: runs a world's stored history again, checks its hashes, and saves its picture.

use std::{ops::Range, path::PathBuf};

use indicatif::ProgressBar;
use spritecast_api::Limits;
use spritecast_engine::{World, spec::Name};
use spritecast_runtime::{
    journal::{JournalReader, Playback, ReplayReport},
    store::{Position, Store, StoreError},
};
use spritecast_storage::SqliteStore;

use crate::{
    Failure, MAIN, exit_with_usage_error,
    output::{print_summary, progress_bar},
    recording::{self, Recording},
};

/// How often a replay is attempted. A running server may drop the oldest history just as a replay begins there.
const MAX_ATTEMPTS: usize = 4;
/// The most ticks between two updates of the progress bar.
const PROGRESS_STEP: u64 = 16;
/// The most worlds or ranges of ticks that an error lists.
const MAX_LISTED: usize = 10;

#[derive(clap::Args)]
#[group(id = "replay")]
pub(crate) struct Flags {
    /// The folder that the server was given with --data. The server may be running
    dir: PathBuf,
    /// Which world
    #[arg(long, value_name = "NAME", default_value = MAIN)]
    world: Name,
    /// Stop as this tick ends [default: at the end of the history]
    #[arg(long, value_name = "N")]
    until_tick: Option<u64>,
    /// Start at the last snapshot before this tick, and begin a video with it [default: the oldest that is stored]
    #[arg(long, value_name = "N")]
    from_tick: Option<u64>,
    #[command(flatten)]
    picture: recording::Flags,
}

/// The part of a history to play.
struct Plan {
    positions: Range<Position>,
    /// The tick to stop at, if that is not the end.
    stop: Option<u64>,
    /// The length of the progress bar.
    ticks: u64,
}

pub(crate) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    if let Some((from, until)) = flags.from_tick.zip(flags.until_tick).filter(|(from, until)| from > until) {
        exit_with_usage_error(format!("--from-tick {from} lies after --until-tick {until}"));
    }
    let store = SqliteStore::open_read_only(&flags.dir)?;
    let mut retries = 1..MAX_ATTEMPTS;
    let (world, report) = loop {
        match replay(&store, flags, limits).map_err(|failure| failure.downcast::<StoreError>().map(|error| *error)) {
            Ok(played) => break played,
            Err(Ok(StoreError::Unavailable(_))) if retries.next().is_some() => {}
            Err(Ok(error)) => return Err(error.cause().into()),
            Err(Err(failure)) => return Err(failure),
        }
    };
    print_summary(&world, flags.picture.uses_stdout())?;
    let ReplayReport { equal_hashes, difference, release, has_other_rules, .. } = report;
    if has_other_rules {
        tracing::info!(
            "some of this history was stored under other rules for scripts and text, and was replayed by those; \
             the same commands may give another world on this server"
        );
    }
    let Some(difference) = difference else {
        tracing::info!("the replay agrees with the history, and with {equal_hashes} stored hashes");
        return Ok(());
    };
    let this = env!("CARGO_PKG_VERSION");
    Err(format!(
        "the history cannot be replayed exactly: {difference}. Release {release} stored it, and this is {this}; \
         replay it with the program that stored it, or start later with --from-tick"
    )
    .into())
}

fn replay(store: &SqliteStore, flags: &Flags, limits: &Limits) -> Result<(Box<World>, ReplayReport), Failure> {
    let reader = JournalReader::open(store, &flags.world)?;
    if reader.generations().next().is_none() {
        return Err(no_such_world(store, flags));
    }
    let mut recording = Recording::begin(&flags.picture)?;
    let progress = progress_bar(0);
    let plan = plan(&reader, flags, recording.wants_every_tick(), &progress)?;
    progress.set_length(plan.ticks);

    let mut playback = Playback::new(&reader, plan.positions, limits.tuning())?;
    playback.play_until_change()?;
    loop {
        if let (Some(world), Some(stop)) = (playback.world_mut(), plan.stop)
            && world.current_tick() >= stop
        {
            break;
        }
        let Some((next, world)) = playback.play_current_tick()?.zip(playback.world_mut()) else { break };
        let target = next.min(plan.stop.unwrap_or(next));
        while world.current_tick() < target {
            let left = target - world.current_tick();
            // How many of the next ticks need no frame, and so can run in one go.
            let unrecorded = flags.from_tick.unwrap_or(0).saturating_sub(world.current_tick() + 1);
            let unrecorded = if recording.wants_every_tick() { unrecorded.min(left) } else { left };
            let ticks = if world.is_idle() { unrecorded } else { unrecorded.min(PROGRESS_STEP) }.max(1);
            world.skip(ticks);
            progress.inc(ticks);
            if unrecorded == 0 {
                recording.after_tick(world)?;
            }
        }
    }
    playback.play_until_change()?;
    progress.finish_and_clear();
    let (world, report) = playback.finish();
    let mut world = world.ok_or_else(|| no_such_world(store, flags))?;
    recording.finish(&mut world)?;
    Ok((world, report))
}

/// Chooses what to play. A tick number refers to the newest generation of the world that has it. An animation has one
/// size, and so covers only one generation.
fn plan(reader: &JournalReader, flags: &Flags, animated: bool, progress: &ProgressBar) -> Result<Plan, Failure> {
    let (all, wanted) = (reader.positions(), [flags.from_tick, flags.until_tick]);
    if wanted == [None, None] && !animated {
        let generations = reader.generations().take_while(|_| !progress.is_hidden());
        let ranges = generations.flatten().map(|generation| generation.ticks());
        let ticks = ranges.map(|range| range.end().saturating_sub(*range.start())).sum();
        return Ok(Plan { positions: all, stop: None, ticks });
    }
    let mut ranges = Vec::new();
    for generation in reader.generations() {
        let generation = generation?;
        let (first, last) = generation.ticks().into_inner();
        if wanted.iter().flatten().all(|tick| generation.ticks().contains(tick)) {
            // The last tick of all is the present, with the commands that came after it.
            let stop = flags.until_tick.filter(|&tick| generation.end() != all.end || tick != last);
            let start = generation.start_for(flags.from_tick.unwrap_or(0));
            return Ok(Plan {
                positions: start.position..generation.end(),
                stop,
                ticks: stop.unwrap_or(last).saturating_sub(start.tick),
            });
        }
        ranges.push(format!("{first} to {last}"));
    }
    ranges.truncate(MAX_LISTED);
    let wanted: Vec<_> = wanted.iter().flatten().map(|tick| format!("tick {tick}")).collect();
    let (wanted, ranges) = (wanted.join(" along with "), ranges.join(", and before it was replaced "));
    Err(format!("the history of the world {:?} does not hold {wanted}; it has the ticks {ranges}", flags.world).into())
}

fn no_such_world(store: &SqliteStore, flags: &Flags) -> Failure {
    let names = store.worlds().unwrap_or_default();
    let others: Vec<_> =
        names.iter().filter(|&name| *name != flags.world).take(MAX_LISTED).map(|name| format!("{name:?}")).collect();
    let hint =
        if others.is_empty() { "it holds none".into() } else { format!("give --world one of {}", others.join(", ")) };
    format!("{} holds no world {:?}; {hint}", flags.dir.display(), flags.world).into()
}
