//! Child processes that never outlive their test.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::wait::wait_for;

/// A command that runs the server of this checkout, or the program that the variable `E2E_SERVER` names.
pub fn server_command() -> Command {
    program_command(env::var_os("E2E_SERVER").map_or_else(|| built_program("e2e-server"), PathBuf::from))
}

/// A command that runs the client of this checkout, or the program that the variable `E2E_CLIENT` names.
pub fn client_command() -> Command {
    program_command(env::var_os("E2E_CLIENT").map_or_else(|| built_program("e2e-client"), PathBuf::from))
}

/// The path of one of this package's programs.
fn built_program(name: &str) -> PathBuf {
    let beside_this_one = || env::current_exe().expect("this program has a path").with_file_name(name);
    env::var_os(format!("CARGO_BIN_EXE_{name}")).map_or_else(beside_this_one, Into::into)
}

/// A command that runs a program without the `SPRITECAST_` variables of this process, which would act as flags.
pub fn program_command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (variable, _) in env::vars_os().filter(|(variable, _)| variable.to_string_lossy().starts_with("SPRITECAST_")) {
        command.env_remove(variable);
    }
    command
}

/// Runs a program to its end.
pub fn run(command: &mut Command) -> ProcessOutput {
    Process::spawn(command).wait()
}

/// The exit code and the output of a program that has ended.
#[derive(Debug)]
pub struct ProcessOutput {
    /// The exit code, or `None` if a signal ended the program.
    pub code: Option<i32>,
    /// The standard output.
    pub stdout: String,
    /// The standard error.
    pub stderr: String,
}

impl ProcessOutput {
    /// Panics unless the program exited with `code`.
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// The last line of the standard output, as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        let line = self.stdout.lines().next_back().unwrap_or_default();
        serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// A running program, which is killed on drop. Its output goes to files, so it never blocks on a pipe.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    /// Starts the program.
    pub fn spawn(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        let writer = |file: &NamedTempFile| file.reopen().expect("the temporary file opens");
        let child = command.stdin(Stdio::null()).stdout(writer(&stdout)).stderr(writer(&stderr)).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")), stdout, stderr }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The standard output so far.
    pub fn stdout(&self) -> String {
        text_of(&self.stdout)
    }

    /// The standard error so far.
    pub fn stderr(&self) -> String {
        text_of(&self.stderr)
    }

    /// Whether the program still runs.
    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().expect("the child can be asked").is_none()
    }

    /// Sends the program a signal, such as `TERM`. After `STOP`, it waits until the program has stopped.
    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &self.id().to_string()]).status();
        assert!(sent.expect("a shell runs").success(), "cannot send SIG{name}");
        if name == "STOP" {
            // On a busy machine its threads may run on for a while, and answer a request.
            wait_for("a program to stop", || (!self.has_unstopped_thread()).then_some(()));
        }
    }

    /// Only Linux tells, so elsewhere this is always false.
    fn has_unstopped_thread(&self) -> bool {
        let threads = fs::read_dir(format!("/proc/{}/task", self.id())).into_iter().flatten().flatten();
        let mut statuses = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
        statuses.any(|status| !status.contains("(stopped)") && !status.contains("(zombie)"))
    }

    /// Waits for the program to end.
    pub fn wait(&mut self) -> ProcessOutput {
        let status = wait_for("a program to end", || self.child.try_wait().expect("the child can be asked"));
        ProcessOutput { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }

    /// Ends the program at once, as a crash would.
    pub fn kill(&mut self) {
        // These calls fail only if the program has ended already.
        self.child.kill().ok();
        self.child.wait().ok();
    }

    /// The CPU time used so far, to a hundredth of a second. Linux only.
    pub fn cpu_time(&self) -> Duration {
        let stat = self.proc_file("stat");
        let after_name = stat.rsplit_once(')').expect("the name is in brackets").1;
        let user_and_system = after_name.split_whitespace().skip(11).take(2);
        Duration::from_millis(10 * user_and_system.map(|field| field.parse::<u64>().expect("a count")).sum::<u64>())
    }

    /// The resident memory, in bytes. Linux only.
    pub fn memory(&self) -> u64 {
        self.status_bytes("VmRSS:")
    }

    /// The peak resident memory, in bytes. Linux only.
    pub fn peak_memory(&self) -> u64 {
        self.status_bytes("VmHWM:")
    }

    /// The part of the resident memory that is the program's code and constants, in bytes. Linux only.
    pub fn code_memory(&self) -> u64 {
        self.status_bytes("RssFile:")
    }

    fn status_bytes(&self, label: &str) -> u64 {
        let status = self.proc_file("status");
        let amount = status.lines().find_map(|line| line.strip_prefix(label)?.strip_suffix("kB"));
        1024 * amount.expect("the process is alive").trim().parse::<u64>().expect("a count")
    }

    fn proc_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.id())).expect("the process is alive")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- standard error of process {}:\n{}", self.id(), self.stderr());
        }
    }
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned()
}
