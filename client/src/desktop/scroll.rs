//! Scrolls the view over a world that is larger than the view.

use std::time::{Duration, Instant};

use spritecast_protocol::WorldRect;

use super::frame::Frame;

/// How far one press of an arrow key scrolls, in pixels of the picture.
const STEP_PIXELS: f64 = 64.0;
/// How long an arrow key must be held before continuous scrolling starts.
const HOLD_DELAY: Duration = Duration::from_millis(150);
const HOLD_PIXELS_PER_SECOND: f64 = 900.0;
/// For this long after a scroll, frames may show an older view, so the next scroll starts from the requested view.
pub(super) const SETTLE_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Scroller {
    /// The top-left corner of the view that was last requested, and the time of that request.
    requested: Option<([f64; 2], Instant)>,
    /// The time up to which the movement of a held arrow key has been applied.
    held_until: Option<Instant>,
}

impl Scroller {
    pub fn can_scroll(frame: &Frame) -> bool {
        let world = WorldRect::new(0, 0, frame.world_size[0], frame.world_size[1]);
        world.intersection(frame.view) != world
    }

    /// How far the press of an arrow key scrolls, in pixels of the picture.
    pub fn step(&mut self, direction: [f64; 2]) -> [f64; 2] {
        self.held_until = Some(Instant::now() + HOLD_DELAY);
        direction.map(|axis| axis * STEP_PIXELS)
    }

    /// How far an arrow key scrolls for the time that it has been held since the last call.
    pub fn continue_held(&mut self, direction: [f64; 2]) -> Option<[f64; 2]> {
        let now = Instant::now();
        let time = now.checked_duration_since(self.held_until?)?;
        self.held_until = Some(now);
        Some(direction.map(|axis| axis * HOLD_PIXELS_PER_SECOND * time.as_secs_f64()))
    }

    /// Scrolls by pixels of the picture. Returns the view to request, or `None` if the view would not move. A view never
    /// moves further outside the world than it already is.
    pub fn scroll_by(&mut self, offset: [f64; 2], frame: &Frame) -> Option<WorldRect> {
        let offset = frame.to_world(offset);
        let recent = self.requested.filter(|(_, time)| time.elapsed() < SETTLE_TIME).map(|(origin, _)| origin);
        let from = recent.unwrap_or([frame.view.x(), frame.view.y()].map(f64::from));
        let to = [0, 1].map(|axis| {
            let max_origin = f64::from(frame.world_size[axis]) - f64::from(frame.view.size()[axis]);
            (from[axis] + offset[axis]).clamp(max_origin.min(0.0).min(from[axis]), max_origin.max(0.0).max(from[axis]))
        });
        if to != from {
            self.requested = Some((to, Instant::now()));
        }
        let [from, to] = [from, to].map(|origin| origin.map(|axis| axis.round() as i32));
        (to != from).then(|| WorldRect::new(to[0], to[1], frame.view.width(), frame.view.height()))
    }
}
