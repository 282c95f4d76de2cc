//! The products that spritecast is measured beside. Each is a program that takes a scene and prints a line of JSON.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use spritecast_tests::{Process, Server};

use crate::{error::Result, row::Baseline};

const FILES: &[&str] = &[
    "colyseus.mjs",
    "fanout.mjs",
    "vnc.py",
    "video.py",
    "pygame_ce.py",
    "steering.py",
    "arenas.py",
    "epidemic.py",
    "native/Cargo.toml",
];
const BUN: &str = "node_modules/.bin/bun";
const NATIVE_PROGRAM: &str = "native/target/release/native-peers";
/// The most objects in view whose rectangles TigerVNC is told. With more, that takes minutes and is never its best
/// setting.
const MOST_RECTANGLES: u32 = 3_000;

/// A measurement of a peer that is not installed is `None`.
pub struct Peers {
    folder: PathBuf,
    enabled: bool,
    quick: bool,
    /// Whether each dependency that was asked for is installed.
    installed: RefCell<BTreeMap<Dependency, bool>>,
}

/// Something that has to be installed before a peer can run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependency {
    Colyseus,
    TigerVnc,
    X264,
    Pygame,
    Mesa,
    Gymnasium,
    Native,
    Bun,
}

/// The best lossless settings of a peer that sends pictures.
#[derive(Default)]
pub struct PictureBaselines {
    pub bytes: Option<Baseline>,
    pub ms: Option<Baseline>,
}

pub struct Pygame {
    pub draw_ms: Option<Baseline>,
    pub ticks: u32,
    /// Pairs whose pixels touch after those ticks.
    pub contacts: usize,
}

impl Peers {
    pub fn new(folder: &Path, enabled: bool, quick: bool) -> Result<Self> {
        match FILES.iter().find(|file| !folder.join(file).is_file()) {
            Some(file) => Err(format!("{} has no {file}; give --peers the peers' folder", folder.display()).into()),
            None => Ok(Self { folder: folder.canonicalize()?, enabled, quick, installed: RefCell::default() }),
        }
    }

    /// Whether peers are wanted, and all of these are installed.
    pub fn have(&self, dependencies: &[Dependency]) -> bool {
        let mut installed = self.installed.borrow_mut();
        let is_missing = |&&each: &&Dependency| !*installed.entry(each).or_insert_with(|| self.probe(each));
        // Counted, so that every missing one is found in one run.
        self.enabled && dependencies.iter().filter(is_missing).count() == 0
    }

