//! The benchmark: the release programs and their peers on the same scenes, in one table.

mod bench;
mod groups;
mod live;
mod lockstep;
mod offline;
mod peers;
mod plot;
mod programs;
mod report;
mod row;
mod scene;
mod workload;

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Instant,
};

use clap::{Parser, builder::PossibleValuesParser};

use crate::{
    bench::Bench,
    groups::{GROUPS, Group},
    report::{Report, Section},
    workload::{Workload, Workloads},
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures spritecast, and its peers if they are at hand, and prints one table. Needs Linux.
#[derive(Parser)]
struct Flags {
    /// The folder of the peers' programs. Without it, spritecast is measured alone
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
    /// Run only these groups
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(GROUPS.iter().map(|group| group.name)))]
    only: Vec<String>,
    /// Run for a short time, to see that all works. The figures are rough
    #[arg(long)]
    quick: bool,
    /// Also run the group `soak`, for so long [default: 600, or 10 with --quick]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(4..=1_000_000))]
    soak: Option<Option<u64>>,
    /// Places the objects
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Other art: sand.png, and NAME-SIZE.png for each sprite and size in the default folder
    #[arg(long, value_name = "DIR")]
    art: Option<PathBuf>,
    /// Other sizes for a scene, as in swarm=1280,720,2000,32. May be repeated
    #[arg(long, value_name = "SCENE=WIDTH,HEIGHT,OBJECTS,SPRITE", value_parser = Workload::parse)]
    size: Vec<Workload>,
    /// The folder of spritecast-server and spritecast-client [default: build them]
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
    /// Also save the rows as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Put the table and the plot into docs/performance.md. Groups that did not run keep their rows
    #[arg(long)]
    docs: bool,
    /// Only write the five scenes into this folder
    #[arg(long, value_name = "DIR")]
    write_scenes: Option<PathBuf>,
}

impl Flags {
    fn choose(&self, group: &Group) -> bool {
        let is_named = self.only.iter().any(|name| name == group.name);
        is_named || if group.name == "soak" { self.soak.is_some() } else { self.only.is_empty() }
    }
}

/// A path from the top of the checkout that this was built in.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is tests/bench").join(path)
}

fn main() -> ExitCode {
    run(&Flags::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(flags: &Flags) -> Result<()> {
    let art = flags.art.clone().unwrap_or_else(|| source("tests/bench/art"));
    let workloads = Workloads::with(&flags.size);
    if let Some(folder) = &flags.write_scenes {
        scene::copy_art(&art, folder)?;
        for workload in workloads.all() {
            println!("{}", workload.scene(flags.seed).save(folder, workload.name)?.display());
        }
        return Ok(());
    }
    let mut report = Report { conditions: report::conditions(flags), sections: Vec::new() };
    let mut published = if flags.docs { Report::published()? } else { None };
    if let Some(other) = published.take_if(|published| published.conditions != report.conditions)
        && !flags.only.is_empty()
    {
        let theirs = other.conditions;
        return Err(format!("the docs' other rows are from {theirs}; leave out --only to replace them all").into());
    }
    let bench = Bench::new(flags, workloads, &art)?;
    report.sections = GROUPS.iter().filter(|group| flags.choose(group)).map(|group| measure(group, &bench)).collect();
    println!("{}", report.markdown());
    if let Some(path) = &flags.json {
        fs::write(path, report.json()?).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    let failed: Vec<_> = report.sections.iter().filter(|part| part.failure.is_some()).map(|part| &*part.name).collect();
    let failure = (!failed.is_empty()).then(|| format!("these groups failed: {}", failed.join(", ")));
    if flags.docs {
        report.over(published).publish()?;
    }
    failure.map_or(Ok(()), |failure| Err(failure.into()))
}

/// A group that fails keeps the rows that it had, and the others still run.
fn measure(group: &Group, bench: &Bench) -> Section {
    let (start, mut rows) = (Instant::now(), Vec::new());
    eprint!("{:<10}", group.name);
    let outcome = catch_unwind(AssertUnwindSafe(|| (group.run)(bench, &mut rows)));
    let failure = match outcome {
        Ok(result) => result.err().map(|error| error.to_string()),
        Err(panic) => Some(panic.downcast_ref::<String>().map_or("it panicked", String::as_str).into()),
    };
    eprintln!("{:>4.0} s  {}", start.elapsed().as_secs_f64(), failure.as_deref().unwrap_or_default());
    Section { name: group.name.into(), title: group.title.into(), rows, failure }
}
