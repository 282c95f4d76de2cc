//! The window: shows the newest frame, and hands on what the user does.

use std::{
    thread,
    time::{Duration, Instant},
};

use minifb::{ScaleMode, UseGPU, Window, WindowOptions};

use super::{
    Failure,
    controls::Controls,
    flags::WindowFlags,
    layout::{LARGEST_WINDOW, Layout},
    link::{Frame, Status, WindowEnd},
    overlay::{self, Meter},
};

/// The size of a window that has no picture yet.
const WAITING_SIZE: [usize; 2] = [640, 360];
/// minifb cannot wait for input, so it is asked this often; and more often while the user is at it.
const IDLE_POLL: Duration = Duration::from_millis(16);
const BUSY_POLL: Duration = Duration::from_millis(8);
const BUSY_TIME: Duration = Duration::from_secs(1);
/// minifb does not say when the window is uncovered, so a still picture is shown again, at this many pixels a second.
const REPAINTED_PIXELS: f64 = 1.5e6;
const REPAINT_SECONDS: [f64; 2] = [0.2, 2.0];
const NOTICE_TIME: Duration = Duration::from_secs(4);

/// Xlib fails if `XMODIFIERS` names an input method that does not run, and one that runs swallows keys. A process cannot
/// safely change its own environment, so this starts the program again without it.
pub(super) fn shun_input_methods() {
    #[cfg(all(unix, not(target_os = "macos")))]
    {
        use std::{env, os::unix::process::CommandExt, process::Command};
        if env::var_os("XMODIFIERS").is_some_and(|value| value != "@im=none")
            && let Ok(program) = env::current_exe()
        {
            // It returns only if it fails, and then the input method gets its chance.
            drop(Command::new(program).args(env::args_os().skip(1)).env("XMODIFIERS", "@im=none").exec());
        }
    }
}

/// Runs until the user quits or the session ends. The window opens with the first frame, which gives it its size, or
/// once it is clear that there is none.
pub(super) fn run(flags: &WindowFlags, world: &str, link: WindowEnd) -> Result<(), Failure> {
    let (mut frame, mut pane, mut notice) = (Frame::default(), None::<Pane>, None);
    let (mut meter, mut last_input) = (Meter::new(), Instant::now());
    loop {
        let (is_fresh, mut status) = link.news(&mut frame);
        if status.ended && !is_fresh {
            return Ok(());
        }
        notice = status.notice.take().map(|text| (text, Instant::now())).or(notice);
        notice.take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
        let title = title(world, &frame, &status, notice.as_ref().map(|(text, _)| text.as_str()));
        let size = opening_size(flags, &frame);
        // minifb cannot resize a window, so a picture of another size gets a new one, unless the user chose the size.
        let outgrown = pane.take_if(|pane| pane.opened_at != size && pane.size() == pane.opened_at).is_some();
        if pane.is_none() && (is_fresh || outgrown || status.cut_off) {
            pane = Some(Pane::open(flags, size, &title)?);
        }
        if let Some(pane) = &mut pane {
            let has_reading = meter.count(is_fresh, status.bytes);
            pane.set_title(title);
            pane.present(&frame, &meter, is_fresh || (has_reading && pane.controls.meter))?;
            for request in pane.controls.read(&pane.window, &frame, Layout::new(frame.size(), pane.size())) {
                link.ask(request);
                last_input = Instant::now();
            }
            if pane.controls.quit || !pane.window.is_open() {
                return Ok(());
            }
        }
        thread::park_timeout(if last_input.elapsed() < BUSY_TIME { BUSY_POLL } else { IDLE_POLL });
    }
}

fn title(world: &str, frame: &Frame, status: &Status, notice: Option<&str>) -> String {
    let state = status.cut_off.then_some(if frame.view.is_empty() { "connecting" } else { "disconnected" });
    let remark = state.or(notice).map(|remark| format!(" ({remark})")).unwrap_or_default();
    format!("{world} - spritecast{remark}").replace(char::is_control, " ")
}

fn opening_size(flags: &WindowFlags, frame: &Frame) -> [usize; 2] {
    let scaled = frame.size().map(|side| ((side as f64 * flags.scale).round() as usize).clamp(1, LARGEST_WINDOW));
    flags.size.unwrap_or(if frame.view.is_empty() { WAITING_SIZE } else { scaled })
}

/// One window of the window system.
struct Pane {
    window: Window,
    controls: Controls,
    opened_at: [usize; 2],
    title: String,
    /// The window's pixels, if they are not simply the frame's.
    canvas: Vec<u32>,
    painted: Option<Look>,
    repaint_at: Instant,
}

/// All but the frame that decides what the window holds, or suggests that it was uncovered.
#[derive(Clone, Copy, PartialEq)]
struct Look {
    layout: Layout,
    outlines: bool,
    meter: bool,
    focused: bool,
}

impl Pane {
    fn open(flags: &WindowFlags, size: [usize; 2], title: &str) -> Result<Self, Failure> {
        let options = WindowOptions {
            borderless: flags.borderless,
            title: !flags.borderless,
            resize: true,
            scale_mode: ScaleMode::UpperLeft,
            use_gpu: UseGPU::Disabled,
            ..WindowOptions::default()
        };
        let mut window = Window::new(title, size[0], size[1], options)?;
        // The loop keeps its own pace, and a frame should not wait.
        window.set_target_fps(0);
        if let Some([x, y]) = flags.position {
            window.set_position(x.into(), y.into());
        }
        let controls = Controls::new(flags.send_escape);
        controls.attach(&mut window);
        let (title, canvas, repaint_at) = (title.into(), Vec::new(), Instant::now());
        Ok(Self { window, controls, opened_at: size, title, canvas, painted: None, repaint_at })
    }

    fn size(&self) -> [usize; 2] {
        self.window.get_size().into()
    }

    fn set_title(&mut self, title: String) {
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
    }

    /// Shows what needs showing, and takes in the window system's events.
    fn present(&mut self, frame: &Frame, meter: &Meter, has_changed: bool) -> Result<(), Failure> {
        let (layout, now) = (Layout::new(frame.size(), self.size()), Instant::now());
        let look = Look {
            layout,
            outlines: self.controls.outlines,
            meter: self.controls.meter,
            focused: self.window.is_active(),
        };
        let is_new_look = self.painted.replace(look) != Some(look);
        if frame.view.is_empty() || !(has_changed || is_new_look || now >= self.repaint_at) {
            self.window.update();
            return Ok(());
        }
        let is_plain = layout.is_plain() && !look.outlines && !look.meter;
        if !is_plain && (has_changed || is_new_look) {
            layout.paint(&frame.pixels, &mut self.canvas);
            if look.outlines {
                overlay::outline(&frame.dirty, layout, &mut self.canvas);
            }
            if look.meter {
                meter.draw(layout, &mut self.canvas);
            }
        }
        let ([width, height], [soonest, latest]) = (layout.window, REPAINT_SECONDS);
        // A window that is new, or newly sized, may not have been on the screen in time for this paint.
        let rest =
            if is_new_look { soonest } else { ((width * height) as f64 / REPAINTED_PIXELS).clamp(soonest, latest) };
        self.repaint_at = now + Duration::from_secs_f64(rest);
        Ok(self.window.update_with_buffer(if is_plain { &frame.pixels } else { &self.canvas }, width, height)?)
    }
}
