//! Runs the released server and the present one side by side, and fails on whatever the present one has removed or
//! changed. Additions pass, and so do the corrections that `corrections.rs` lists.
//!
//! `.ci/release-check` builds both and runs this program.

mod cluster;
mod compatibility;
mod corrections;
mod interface;
mod pair;
mod pictures;
mod programs;
mod requests;
mod scenes;
mod storage;
mod streams;

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    process::ExitCode,
    time::Instant,
};

use clap::Parser;

use crate::programs::{Programs, Version};

/// Compares the present server with the released one. E2E_SERVER names another program as the present server.
#[derive(Parser)]
struct Flags {
    /// The folder of the released spritecast-server and spritecast-client
    #[arg(long, value_name = "DIR")]
    programs: PathBuf,
    /// The folder assets/scenes of the released commit
    #[arg(long, value_name = "DIR")]
    scenes: PathBuf,
    /// The seeds of the random requests, one check for each
    #[arg(long, value_name = "FIRST..END", default_value = "0..3", value_parser = parse_range)]
    seeds: Range<u64>,
    /// Run only the checks whose names contain one of these: scene, requests, interface, storage, cluster, or a part
    filters: Vec<String>,
}

fn parse_range(text: &str) -> Result<Range<u64>, &'static str> {
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.ok_or("give two whole numbers, as in 0..20")
}

/// A comparison, which panics at the first change.
struct Check {
    name: String,
    run: Box<dyn Fn(&Programs)>,
}

fn checks(programs: &Programs, seeds: Range<u64>) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |name: &str, run: Box<dyn Fn(&Programs)>| checks.push(Check { name: name.into(), run });
    add("interface/command-line", Box::new(interface::command_line));
    add("interface/openapi", Box::new(interface::openapi));
    add("interface/metrics", Box::new(interface::metrics));
    add("interface/access", Box::new(interface::access));
    add("interface/limits", Box::new(interface::limits));
    add("interface/released-client", Box::new(interface::released_client));
    add("interface/present-client", Box::new(interface::present_client));
    for (name, file) in programs.scene_files() {
        add(&format!("scene/{name}"), Box::new(move |programs| scenes::check(programs, &file)));
    }
    for seed in seeds {
        add(&format!("requests/{seed}"), Box::new(move |programs| requests::check(programs, seed)));
    }
    for (version, name) in [(Version::Released, "released"), (Version::Present, "present")] {
        add(&format!("storage/{name}-writes"), Box::new(move |programs| storage::check(programs, version)));
        add(&format!("cluster/{name}-owns"), Box::new(move |programs| cluster::check(programs, version)));
    }
    add("cluster/newer-world", Box::new(cluster::newer_world));
    add("cluster/full-store", Box::new(cluster::full_store));
    add("storage/newer-world", Box::new(storage::newer_world));
    checks
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    let programs = Programs::new(flags.programs, flags.scenes);
    let mut checks = checks(&programs, flags.seeds);
    if !flags.filters.is_empty() {
        checks.retain(|check| flags.filters.iter().any(|filter| check.name.contains(filter)));
    }
    if checks.is_empty() {
        eprintln!("error: no check has such a name; see --help");
        return ExitCode::from(2);
    }
    let mut failed = Vec::new();
    for Check { name, run } in checks {
        let start = Instant::now();
        let passed = catch_unwind(AssertUnwindSafe(|| run(&programs))).is_ok();
        println!("{name:<32} {} ({:.1} s)", if passed { "kept" } else { "FAILED" }, start.elapsed().as_secs_f64());
        if !passed {
            failed.push(name);
        }
    }
    corrections::print_uses();
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    println!("failed: {}", failed.join(" "));
    ExitCode::FAILURE
}
