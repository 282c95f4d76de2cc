//! The `replay` subcommand.

use std::path::PathBuf;

use indicatif::ProgressBar;
use spritecast_engine::{World, spec::Name};

use super::{
    Failure, MAIN,
    recording::{self, Recording},
    render::{print_summary, progress_bar},
};
use crate::limits::Limits;
use spritecast_runtime::{
    journal::{JournalReader, Playback, ReplayReport, Run},
    store::{Position, Store, StoreError},
};
use spritecast_storage::Sqlite;

/// A running server may drop the oldest history just as a replay begins there.
const TRIES: usize = 4;
/// Ticks between two updates of the progress bar.
const STRIDE: u64 = 16;
/// Worlds or spans of ticks that an error lists.
const LISTED: usize = 10;

#[derive(clap::Args)]
#[group(id = "replay")]
pub(super) struct Flags {
    /// The folder that the server was given with --data. The server may be running
    dir: PathBuf,
    /// Which world
    #[arg(long, value_name = "NAME", default_value = MAIN)]
    world: Name,
    /// Stop as this tick ends [default: at the end of the history]
    #[arg(long, value_name = "N")]
    until_tick: Option<u64>,
    /// Start at the last snapshot before this tick, and begin a GIF with it [default: the oldest that is stored]
    #[arg(long, value_name = "N")]
    from_tick: Option<u64>,
    #[command(flatten)]
    picture: recording::Flags,
}

/// What to play.
struct Plan {
    start: Position,
    end: Position,
    /// The tick to stop at, if that is not the end.
    stop: Option<u64>,
    ticks: u64,
}

pub(super) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    if let Some((from, until)) = flags.from_tick.zip(flags.until_tick).filter(|(from, until)| from > until) {
        super::wrong_call(format!("--from-tick {from} lies after --until-tick {until}"));
    }
    let store = Sqlite::visit(&flags.dir)?;
    let mut tries = 1..TRIES;
    let (world, verdict) = loop {
        match replay(&store, flags, limits).map_err(|failure| failure.downcast::<StoreError>().map(|error| *error)) {
            Ok(played) => break played,
            Err(Ok(StoreError::Unavailable(_))) if tries.next().is_some() => {}
            Err(Ok(error)) => return Err(error.cause().into()),
            Err(Err(failure)) => return Err(failure),
        }
    };
    print_summary(&world)?;
    let ReplayReport { equal_hashes, difference, release, .. } = verdict;
    let Some(difference) = difference else {
        tracing::info!("the replay agrees with the history, and with {equal_hashes} stored hashes");
        return Ok(());
    };
    let this = env!("CARGO_PKG_VERSION");
    Err(format!(
        "the history cannot be replayed exactly: {difference}. Release {release} stored it, and this is {this}; \
         replay it with that release, or start later with --from-tick"
    )
    .into())
}

fn replay(store: &Sqlite, flags: &Flags, limits: &Limits) -> Result<(Box<World>, ReplayReport), Failure> {
    let reel = JournalReader::open(store, &flags.world)?;
    if reel.runs().next().is_none() {
        return Err(no_world(store, flags));
    }
    let mut recording = Recording::begin(&flags.picture)?;
    let progress = progress_bar(0);
    let plan = plan(&reel, flags, recording.wants_every_tick(), &progress)?;
    progress.set_length(plan.ticks);

    let mut playback = Playback::new(&reel, plan.start, plan.end, limits.tuning())?;
    playback.settle_unchanged()?;
    while playback.world.as_ref().map(|world| world.current_tick()).zip(plan.stop).is_none_or(|(now, stop)| now < stop)
    {
        let Some((next, world)) = playback.settle()?.zip(playback.world.as_mut()) else { break };
        let goal = next.min(plan.stop.unwrap_or(next));
        while world.current_tick() < goal {
            let left = goal - world.current_tick();
            let unseen = flags.from_tick.unwrap_or(0).saturating_sub(world.current_tick() + 1);
            let unseen = if recording.wants_every_tick() { unseen.min(left) } else { left };
            let ticks = if world.is_still() { unseen } else { unseen.min(STRIDE) }.max(1);
            world.skip(ticks);
            progress.inc(ticks);
            if unseen == 0 {
                recording.after_tick(world)?;
            }
        }
    }
    playback.settle_unchanged()?;
    progress.finish_and_clear();
    let mut world = playback.world.ok_or_else(|| no_world(store, flags))?;
    recording.finish(&mut world)?;
    Ok((world, playback.verdict))
}

/// A tick means the last time that the world had it. An animation has one size, and so shows one run.
fn plan(reel: &JournalReader, flags: &Flags, animated: bool, progress: &ProgressBar) -> Result<Plan, Failure> {
    let ((start, end), wanted) = (reel.span(), [flags.from_tick, flags.until_tick]);
    if wanted == [None, None] && !animated {
        let runs = reel.runs().take_while(|_| !progress.is_hidden());
        let ticks = runs.flatten().map(|run| run.ticks.end().saturating_sub(*run.ticks.start())).sum();
        return Ok(Plan { start, end, stop: None, ticks });
    }
    let mut spans = Vec::new();
    for run in reel.runs() {
        let run: Run = run?;
        let (first, last) = (*run.ticks.start(), *run.ticks.end());
        if wanted.iter().flatten().all(|tick| run.ticks.contains(tick)) {
            // The last tick of all is the present, with the commands that came after it.
            let stop = flags.until_tick.filter(|&tick| run.end != end || tick != last);
            let (start, from) = run.start_for(flags.from_tick.unwrap_or(0));
            return Ok(Plan { start, end: run.end, stop, ticks: stop.unwrap_or(last).saturating_sub(from) });
        }
        spans.push(format!("{first} to {last}"));
    }
    spans.truncate(LISTED);
    let wanted: Vec<_> = wanted.iter().flatten().map(|tick| format!("tick {tick}")).collect();
    let (wanted, spans) = (wanted.join(" along with "), spans.join(", and before it was replaced "));
    Err(format!("the history of the world {:?} does not hold {wanted}; it has the ticks {spans}", flags.world).into())
}

fn no_world(store: &Sqlite, flags: &Flags) -> Failure {
    let names = store.worlds().unwrap_or_default();
    let others: Vec<_> =
        names.iter().filter(|&name| *name != flags.world).take(LISTED).map(|name| format!("{name:?}")).collect();
    let cure =
        if others.is_empty() { "it holds none".into() } else { format!("give --world one of {}", others.join(", ")) };
    format!("{} holds no world {:?}; {cure}", flags.dir.display(), flags.world).into()
}
