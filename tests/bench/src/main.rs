//! The benchmark: the release programs and their peers on the same scenes, in one table.
//!
//! This crate is internal, and not a stable interface. It may not use the private items of the other crates.

mod chromium;
mod context;
mod driver;
mod error;
mod fanout;
mod flags;
mod groups;
mod live;
mod live_scenes;
mod lockstep;
mod offline;
mod paths;
mod peers;
mod photograph;
mod playback;
mod plot;
mod programs;
mod publish;
mod report;
mod row;
mod scene;
mod stopwatch;
mod workload;
mod x264;

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitCode,
    time::Instant,
};

use clap::{CommandFactory, FromArgMatches, builder::PossibleValuesParser};

use crate::{
    context::Bench,
    error::Result,
    flags::Flags,
    groups::{GROUPS, Group},
    paths::checkout_path,
    report::{Report, Section},
    workload::Workloads,
};

fn main() -> ExitCode {
    let group_names = PossibleValuesParser::new(GROUPS.iter().map(|group| group.name));
    let matches = Flags::command().mut_arg("only", |only| only.value_parser(group_names)).get_matches();
    let flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match run(&flags) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags) -> Result<()> {
    let art = flags.art.clone().unwrap_or_else(|| checkout_path("tests/bench/art"));
    let workloads = Workloads::with(&flags.size);
    if let Some(folder) = &flags.write_scenes {
        scene::copy_art(&art, folder)?;
        for workload in workloads.all() {
            println!("{}", workload.scene(flags.seed).save(folder, workload.name)?.display());
        }
        return Ok(());
    }
    let mut report = Report { conditions: report::conditions(flags), sections: Vec::new() };
    let mut published = if flags.docs { publish::read()? } else { None };
    if let Some(other) = published.take_if(|published| published.conditions != report.conditions)
        && !flags.only.is_empty()
    {
        let theirs = other.conditions;
        return Err(format!("the docs' other rows are from {theirs}; leave out --only to replace them all").into());
    }
    let bench = Bench::new(flags, workloads, &art)?;
    report.sections =
        GROUPS.iter().filter(|group| flags.selects(group.name)).map(|group| measure(group, &bench)).collect();
    println!("{}", report.markdown());
    for advice in bench.peers.missing() {
        eprintln!("warning: {advice}");
    }
    if let Some(path) = &flags.json {
        fs::write(path, report.json()?).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    let failed: Vec<_> = report.sections.iter().filter(|part| part.failure.is_some()).map(|part| &*part.name).collect();
    let failure = (!failed.is_empty()).then(|| format!("these groups failed: {}", failed.join(", ")));
    if flags.docs {
        publish::write(&report.merged_with(published))?;
    }
    failure.map_or(Ok(()), |failure| Err(failure.into()))
}

/// A group that fails keeps the rows that it had, and the others still run.
fn measure(group: &Group, bench: &Bench) -> Section {
    let (start, mut rows) = (Instant::now(), Vec::new());
    eprint!("{:<12}", group.name);
    let outcome = catch_unwind(AssertUnwindSafe(|| (group.run)(bench, &mut rows)));
    let failure = match outcome {
        Ok(result) => result.err().map(|error| error.to_string()),
        Err(panic) => Some(panic.downcast_ref::<String>().map_or("it panicked", String::as_str).into()),
    };
    eprintln!("{:>4.0} s  {}", start.elapsed().as_secs_f64(), failure.as_deref().unwrap_or_default());
    Section { name: group.name.into(), title: group.title.into(), rows, failure }
}
