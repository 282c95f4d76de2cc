//! Runs `ffmpeg` as a child process, and feeds it raw frames through a pipe.

use std::{
    collections::VecDeque,
    ffi::OsString,
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStderr, ChildStdin, Command, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, JoinHandle},
};

use crate::{
    error::Error,
    format::Format,
    limits::{QUOTED_LINES, STREAM_STALL_SECONDS},
    rate::FrameRate,
    target::Target,
};

/// Ends an `ffmpeg` from another thread than the one that writes to it, which may be blocked.
#[derive(Clone)]
pub struct KillSwitch(Arc<Mutex<Child>>);

impl KillSwitch {
    /// Ends the process at once, if it still runs.
    pub fn kill(&self) {
        self.child().kill().ok();
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A running `ffmpeg`. Dropping it lets it complete the file with the frames that it has.
pub(crate) struct Ffmpeg {
    target: Target,
    process: KillSwitch,
    /// Its input, and the thread that reads its messages. `None` once it has ended.
    pipes: Option<(ChildStdin, JoinHandle<Messages>)>,
}

/// What `ffmpeg` has printed.
#[derive(Default)]
struct Messages {
    last_lines: VecDeque<String>,
    has_written_frames: bool,
}

impl Ffmpeg {
    /// Fails if there is no `ffmpeg` to run.
    pub fn check_installed(target: &Target) -> Result<(), Error> {
        let mut child =
            spawn(Command::new("ffmpeg").arg("-version").stdin(Stdio::null()).stderr(Stdio::null()), target)?;
        child.kill().ok();
        child.wait().ok();
        Ok(())
    }

    /// Starts it for frames of RGBA. For a format without alpha, the fourth byte is ignored.
    pub fn start(target: &Target, format: Format, size: [u32; 2], rate: FrameRate) -> Result<Self, Error> {
        let ([width, height], pixels) = (size, if format.has_alpha() { "rgba" } else { "rgb0" });
        let input = format!(
            "-nostdin -y -loglevel error -nostats -progress pipe:2 -probesize 32 \
             -f rawvideo -pixel_format {pixels} -video_size {width}x{height} -framerate {rate} -i pipe:0"
        );
        let (options, output) = match target {
            Target::Stream(address, _) => {
                let timeout = 1_000_000 * STREAM_STALL_SECONDS;
                (format!("{} -rw_timeout {timeout}", format.stream_options(size, rate)), address.into())
            }
            // The prefix keeps a name with a colon or a leading dash from being read as a protocol or an option.
            Target::File(path, _) | Target::Gif(path) => {
                (format.file_options(rate), OsString::from_iter(["file:".as_ref(), path.as_os_str()]))
            }
            Target::Raw => unreachable!("raw pixels need no ffmpeg"),
        };
        let mut command = Command::new("ffmpeg");
        command.args(input.split_whitespace()).args(options.split_whitespace()).arg(output);
        ignore_ctrl_c(&mut command);
        let mut child = spawn(command.stdin(Stdio::piped()).stderr(Stdio::piped()), target)?;
        let (stdin, stderr) = child.stdin.take().zip(child.stderr.take()).expect("both are piped");
        let pipes = Some((stdin, thread::spawn(|| read_messages(stderr))));
        Ok(Self { target: target.clone(), process: KillSwitch(Arc::new(child.into())), pipes })
    }

    pub fn kill_switch(&self) -> KillSwitch {
        self.process.clone()
    }

    /// Blocks until `ffmpeg` has taken the frame.
    pub fn write(&mut self, frame: &[u8]) -> Result<(), Error> {
        let is_written = self.pipes.as_mut().is_some_and(|(stdin, _)| stdin.write_all(frame).is_ok());
        if is_written { Ok(()) } else { self.end(false) }
    }

    /// Ends the input, and waits until the file or the stream is complete.
    pub fn finish(mut self) -> Result<(), Error> {
        self.end(true)
    }

    fn end(&mut self, took_every_frame: bool) -> Result<(), Error> {
        // The messages end when the process does, so the lock below is held only briefly.
        let messages = self.pipes.take().and_then(|(stdin, reader)| {
            drop(stdin);
            reader.join().ok()
        });
        let Messages { mut last_lines, has_written_frames } = messages.unwrap_or_default();
        let status = self.process.child().wait().map_err(|cause| self.target.write_error(cause))?;
        // Some versions exit with 0 after they have failed to write the end of a file.
        let has_lost_the_end = last_lines.iter().any(|line| line.starts_with("Error writing trailer"));
        if status.success() && took_every_frame && !has_lost_the_end {
            return Ok(());
        }
        if last_lines.is_empty() {
            last_lines.push_back(format!("it ended without a message, with {status}"));
        }
        let cause = self.target.redact(&Vec::from(last_lines).join("; "));
        Err(Error::Ffmpeg { target: self.target.to_string(), cause, had_started: has_written_frames })
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        self.end(true).ok();
    }
}

fn spawn(command: &mut Command, target: &Target) -> Result<Child, Error> {
    command.stdout(Stdio::null()).spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::NoFfmpeg { target: target.to_string() },
        _ => {
            Error::Ffmpeg { target: target.to_string(), cause: format!("cannot start it: {error}"), had_started: false }
        }
    })
}

/// Puts the child in a process group of its own, which a terminal's Ctrl+C does not reach. It ends when its input does.
fn ignore_ctrl_c(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

/// Separates errors from the lines of `-progress`, which have the form `key=value`.
fn read_messages(stderr: ChildStderr) -> Messages {
    let mut messages = Messages::default();
    let is_key = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.trim().split_once('=') {
            Some(("frame", count)) => messages.has_written_frames |= count != "0",
            Some((key, _)) if is_key(key) => {}
            _ if line.trim().is_empty() => {}
            _ => messages.last_lines.push_back(line.trim().into()),
        }
        if messages.last_lines.len() > QUOTED_LINES {
            messages.last_lines.pop_front();
        }
    }
    messages
}
