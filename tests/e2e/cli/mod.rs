//! The server's command line.

mod flags;
mod render;
mod scene_files;
mod tiled;
mod watch;

use std::{fs, path::PathBuf};

use spritecast_tests::{ProcessOutput, run, server_command};
use tempfile::TempDir;

/// A folder to run the program in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn run(&self, arguments: &[&str]) -> ProcessOutput {
        run(server_command().current_dir(&self.0).args(arguments))
    }
}
