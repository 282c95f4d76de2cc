//! An X display of a test's own, with a hand on its mouse and keyboard. It needs Xvfb, xdotool and x11-apps.

use std::process::Command;

use image::RgbaImage;
use tempfile::TempDir;

use crate::{Process, client_command, run, wait_for};

/// A running Xvfb, with no window manager.
pub struct Desktop {
    server: Process,
    display: String,
    folder: TempDir,
}

/// A window on a [`Desktop`].
pub struct Window<'a> {
    desktop: &'a Desktop,
    id: String,
}

impl Desktop {
    /// Starts one, on a free display.
    pub fn start() -> Self {
        let arguments = "-displayfd 1 -screen 0 1700x1000x24 -nolisten tcp -noreset".split(' ');
        let server = Process::spawn(Command::new("Xvfb").args(arguments));
        let display = wait_for("Xvfb", || server.stdout().strip_suffix('\n').map(|number| format!(":{number}")));
        Self { server, display, folder: TempDir::new().expect("a temporary folder") }
    }

    /// The folder that its programs run in.
    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    /// Lets a program use this display.
    pub fn host<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("DISPLAY", &self.display).current_dir(self.folder())
    }

    /// Starts the real client with these flags, and waits for the window of `main`.
    pub fn client(&self, url: &str, flags: &str) -> (Process, Window<'_>) {
        let client = Process::spawn(self.host(client_command().arg(url).args(flags.split_whitespace())));
        (client, self.window("^main - spritecast$"))
    }

    /// Waits for a window whose title matches a regular expression.
    pub fn window(&self, title: &str) -> Window<'_> {
        let search = || run(self.host(Command::new("xdotool").args(["search", "--onlyvisible", "--name", title])));
        Window { desktop: self, id: wait_for(title, || search().stdout.lines().next().map(Into::into)) }
    }

    /// Runs `xdotool` with these words.
    #[track_caller]
    pub fn xdotool(&self, words: &str) -> String {
        run(self.host(Command::new("xdotool").args(words.split_whitespace()))).expect(0).stdout
    }
}

/// Killed outright, Xvfb would leave its socket behind.
impl Drop for Desktop {
    fn drop(&mut self) {
        self.server.signal("TERM");
        self.server.wait();
    }
}

impl Window<'_> {
    /// Runs `xdotool` with these words, where `ID` stands for this window.
    #[track_caller]
    pub fn xdotool(&self, words: &str) -> String {
        self.desktop.xdotool(&words.replace("ID", &self.id))
    }

    /// Gives it the keyboard.
    pub fn focus(&self) {
        self.xdotool("windowfocus --sync ID");
    }

    /// Moves the mouse to one of its pixels.
    pub fn point_at(&self, x: i32, y: i32) {
        self.xdotool(&format!("mousemove --window ID {x} {y}"));
    }

    /// What the X server holds of it.
    pub fn pixels(&self) -> RgbaImage {
        let dump =
            self.desktop.host(Command::new("xwd").args(["-silent", "-id", &self.id])).output().expect("xwd runs");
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