    fn probe(&self, dependency: Dependency) -> bool {
        let run = |mut command: Command, arguments: &[&str]| command.args(arguments).current_dir(&self.folder).output();
        match dependency {
            Dependency::Colyseus => {
                run(Command::new("node"), &["--input-type=module", "--eval", "import '@colyseus/schema'"])
                    .is_ok_and(|output| output.status.success())
            }
            Dependency::TigerVnc => run(Command::new("Xtigervnc"), &["-version"]).is_ok(),
            Dependency::X264 => run(Command::new("ffmpeg"), &["-encoders"])
                .is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("libx264rgb")),
            Dependency::Pygame => run(self.python(), &["-c", "import numpy, pygame; assert pygame.IS_CE"])
                .is_ok_and(|output| output.status.success()),
            Dependency::Mesa => {
                run(self.python(), &["-c", "import mesa.space"]).is_ok_and(|output| output.status.success())
            }
            Dependency::Gymnasium => {
                run(self.python(), &["-c", "import gymnasium"]).is_ok_and(|output| output.status.success())
            }
            Dependency::Bun => self.folder.join(BUN).is_file(),
            Dependency::Native => self.folder.join(NATIVE_PROGRAM).is_file(),
        }
    }

    /// For each dependency that a row went without, its name and how to install it.
    pub fn missing(&self) -> Vec<String> {
        let folder = self.folder.display();
        let install_packages =
            format!("in {folder}, run `python3 -m venv .venv && .venv/bin/pip install -r requirements.txt`");
        let advice = |dependency| match dependency {
            Dependency::Colyseus => "Colyseus is missing; install Node, and run `npm ci` in tests/".into(),
            Dependency::TigerVnc => "TigerVNC is missing; run `apt-get install tigervnc-standalone-server`".into(),
            Dependency::X264 => "ffmpeg with x264 is missing; run `apt-get install ffmpeg`".into(),
            Dependency::Pygame => format!("pygame-ce or NumPy is missing; {install_packages}"),
            Dependency::Mesa => format!("Mesa is missing; {install_packages}"),
            Dependency::Gymnasium => format!("Gymnasium is missing; {install_packages}"),
            Dependency::Bun => format!("Bun is missing; in {folder}, run `npm install --no-save --prefix . bun`"),
            Dependency::Native => format!(
                "broccoli, rapier2d and pixman are missing; in {folder}/native, run \
                 `cargo build --release --locked --target-dir target`"
            ),
        };
        self.installed.borrow().iter().filter(|(_, installed)| !**installed).map(|(each, _)| advice(*each)).collect()
    }

    fn ticks(&self, full: u32) -> u32 {
        if self.quick { full.div_ceil(6) } else { full }
    }

    /// Python, from the folder's `.venv` if there is one.
    fn python(&self) -> Command {
        let own = self.folder.join(".venv/bin/python3");
        let mut command = Command::new(if own.exists() { own } else { "python3".into() });
        command.arg("-B");
        command
    }

    fn measure(&self, program: &str, scene: &Path, ticks: u32) -> Command {
        let mut command = self.python();
        command.arg(self.folder.join(program)).arg(scene).args(["--ticks", &ticks.to_string()]);
        command
    }

    /// Bytes a tick of Colyseus's state patches, with or without deflate, whichever is less.
    pub fn colyseus(&self, scene: &Path) -> Result<Option<Baseline>> {
        if !self.have(&[Dependency::Colyseus]) {
            return Ok(None);
        }
        let program = self.folder.join("colyseus.mjs");
        let line = json_from(Command::new("node").arg(program).arg(scene).arg(self.ticks(600).to_string()))?;
        Ok(Baseline::best([
            Baseline::peer("Colyseus, deflated", number(&line, "/deflated_bytes")?),
            Baseline::peer("Colyseus", number(&line, "/bytes")?),
        ]))
    }

    /// The best of TigerVNC's lossless encodings, and of the ways to tell it what changed.
    pub fn tigervnc(&self, scene: &Path, objects_in_view: u32) -> Result<PictureBaselines> {
        if !self.have(&[Dependency::TigerVnc, Dependency::Pygame]) {
            return Ok(PictureBaselines::default());
        }
        let encodings = ["tight2", "tight9", "zrle"];
        let (ticks, damages) = match objects_in_view {
            ..=MOST_RECTANGLES => (18, &["rects", "compare", "whole"][..]),
            _ => (6, &["compare", "whole"][..]),
        };
        let mut command = self.measure("vnc.py", scene, self.ticks(ticks));
        let line = json_from(command.arg("--encodings").args(encodings).arg("--damage").args(damages))?;
        let settings = encodings.iter().flat_map(|encoding| damages.iter().map(move |way| format!("{encoding}/{way}")));
        best_setting("TigerVNC", &line, settings)
    }

    pub fn x264(&self, scene: &Path) -> Result<PictureBaselines> {
        if !self.have(&[Dependency::X264, Dependency::Pygame]) {
            return Ok(PictureBaselines::default());
        }
        let line = json_from(&mut self.measure("video.py", scene, self.ticks(30)))?;
        best_setting("x264", &line, ["lossless_ultrafast", "lossless_veryfast"].map(String::from))
    }

    pub fn pygame(&self, scene: &Path) -> Result<Option<Pygame>> {
        if !self.have(&[Dependency::Pygame]) {
            return Ok(None);
        }
        let ticks = self.ticks(18);
        let line = json_from(&mut self.measure("pygame_ce.py", scene, ticks))?;
        let draw_ms = Baseline::best([
            Baseline::peer("pygame-ce, fblits", number(&line, "/draw_fblits_ms")?),
            Baseline::peer("pygame-ce, LayeredDirty", number(&line, "/draw_layered_dirty_ms")?),
        ]);
        Ok(Some(Pygame { draw_ms, ticks, contacts: number(&line, "/contacts")? as usize }))
    }

    /// The steering scripts on pygame-ce sprites: `ms` for a tick, and the last object's `x` and `y` at the end.
    pub fn steering(&self, scene: &Path, ticks: u32) -> Result<Option<Value>> {
        if !self.have(&[Dependency::Pygame]) {
            return Ok(None);
        }
        json_from(self.python().arg(self.folder.join("steering.py")).arg(scene).arg(ticks.to_string())).map(Some)
    }

    /// What `arenas.py` measures of a game, in pygame-ce and on this server.
    pub fn arenas(&self, scene: &Path, [worlds, steps]: [u32; 2], server: &Server) -> Result<Option<Value>> {
        if !self.have(&[Dependency::Pygame, Dependency::Gymnasium]) {
            return Ok(None);
        }
        let arguments = [worlds.to_string(), steps.to_string(), server.url().into(), server.process().id().to_string()];
        // NumPy's idle threads would count as the game's time.
        let mut python = self.python();
        json_from(python.env("OPENBLAS_NUM_THREADS", "1").arg(self.folder.join("arenas.py")).arg(scene).args(arguments))
            .map(Some)
    }

    /// A server that sends so many bytes to each of its WebSockets 60 times a second. It prints its port.
    pub fn fanout(&self, bytes: usize) -> Option<Process> {
        let mut command = Command::new(self.folder.join(BUN));
        command.arg(self.folder.join("fanout.mjs")).arg(bytes.to_string()).env("DO_NOT_TRACK", "1");
        self.have(&[Dependency::Bun]).then(|| Process::spawn(&mut command))
    }

    /// Milliseconds to draw all of a scene with pixman.
    pub fn pixman(&self, scene: &Path, ticks: u32) -> Result<Option<Baseline>> {
        if !self.have(&[Dependency::Native]) {
            return Ok(None);
        }
        let line =
            json_from(Command::new(self.folder.join(NATIVE_PROGRAM)).arg(scene).args([&ticks.to_string(), "--draw"]))?;
        Ok(Baseline::peer("pixman", number(&line, "/pixman/cpu_ms")?))
    }

    /// Milliseconds a tick of the epidemic in Mesa.
    pub fn epidemic(&self, scene: &Path) -> Result<Option<Baseline>> {
        if !self.have(&[Dependency::Mesa]) {
            return Ok(None);
        }
        let line =
            json_from(self.python().arg(self.folder.join("epidemic.py")).arg(scene).arg(self.ticks(12).to_string()))?;
        Ok(Baseline::peer("Mesa", number(&line, "/ms")?))
    }

    /// Milliseconds a tick to move the objects and find the boxes that overlap.
    pub fn broad_phase(&self, scene: &Path, ticks: u32) -> Result<Option<Baseline>> {
        if !self.have(&[Dependency::Native]) {
            return Ok(None);
        }
        let line = json_from(Command::new(self.folder.join(NATIVE_PROGRAM)).arg(scene).arg(ticks.to_string()))?;
        Ok(Baseline::best([
            Baseline::peer("broccoli", number(&line, "/broccoli/cpu_ms")?),
            Baseline::peer("rapier2d", number(&line, "/rapier2d/cpu_ms")?),
        ]))
    }
}

