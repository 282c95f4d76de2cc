//! Finds and starts the programs that are compared.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use spritecast_tests::{Server, program_command, server_command};
use tempfile::TempDir;

use crate::corrections::{GOLDEN_EDITS, without_stop_and_bounce};

/// The scene of the golden tests, which uses every feature of scripts.
pub const GOLDEN_SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/golden/scene.toml");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Released,
    Present,
}

impl Version {
    pub const BOTH: [Self; 2] = [Self::Released, Self::Present];

    pub fn other(self) -> Self {
        if self == Self::Released { Self::Present } else { Self::Released }
    }
}

pub struct Programs {
    /// The folder of the released programs.
    pub released: PathBuf,
    /// The folder of the released commit's scene files.
    pub scenes: PathBuf,
    /// A copy of the golden scene's folder, with the [`GOLDEN_EDITS`].
    golden: TempDir,
}

impl Programs {
    pub fn new(released: PathBuf, scenes: PathBuf) -> Self {
        let golden = TempDir::new().expect("a temporary folder");
        for entry in fs::read_dir(Path::new(GOLDEN_SCENE).with_file_name("")).expect("the golden scene has a folder") {
            let entry = entry.expect("the folder can be read");
            let mut text = fs::read_to_string(entry.path()).expect("the golden scene is text");
            for (file, removed) in GOLDEN_EDITS.iter().filter(|(file, _)| entry.file_name() == *file) {
                assert!(text.contains(removed), "{file} lacks {removed}");
                text = text.replace(removed, "");
            }
            fs::write(golden.path().join(entry.file_name()), without_stop_and_bounce(&text))
                .expect("a file is written");
        }
        Self { released, scenes, golden }
    }

    pub fn server(&self, version: Version) -> Command {
        match version {
            Version::Released => program_command(self.released.join("spritecast-server")),
            Version::Present => server_command(),
        }
    }

    pub fn released_client(&self) -> Command {
        program_command(self.released.join("spritecast-client"))
    }

    /// A paused server on a free port.
    pub fn serve(&self, version: Version, arguments: &[&str]) -> Server {
        Server::spawn(self.server(version).args(arguments).args(["--paused", "--listen", "127.0.0.1:0"]))
    }

    /// The released server and the present one, with the same arguments.
    pub fn serve_both(&self, arguments: &[&str]) -> [Server; 2] {
        Version::BOTH.map(|version| self.serve(version, arguments))
    }

    /// The name and the path of each released scene, and of the golden one.
    pub fn scene_files(&self) -> Vec<(String, String)> {
        let entries = fs::read_dir(&self.scenes).unwrap_or_else(|error| panic!("{}: {error}", self.scenes.display()));
        let names =
            entries.filter_map(|entry| Some(entry.ok()?.file_name().to_str()?.strip_suffix(".toml")?.to_owned()));
        let mut files: Vec<_> = names.map(|name| (name.clone(), self.scene_file(&name))).collect();
        assert!(!files.is_empty(), "{} holds no scene", self.scenes.display());
        files.sort();
        files.push(("golden".into(), argument(&self.golden.path().join("scene.toml")).into()));
        files
    }

    pub fn scene_file(&self, name: &str) -> String {
        argument(&self.scenes.join(name).with_extension("toml")).into()
    }
}

/// A path as an argument of a program.
pub fn argument(path: &Path) -> &str {
    path.to_str().expect("the path is UTF-8")
}

/// An object with a field that the released server does not know, at its default unless it `is_used`.
pub fn newer_object(is_used: bool) -> Value {
    json!({ "group": is_used })
}
