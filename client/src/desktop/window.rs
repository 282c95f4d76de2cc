//! The window's event loop: shows the newest frame, and passes the user's input to the session.

use std::{
    thread,
    time::{Duration, Instant},
};

use minifb::{ScaleMode, UseGPU, Window, WindowOptions};

use super::{
    channel::{Status, UserAction, WindowEnd},
    controls::{Controls, WindowContent},
    error::ProgramError,
    flags::WindowFlags,
    focus::has_focus,
    frame::Frame,
    layout::Layout,
    overlay::{self, RateMeter},
    sizing::Sizing,
};

/// The size of a window that has no picture yet.
const SIZE_WITHOUT_PICTURE: [usize; 2] = [640, 360];
/// minifb cannot block until there is input, so the window is polled at this interval.
const POLL_INTERVAL: Duration = Duration::from_millis(16);
/// For `FAST_POLL_DURATION` after any input, the window is polled at this shorter interval.
const FAST_POLL_INTERVAL: Duration = Duration::from_millis(8);
const FAST_POLL_DURATION: Duration = Duration::from_secs(1);
/// minifb does not report when the window is uncovered, so an unchanged picture is repainted periodically. The period
/// follows from this rate and the window's area, within the two bounds below.
const REPAINT_PIXELS_PER_SECOND: f64 = 1.5e6;
const MIN_REPAINT_SECONDS: f64 = 0.2;
const MAX_REPAINT_SECONDS: f64 = 2.0;
/// The picture is drawn for a new size once the window has kept that size for this long. Until then it is scaled.
const RESIZE_DELAY: Duration = Duration::from_millis(100);
/// How long a notice stays in the title bar.
const NOTICE_DURATION: Duration = Duration::from_secs(4);

/// Re-executes the program with `XMODIFIERS=@im=none`, if that variable names an X input method. Xlib fails if the
/// input method is not running, and minifb panics on a long text from one that is. A process cannot safely change its own environment.
pub(super) fn restart_without_input_method() {
    #[cfg(all(unix, not(target_os = "macos")))]
    {
        use std::{env, os::unix::process::CommandExt, process::Command};
        if env::var_os("XMODIFIERS").is_some_and(|value| value != "@im=none")
            && let Ok(program) = env::current_exe()
        {
            // `exec` returns only if it fails. The program then carries on with the input method.
            drop(Command::new(program).args(env::args_os().skip(1)).env("XMODIFIERS", "@im=none").exec());
        }
    }
}

/// Runs until the user quits or the session ends. The window opens with the first view, which sets its size, or when
/// the first attempt to connect has failed. Unless it `is_filled`, it only scales the picture.
pub(super) fn run(
    flags: &WindowFlags,
    sizing: Sizing,
    is_filled: bool,
    world: &str,
    channel: WindowEnd,
) -> Result<(), ProgramError> {
    let mut frame = Frame::default();
    let mut native: Option<NativeWindow> = None;
    let mut notice = None;
    // The size of the world, and of its picture, when a map or the world's camera began to choose the view.
    let mut steered: Option<([u32; 2], [usize; 2])> = None;
    let mut had_view = false;
    let mut meter = RateMeter::new();
    let mut last_input = Instant::now();
    loop {
        let (has_new_frame, mut status) = channel.poll(&mut frame);
        if status.ended && !has_new_frame {
            return Ok(());
        }
        notice = status.notice.take().map(|text| (text, Instant::now())).or(notice);
        notice.take_if(|(_, since)| since.elapsed() > NOTICE_DURATION);
        let title = title(world, &frame, &status, notice.as_ref().map(|(text, _)| text.as_str()));
        let has_view = !frame.view.is_empty();
        let size = if has_view { sizing.opening_size(frame.view) } else { flags.size.unwrap_or(SIZE_WITHOUT_PICTURE) };
        steered.take_if(|(world_size, _)| *world_size != frame.world_size);
        // minifb cannot resize a window, so a view of another size gets a new one, unless the user has resized it.
        let keeps_size = steered.is_some() || status.is_steered && had_view;
        let must_reopen =
            !keeps_size && native.take_if(|it| it.initial_size != size && it.size() == it.initial_size).is_some();
        had_view = has_view;
        if status.is_steered && has_view {
            steered.get_or_insert((frame.world_size, frame.size));
        }
        if native.is_none() && (has_view || must_reopen || status.disconnected) {
            native = Some(NativeWindow::open(flags, size, &title)?);
            channel.send(UserAction::Resize(size));
        }
        if let Some(native) = &mut native {
            let meter_changed = meter.record(has_new_frame, status.bytes);
            native.set_title(title);
            native.controls.keyboard.prepare();
            native.present(&frame, &meter, has_new_frame || (meter_changed && native.controls.show_meter))?;
            if let Some(size) = native.settled_size() {
                channel.send(UserAction::Resize(size));
            }
            let room = steered.filter(|_| !is_filled).map_or(native.size(), |(_, picture_size)| picture_size);
            let shown =
                WindowContent { frame: &frame, layout: Layout::new(frame.size, native.size()), status: &status, room };
            for action in native.controls.poll(&native.window, &shown) {
                channel.send(action);
                last_input = Instant::now();
            }
            if native.controls.quit || !native.window.is_open() {
                return Ok(());
            }
        }
        thread::park_timeout(if last_input.elapsed() < FAST_POLL_DURATION {
            FAST_POLL_INTERVAL
        } else {
            POLL_INTERVAL
        });
    }
}

