//! Moves the view over a world that is larger than it.

use std::time::{Duration, Instant};

use super::link::Frame;
use crate::WorldRect;

/// How far a tap on an arrow goes.
const STEP: f64 = 64.0;
/// How long an arrow is held before the view glides on, and its speed then in pixels a second.
const GLIDE_DELAY: Duration = Duration::from_millis(150);
const GLIDE_SPEED: f64 = 900.0;
/// After this long, frames have caught up with the last wish, and their view is the place to start from.
const SETTLED: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Scroll {
    /// The corner that was last asked for, and when.
    wish: Option<([f64; 2], Instant)>,
    /// The time up to which a held arrow has been paid for.
    glided: Option<Instant>,
}

impl Scroll {
    pub fn is_possible(frame: &Frame) -> bool {
        let world = WorldRect::new(0, 0, frame.world_size[0], frame.world_size[1]);
        world.intersection(frame.view) != world
    }

    pub fn tap(&mut self, direction: [f64; 2], frame: &Frame) -> Option<WorldRect> {
        self.glided = Some(Instant::now() + GLIDE_DELAY);
        self.by(direction.map(|axis| axis * STEP), frame)
    }

    pub fn glide(&mut self, direction: [f64; 2], frame: &Frame) -> Option<WorldRect> {
        let now = Instant::now();
        let time = now.checked_duration_since(self.glided?)?;
        self.glided = Some(now);
        self.by(direction.map(|axis| axis * GLIDE_SPEED * time.as_secs_f64()), frame)
    }

    /// The view to ask for, if it is another. It goes no further out of the world than it already is.
    pub fn by(&mut self, offset: [f64; 2], frame: &Frame) -> Option<WorldRect> {
        let recent = self.wish.filter(|(_, time)| time.elapsed() < SETTLED).map(|(corner, _)| corner);
        let from = recent.unwrap_or([frame.view.x(), frame.view.y()].map(f64::from));
        let to = [0, 1].map(|axis| {
            let room = f64::from(frame.world_size[axis]) - frame.size()[axis] as f64;
            (from[axis] + offset[axis]).clamp(room.min(0.0).min(from[axis]), room.max(0.0).max(from[axis]))
        });
        if to != from {
            self.wish = Some((to, Instant::now()));
        }
        let [from, to] = [from, to].map(|corner| corner.map(|axis| axis.round() as i32));
        (to != from).then(|| WorldRect::new(to[0], to[1], frame.view.width(), frame.view.height()))
    }
}