fn best_setting(peer: &str, line: &Value, settings: impl IntoIterator<Item = String>) -> Result<PictureBaselines> {
    let (mut bytes, mut ms) = (Vec::new(), Vec::new());
    for setting in settings {
        let name = format!("{peer}, {}", setting.replace(['/', '_'], " "));
        bytes.push(Baseline::peer(&name, number(line, &format!("/{setting}/bytes"))?));
        ms.push(Baseline::peer(name, number(line, &format!("/{setting}/cpu_ms"))?));
    }
    Ok(PictureBaselines { bytes: Baseline::best(bytes), ms: Baseline::best(ms) })
}

/// Runs a program to its end, and reads the last line that it printed.
pub fn json_from(command: &mut Command) -> Result<Value> {
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let line = stdout.lines().next_back().filter(|_| output.status.success());
    let value = line.and_then(|line| serde_json::from_str(line).ok());
    Ok(value.ok_or_else(|| format!("{command:?} gave no figures ({}):\n{}", output.status, stderr.trim_end()))?)
}

/// The number at a JSON pointer.
pub fn number(line: &Value, pointer: &str) -> Result<f64> {
    Ok(line.pointer(pointer).and_then(Value::as_f64).ok_or_else(|| format!("there is no {pointer} in {line}"))?)
}
