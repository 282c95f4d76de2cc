//! The `spritecast-client` program.
//!
//! The [`session`] stays connected to the server and decodes its frames. When there is a window, the session runs on a
//! second thread, so that a slow display and a slow network do not block each other. The two threads communicate
//! through the [`channel`].

mod camera;
mod channel;
mod connect;
mod controls;
mod error;
mod flags;
mod focus;
mod frame;
mod keys;
mod layout;
mod map;
mod overlay;
mod pointer;
mod recorder;
mod screenshot;
mod scroll;
mod session;
mod signal;
mod sizing;
mod window;
#[cfg(all(unix, not(target_os = "macos")))]
mod x11_keys;

use std::{
    io::{self, Write},
    process::ExitCode,
    thread,
};

use clap::Parser;
use spritecast_video::Target;

use self::{
    error::{ProgramError, log},
    flags::Flags,
    recorder::Recorder,
    session::Session,
    sizing::Sizing,
};
use crate::options::Options;

/// Runs the program.
pub fn main() -> ExitCode {
    let flags = Flags::parse();
    match run(&flags, flags.options()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags, options: Options) -> Result<(), ProgramError> {
    let sizing = Sizing::new(&flags.window, &options);
    let recording = flags.recording();
    let records_to_stdout = matches!(recording, Some((Target::Raw, _)));
    let recorder = recording.map(|(target, rate)| Recorder::new(target, rate, flags.exit.seconds)).transpose()?;
    // A picture that is saved does not depend on a window's size, so the window then only scales it.
    let fills_window = !flags.headless && flags.screenshot.is_none() && recorder.is_none();
    let mut session = Session::new(options.clone().session(None), fills_window.then_some(sizing), flags.exit, recorder);
    if flags.headless {
        session.run(None)?;
    } else {
        window::restart_without_input_method();
        let (session_end, window_end) = channel::open();
        thread::scope(|scope| {
            let network = scope.spawn(|| session.run(Some(session_end)));
            let window_result = window::run(&flags.window, sizing, fills_window, &options.world, window_end);
            network.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(window_result)
        })?;
    }
    if flags.stats && records_to_stdout {
        log(session.stats());
    } else if flags.stats {
        writeln!(io::stdout(), "{}", session.stats())?;
    }
    if let Some(path) = &flags.screenshot {
        screenshot::save(session.picture(), path)?;
    }
    Ok(())
}
