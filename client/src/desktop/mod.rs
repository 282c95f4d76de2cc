//! The `spritecast-client` program.
//!
//! A [`session`] keeps a connection and decodes. With a window it runs on a thread of its own, so that neither a slow
//! display nor a slow network holds the other up; the two meet in [`link`].

mod controls;
mod flags;
mod keys;
mod layout;
mod link;
mod overlay;
mod pointer;
mod screenshot;
mod scroll;
mod session;
mod window;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
    thread,
};

use clap::Parser;

use self::{flags::Flags, session::Session};
use crate::{Error, Options};

/// Why the program exits with 1.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Stream(#[from] Error),
    #[error("no picture came within {} seconds; check the address, and that the server runs", session::PATIENCE.as_secs())]
    NoPicture,
    #[error("cannot show a window ({0}); set DISPLAY, or run with --headless")]
    Window(#[from] minifb::Error),
    #[error("cannot save {}: {cause}", .path.display())]
    Screenshot { path: PathBuf, cause: String },
    #[error(transparent)]
    System(#[from] io::Error),
}

/// Runs the program.
pub fn main() -> ExitCode {
    let flags = Flags::parse();
    match run(&flags, flags.options()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            log(format_args!("error: {failure}"));
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags, options: Options) -> Result<(), Failure> {
    let mut session = Session::new(options.clone(), flags.until);
    if flags.headless {
        session.run(None)?;
    } else {
        window::shun_input_methods();
        let (session_end, window_end) = link::pair();
        thread::scope(|scope| {
            let network = scope.spawn(|| session.run(Some(session_end)));
            let shown = window::run(&flags.window, &options.world, window_end);
            network.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(shown)
        })?;
    }
    if flags.stats {
        writeln!(io::stdout(), "{}", session.stats())?;
    }
    flags.screenshot.as_ref().map_or(Ok(()), |path| screenshot::save(session.picture(), path))
}

/// Unlike `eprintln!`, this survives a standard error that was closed.
fn log(line: impl std::fmt::Display) {
    writeln!(io::stderr(), "{line}").ok();
}
