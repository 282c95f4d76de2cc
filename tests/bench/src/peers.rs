//! The products that spritecast is measured beside. Each is a program that takes a scene and prints a line of JSON.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::{error::Result, row::Baseline};

const FILES: [&str; 5] = ["colyseus.mjs", "vnc.py", "video.py", "pygame_ce.py", "native/Cargo.toml"];
/// The most objects in view whose rectangles TigerVNC is told. With more, that takes minutes and is never its best
/// setting.
const MOST_RECTANGLES: u32 = 3_000;

pub struct Peers {
    folder: PathBuf,
    quick: bool,
}

/// The best lossless settings of a peer that sends pictures.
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
    pub fn new(folder: &Path, quick: bool) -> Result<Self> {
        match FILES.into_iter().find(|file| !folder.join(file).is_file()) {
            Some(file) => Err(format!("{} has no {file}; give --peers the peers' folder", folder.display()).into()),
            None => Ok(Self { folder: folder.canonicalize()?, quick }),
        }
    }

    fn ticks(&self, full: u32) -> u32 {
        if self.quick { full.div_ceil(6) } else { full }
    }

    /// A command that runs a Python program, in the folder's `.venv` if there is one.
    pub fn python(&self, program: &Path) -> Command {
        let own = self.folder.join(".venv/bin/python3");
        let mut command = Command::new(if own.exists() { own } else { "python3".into() });
        command.arg("-B").arg(self.folder.join(program));
        command
    }

    fn measure(&self, program: &str, scene: &Path, ticks: u32) -> Command {
        let mut command = self.python(Path::new(program));
        command.arg(scene).args(["--ticks", &ticks.to_string()]);
        command
    }

    /// Bytes a tick of Colyseus's state patches, with or without deflate, whichever is less.
    pub fn colyseus(&self, scene: &Path) -> Result<Option<Baseline>> {
        let program = self.folder.join("colyseus.mjs");
        let line = json_from(Command::new("node").arg(program).arg(scene).arg(self.ticks(600).to_string()))?;
        Ok(Baseline::best([
            Baseline::peer("Colyseus, deflated", number(&line, "/deflated_bytes")?),
            Baseline::peer("Colyseus", number(&line, "/bytes")?),
        ]))
    }

    /// The best of TigerVNC's lossless encodings, and of the ways to tell it what changed.
    pub fn tigervnc(&self, scene: &Path, objects_in_view: u32) -> Result<PictureBaselines> {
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
        let line = json_from(&mut self.measure("video.py", scene, self.ticks(30)))?;
        best_setting("x264", &line, ["lossless_ultrafast", "lossless_veryfast"].map(String::from))
    }

    pub fn pygame(&self, scene: &Path) -> Result<Pygame> {
        let ticks = self.ticks(18);
        let line = json_from(&mut self.measure("pygame_ce.py", scene, ticks))?;
        let draw_ms = Baseline::best([
            Baseline::peer("pygame-ce, fblits", number(&line, "/draw_fblits_ms")?),
            Baseline::peer("pygame-ce, LayeredDirty", number(&line, "/draw_layered_dirty_ms")?),
        ]);
        Ok(Pygame { draw_ms, ticks, contacts: number(&line, "/contacts")? as usize })
    }

    /// Milliseconds a tick to move the objects and find the boxes that overlap.
    pub fn broad_phase(&self, scene: &Path, ticks: u32) -> Result<Option<Baseline>> {
        let mut cargo = Command::new("cargo");
        cargo.args(["run", "--quiet", "--release", "--"]).arg(scene).arg(ticks.to_string());
        let line = json_from(cargo.current_dir(self.folder.join("native")))?;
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
