//! A private X display for one test, with a simulated mouse and keyboard. It needs Xvfb, xdotool and x11-apps.

use std::process::Command;

use image::RgbaImage;
use tempfile::TempDir;

use crate::{Process, client_command, run, wait_for};

/// A running Xvfb, with no window manager.
pub struct Desktop {
    xvfb: Process,
    display: String,
    folder: TempDir,
}

/// A window on a [`Desktop`].
pub struct Window<'a> {
    desktop: &'a Desktop,
    id: String,
}

impl Desktop {
    /// Starts Xvfb on a free display number.
    pub fn start() -> Self {
        let arguments = "-displayfd 1 -screen 0 1700x1000x24 -nolisten tcp -noreset".split(' ');
        let xvfb = Process::spawn(Command::new("Xvfb").args(arguments));
        let display = wait_for("Xvfb", || xvfb.stdout().strip_suffix('\n').map(|number| format!(":{number}")));
        Self { xvfb, display, folder: TempDir::new().expect("a temporary folder") }
    }

    /// The working directory of the programs on this display.
    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    /// Sets up a command to run on this display, in [`Desktop::folder`].
    pub fn on_display<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("DISPLAY", &self.display).current_dir(self.folder())
    }

    /// Starts the real client with these flags, and waits for the window of `main`.
    pub fn client(&self, url: &str, flags: &str) -> (Process, Window<'_>) {
        let client = Process::spawn(self.on_display(client_command().arg(url).args(flags.split_whitespace())));
        (client, self.window("^main - spritecast$"))
    }

    /// Waits for a window whose title matches a regular expression.
    pub fn window(&self, title: &str) -> Window<'_> {
        let search =
            || run(self.on_display(Command::new("xdotool").args(["search", "--onlyvisible", "--name", title])));
        Window { desktop: self, id: wait_for(title, || search().stdout.lines().next().map(Into::into)) }
    }

    /// Runs `xdotool` with these space-separated arguments, and returns its output.
    #[track_caller]
    pub fn xdotool(&self, arguments: &str) -> String {
        run(self.on_display(Command::new("xdotool").args(arguments.split_whitespace()))).expect(0).stdout
    }
}

/// Stops Xvfb with SIGTERM. After SIGKILL it would leave its socket behind.
impl Drop for Desktop {
    fn drop(&mut self) {
        self.xvfb.signal("TERM");
        self.xvfb.wait();
    }
}

impl Window<'_> {
    /// Runs `xdotool` with these space-separated arguments, in which `ID` stands for this window's id.
    #[track_caller]
    pub fn xdotool(&self, arguments: &str) -> String {
        self.desktop.xdotool(&arguments.replace("ID", &self.id))
    }

    /// Gives the window the keyboard focus.
    pub fn focus(&self) {
        self.xdotool("windowfocus --sync ID");
    }

    /// Moves the mouse to a pixel of the window.
    pub fn point_at(&self, x: i32, y: i32) {
        self.xdotool(&format!("mousemove --window ID {x} {y}"));
    }

    /// A screenshot of the window, read from the X server.
    pub fn pixels(&self) -> RgbaImage {
        let dump =
            self.desktop.on_display(Command::new("xwd").args(["-silent", "-id", &self.id])).output().expect("xwd runs");
        assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
        let field = |index: usize| u32::from_be_bytes(dump.stdout.as_chunks().0[index]);
        let (header_bytes, width, height, colors) = (field(0), field(4), field(5), field(19));
        assert_eq!((field(7), field(11), field(12)), (0, 32, width * 4), "the dump is in rows of BGRX");
        let mut pixels = dump.stdout[(header_bytes + 12 * colors) as usize..].to_vec();
        for pixel in pixels.as_chunks_mut().0 {
            *pixel = [pixel[2], pixel[1], pixel[0], 255];
        }
        RgbaImage::from_raw(width, height, pixels).expect("the dump is whole")
    }
}
