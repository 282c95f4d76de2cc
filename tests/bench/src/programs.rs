//! The two programs under test.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use spritecast_tests::Server;

use crate::{error::Result, paths::checkout_path};

const SERVER: &str = "spritecast-server";
const CLIENT: &str = "spritecast-client";

pub struct Programs {
    folder: PathBuf,
}

impl Programs {
    /// The programs in `folder`, or else those beside this one, which are built first if Cargo started the benchmark.
    pub fn find(folder: Option<&Path>) -> Result<Self> {
        if let (None, Some(cargo)) = (folder, env::var_os("CARGO")) {
            if cfg!(debug_assertions) {
                return Err("an unoptimised build would measure nothing of use; add --release".into());
            }
            // Build scripts watch the variables that `cargo run` sets, and would all run again.
            let mut build = without(Command::new(cargo), &["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"]);
            build.args(["build", "--release", "--workspace", "--bin", SERVER, "--bin", CLIENT]);
            if !build.current_dir(checkout_path("")).status()?.success() {
                return Err("the programs did not build".into());
            }
        }
        let folder = folder.map_or(env::current_exe()?.with_file_name(""), Path::to_path_buf);
        match [SERVER, CLIENT].into_iter().find(|name| !folder.join(name).is_file()) {
            Some(name) => Err(format!("there is no {name} in {}; build it with --release", folder.display()).into()),
            None => Ok(Self { folder }),
        }
    }

    /// A server of this scene on a free port of the loopback address.
    pub fn serve(&self, scene: &Path, flags: &[&str]) -> Server {
        Server::spawn(self.command(SERVER).arg(scene).args(["--listen", "127.0.0.1:0"]).args(flags))
    }

    pub fn client(&self, server: &Server) -> Command {
        let mut command = self.command(CLIENT);
        command.arg(server.url());
        command
    }

    fn command(&self, name: &str) -> Command {
        without(Command::new(self.folder.join(name)), &["SPRITECAST_"])
    }
}

/// Removes the environment variables with these prefixes from a command.
fn without(mut command: Command, prefixes: &[&str]) -> Command {
    for (name, _) in env::vars_os() {
        if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}