fn title(world: &str, frame: &Frame, status: &Status, notice: Option<&str>) -> String {
    let state = status.disconnected.then_some(if frame.view.is_empty() { "connecting" } else { "disconnected" });
    let remark = state.or(notice).map(|remark| format!(" ({remark})")).unwrap_or_default();
    format!("{world} - spritecast{remark}").replace(char::is_control, " ")
}

/// An open window, with its input and paint state.
struct NativeWindow {
    window: Window,
    controls: Controls,
    initial_size: [usize; 2],
    /// The size at the last poll, and when it changed, if that change is yet to be reported.
    last_size: ([usize; 2], Option<Instant>),
    title: String,
    /// The window's pixels when the frame is scaled or has an overlay. Otherwise the frame is shown directly.
    buffer: Vec<u32>,
    painted: Option<PaintState>,
    repaint_at: Instant,
}

/// The window is repainted when any of this changes. A change of focus suggests that the window was uncovered.
#[derive(Clone, Copy, PartialEq)]
struct PaintState {
    layout: Layout,
    show_dirty: bool,
    show_meter: bool,
    focused: bool,
}

impl NativeWindow {
    fn open(flags: &WindowFlags, size: [usize; 2], title: &str) -> Result<Self, ProgramError> {
        let options = WindowOptions {
            borderless: flags.borderless,
            title: !flags.borderless,
            resize: true,
            scale_mode: ScaleMode::UpperLeft,
            use_gpu: UseGPU::Disabled,
            ..WindowOptions::default()
        };
        let mut window = Window::new(title, size[0], size[1], options)?;
        // Turns off minifb's frame limiter: the event loop paces itself, and a new frame should show at once.
        window.set_target_fps(0);
        if let Some([x, y]) = flags.position {
            window.set_position(x.into(), y.into());
        }
        let controls = Controls::new(&mut window, flags.send_escape);
        Ok(Self {
            window,
            controls,
            initial_size: size,
            last_size: (size, None),
            title: title.into(),
            buffer: Vec::new(),
            painted: None,
            repaint_at: Instant::now(),
        })
    }

    fn size(&self) -> [usize; 2] {
        self.window.get_size().into()
    }

    /// Returns the window's size once after each change, when it has stopped changing.
    fn settled_size(&mut self) -> Option<[usize; 2]> {
        let size = self.size();
        if size != self.last_size.0 {
            self.last_size = (size, Some(Instant::now()));
        }
        self.last_size.1.take_if(|since| since.elapsed() >= RESIZE_DELAY).map(|_| size)
    }

    fn set_title(&mut self, title: String) {
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
    }

    /// Repaints the window if that is due, and processes the window system's events.
    fn present(&mut self, frame: &Frame, meter: &RateMeter, content_changed: bool) -> Result<(), ProgramError> {
        let (layout, now) = (Layout::new(frame.size, self.size()), Instant::now());
        let state = PaintState {
            layout,
            show_dirty: self.controls.show_dirty,
            show_meter: self.controls.show_meter,
            focused: has_focus(&self.window),
        };
        let state_changed = self.painted.replace(state) != Some(state);
        if frame.view.is_empty() || !(content_changed || state_changed || now >= self.repaint_at) {
            self.window.update();
            return Ok(());
        }
        let show_frame_as_is = layout.is_identity() && !state.show_dirty && !state.show_meter;
        if !show_frame_as_is && (content_changed || state_changed) {
            layout.paint(&frame.pixels, &mut self.buffer);
            if state.show_dirty {
                overlay::outline_dirty_rects(&frame.dirty, layout, &mut self.buffer);
            }
            if state.show_meter {
                meter.draw(layout, &mut self.buffer);
            }
        }
        let [width, height] = layout.window;
        // A window that is new, or newly sized, may not have been on the screen in time for this paint.
        let delay = if state_changed {
            MIN_REPAINT_SECONDS
        } else {
            ((width * height) as f64 / REPAINT_PIXELS_PER_SECOND).clamp(MIN_REPAINT_SECONDS, MAX_REPAINT_SECONDS)
        };
        self.repaint_at = now + Duration::from_secs_f64(delay);
        Ok(self.window.update_with_buffer(
            if show_frame_as_is { &frame.pixels } else { &self.buffer },
            width,
            height,
        )?)
    }
}
