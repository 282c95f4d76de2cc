//! The programs, scenes and settings that all groups of the benchmark share.

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use spritecast_tests::load::raise_socket_limit;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{
    error::Result,
    flags::Flags,
    paths::checkout_path,
    peers::Peers,
    programs::Programs,
    scene::{self, Scene},
    workload::{Workload, Workloads},
};

pub struct Bench {
    pub programs: Programs,
    pub peers: Peers,
    pub workloads: Workloads,
    pub seed: u64,
    pub soak: Duration,
    pub runtime: Runtime,
    quick: bool,
    folder: TempDir,
}

impl Bench {
    pub fn new(flags: &Flags, workloads: Workloads, art: &Path) -> Result<Self> {
        raise_socket_limit();
        // Not in /tmp, which may be memory, and would flatter stored writes.
        let folder = tempfile::Builder::new().prefix("bench-").tempdir_in(env::current_exe()?.with_file_name(""))?;
        scene::copy_art(art, folder.path())?;
        let peers = flags.peers.clone().unwrap_or_else(|| checkout_path("tests/bench/peers"));
        Ok(Self {
            peers: Peers::new(&peers, !flags.no_peers, flags.quick)?,
            programs: Programs::find(flags.programs.as_deref())?,
            workloads,
            seed: flags.seed,
            soak: Duration::from_secs(flags.soak.flatten().unwrap_or(if flags.quick { 10 } else { 600 })),
            runtime: Runtime::new()?,
            quick: flags.quick,
            folder,
        })
    }

    /// A temporary folder for scenes and data, which is removed at the end.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The file of a workload's scene.
    pub fn scene(&self, workload: Workload) -> Result<PathBuf> {
        let path = self.folder().join(workload.name).with_extension("json");
        if path.exists() { Ok(path) } else { self.save(workload.name, &workload.scene(self.seed)) }
    }

    pub fn save(&self, name: &str, scene: &Scene) -> Result<PathBuf> {
        scene.save(self.folder(), name)
    }

    /// The number of ticks or samples: `full`, or a sixth of it in a quick run.
    pub fn count(&self, full: u32) -> u32 {
        if self.quick { full.div_ceil(6) } else { full }
    }

    /// The seconds that a scene plays for: `full`, or one in a quick run.
    pub fn seconds(&self, full: u32) -> u32 {
        if self.quick { 1 } else { full }
    }

    /// How long a running server is measured.
    pub fn window(&self) -> Duration {
        Duration::from_secs(if self.quick { 2 } else { 6 })
    }
}
