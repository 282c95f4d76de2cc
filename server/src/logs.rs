//! Sets up logging to standard error, as text or as JSON.

use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{layer::SubscriberExt, util::SubscriberInitExt};

use crate::Failure;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
pub(crate) struct Logs {
    /// Lines for people, or one JSON object on each line
    #[arg(long, env = "SPRITECAST_LOG_FORMAT", value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: Format,
    /// The least level that is logged; debug adds every request
    #[arg(long, env = "SPRITECAST_LOG_LEVEL", value_name = "LEVEL", default_value = "info", ignore_case = true)]
    log_level: Level,
}

impl Logs {
    pub fn start(&self) {
        let level = match self.log_level {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        // Libraries are left out, because what they log may hold a header or a URL with a token.
        let own_crates = tracing_subscriber::filter::Targets::new().with_target("spritecast", level);
        // Errors in writing the log are ignored. Reporting them on standard error too would panic.
        let logs = tracing_subscriber::fmt().with_writer(io::stderr).log_internal_errors(false);
        let logs = logs.with_target(false).with_max_level(level);
        match self.log_format {
            Format::Text => {
                let in_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
                logs.with_ansi(in_colour).finish().with(own_crates).init();
            }
            Format::Json => {
                logs.json().flatten_event(true).finish().with(own_crates).init();
                std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
            }
        }
    }

    /// Writes the error that ends the program.
    pub fn report(&self, failure: &Failure) {
        match self.log_format {
            Format::Text => drop(writeln!(io::stderr(), "error: {failure}")),
            Format::Json => tracing::error!("{failure}"),
        }
    }
}
