//! The command line of the benchmark.

use std::path::PathBuf;

use clap::Parser;

use crate::workload::Workload;

/// Measures spritecast, and those of its peers that are installed, and prints one table. Needs Linux.
#[derive(Parser)]
pub struct Flags {
    /// The folder of the peers' programs [default: tests/bench/peers]
    #[arg(long, value_name = "DIR")]
    pub peers: Option<PathBuf>,
    /// Measure spritecast alone
    #[arg(long, conflicts_with = "peers")]
    pub no_peers: bool,
    /// Run only these groups
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Run for a short time, to see that all works. The figures are rough
    #[arg(long)]
    pub quick: bool,
    /// Also run the group `soak`, for so long [default: 600, or 10 with --quick]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(4..=1_000_000))]
    pub soak: Option<Option<u64>>,
    /// Places the objects
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Other art: sand.png, and NAME-SIZE.png for each sprite and size in the default folder
    #[arg(long, value_name = "DIR")]
    pub art: Option<PathBuf>,
    /// Other sizes for a scene, as in swarm=1280,720,2000,32. May be repeated
    #[arg(long, value_name = "SCENE=WIDTH,HEIGHT,OBJECTS,SPRITE", value_parser = Workload::parse)]
    pub size: Vec<Workload>,
    /// The folder of spritecast-server and spritecast-client [default: build them]
    #[arg(long, value_name = "DIR")]
    pub programs: Option<PathBuf>,
    /// Also save the rows as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Put the table and the plot into docs/performance.md. Groups that did not run keep their rows
    #[arg(long)]
    pub docs: bool,
    /// Only write the five scenes into this folder
    #[arg(long, value_name = "DIR")]
    pub write_scenes: Option<PathBuf>,
}

impl Flags {
    /// Whether the group of this name is to run.
    pub fn selects(&self, group: &str) -> bool {
        let is_named = self.only.iter().any(|name| name == group);
        is_named || if group == "soak" { self.soak.is_some() } else { self.only.is_empty() }
    }
}
