//! A live 2D picture that many people watch and any program can drive.
//!
//! This crate is the command line of the `spritecast-server` program, and wires the other crates of the server together.
//! A release build does not optimise it, so whatever it calls in a loop or spawns must be compiled in another crate: a
//! function that is neither generic nor `async`.
//!
//! It is internal, and not a stable interface. Other programs use the HTTP API.

mod backup;
mod check;
mod cluster;
mod convert;
mod event_file;
mod limits;
mod logs;
mod output;
mod recording;
mod remote;
mod render;
mod replay;
mod restore;
mod serve;
mod signals;
mod start;
mod watch;
mod wiring;

use std::{
    error::Error,
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};
use spritecast_api::Limits;

/// The world that a server starts with.
const MAIN: &str = "main";

/// Any error whose text is a whole message for the user.
type Failure = Box<dyn Error + Send + Sync>;

/// Serves a live 2D picture that many people watch and any program can drive
#[derive(Parser)]
#[command(name = "spritecast-server", version, args_conflicts_with_subcommands = true, after_help = built_in_scenes())]
struct Arguments {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    serve: serve::Flags,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    logs: logs::Logs,
}

#[derive(Subcommand)]
enum Task {
    /// Load a scene, and print a summary or its first mistake
    Check(check::Flags),
    /// Print a scene or a Tiled map as JSON that needs no other file
    Convert(convert::Flags),
    /// Run a scene without a network, and save its picture or a video
    Render(render::Flags),
    /// Run a stored history again, check its hashes, and save its picture or a video
    Replay(replay::Flags),
    /// Save the worlds of a running server or cluster as a data folder
    Backup(backup::Flags),
    /// Send the worlds of a data folder to a running server or cluster
    Restore(restore::Flags),
}

/// Runs the program with the arguments of this process.
pub fn main() -> ExitCode {
    let Arguments { task, serve, limits, logs } = Arguments::parse();
    logs.start();
    let done = match task {
        None => serve::run(serve, limits),
        Some(Task::Check(flags)) => check::run(&flags, &limits),
        Some(Task::Convert(flags)) => convert::run(&flags, &limits),
        Some(Task::Render(flags)) => render::run(&flags, &limits),
        Some(Task::Replay(flags)) => replay::run(&flags, &limits),
        Some(Task::Backup(flags)) => backup::run(&flags, &limits),
        Some(Task::Restore(flags)) => restore::run(&flags, &limits),
    };
    let Err(failure) = done else { return ExitCode::SUCCESS };
    logs.report(&failure);
    ExitCode::FAILURE
}

/// Reports flags that do not go together, the way clap reports its own errors, and exits.
fn exit_with_usage_error(message: String) -> ! {
    Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
}

fn built_in_scenes() -> String {
    let lines = spritecast_assets::SCENES.iter().map(|scene| format!("\n  {:<10} {}", scene.name, scene.description));
    format!("Built-in scenes:{}", lines.collect::<String>())
}

/// Prints a line of results. A reader that has gone, as `head` does, is no failure.
fn print(line: impl std::fmt::Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}
