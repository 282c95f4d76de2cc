//! Turns the mouse's gestures on a map into views: a drag pans, the wheel zooms, and a click is left as input.

use std::time::Instant;

use spritecast_protocol::{WorldRect, Zoom};

use super::{frame::Frame, scroll::SETTLE_TIME};

/// A press is a click if the pointer moves at most this many pixels.
const CLICK_SLOP: i32 = 6;
/// So many pixels of the wheel halve the zoom.
const WHEEL_PER_HALVING: f64 = 300.0;
/// The wheel zooms in this far, or further if the whole world takes more than a quarter of that.
const MAX_ZOOM: f64 = 8.0;

/// The middle of a view that fills a room, and its zoom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MapPosition {
    pub middle: [f64; 2],
    pub zoom: f64,
}

impl MapPosition {
    /// The position at which `view` just fits the room.
    pub fn of(view: WorldRect, room: [usize; 2]) -> Self {
        let middle = [0, 1].map(|axis| f64::from([view.x(), view.y()][axis]) + f64::from(view.size()[axis]) / 2.0);
        Self { middle, zoom: fitting_zoom(view.size(), room) }
    }

    /// In whole pixels of the world.
    pub fn view(self, room: [usize; 2]) -> WorldRect {
        let size = room.map(|side| (side as f64 / self.zoom).round().max(1.0));
        let [x, y] = [0, 1].map(|axis| (self.middle[axis] - size[axis] / 2.0).round() as i32);
        WorldRect::new(x, y, size[0] as u32, size[1] as u32)
    }

    /// The nearest position that shows nothing outside the world, or else the whole world. All that lies between such a
    /// position and `from` is allowed too, so that a pan never jumps.
    pub fn held_inside(self, world_size: [u32; 2], room: [usize; 2], from: Option<Self>) -> Self {
        let middle = [0, 1].map(|axis| {
            let half = room[axis] as f64 / self.zoom / 2.0;
            let (far, start) = (f64::from(world_size[axis]) - half, from.map_or(half, |from| from.middle[axis]));
            self.middle[axis].clamp(half.min(far).min(start), half.max(far).max(start))
        });
        Self { middle, ..self }
    }
}

fn fitting_zoom(size: [u32; 2], room: [usize; 2]) -> f64 {
    let [across, down] = [0, 1].map(|axis| room[axis] as f64 / f64::from(size[axis].max(1)));
    Zoom::clamped(across.min(down)).get()
}

/// A view that a gesture asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MapMove {
    pub view: WorldRect,
    /// The size of the picture that it is to fill.
    pub room: [usize; 2],
    /// Only the zoom has changed, so a view that follows an object goes on doing so.
    pub keeps_following: bool,
}

/// What a press that may become a pan has done at one poll. Points are pixels of the window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PressOutcome {
    Undecided,
    /// It has moved the pointer from the first point to the second.
    Pan([[i32; 2]; 2]),
    /// It has ended without moving from this point.
    Click([i32; 2]),
}

/// A press of a button on a map.
#[derive(Clone, Copy)]
pub(super) struct MapPress {
    /// The button's bit.
    pub button: u8,
    /// Where it began, or once it pans, where the pointer was last.
    point: [i32; 2],
    is_pan: bool,
}

impl MapPress {
    pub fn new(button: u8, point: [i32; 2], is_pan: bool) -> Self {
        Self { button, point, is_pan }
    }

    pub fn advance(&mut self, point: [i32; 2], is_held: bool) -> PressOutcome {
        self.is_pan |= (0..2).any(|axis| (point[axis] - self.point[axis]).abs() > CLICK_SLOP);
        match (self.is_pan, is_held) {
            (true, _) => PressOutcome::Pan([std::mem::replace(&mut self.point, point), point]),
            (false, true) => PressOutcome::Undecided,
            (false, false) => PressOutcome::Click(self.point),
        }
    }
}

/// Moves a map. Distances and points are in pixels of the picture.
#[derive(Default)]
pub(super) struct MapNavigator {
    /// The position that was last asked for, with the fractions that its view rounds away, and the time of that.
    requested: Option<(MapPosition, Instant)>,
}

/// What a gesture starts from.
pub(super) struct MapState<'a> {
    pub frame: &'a Frame,
    pub room: [usize; 2],
    pub is_following: bool,
}

impl MapNavigator {
    pub fn pan(&mut self, offset: [f64; 2], state: &MapState) -> Option<MapMove> {
        let from = self.position(state);
        let to = MapPosition { middle: [0, 1].map(|axis| from.middle[axis] + offset[axis] / from.zoom), ..from };
        self.go(from, to.held_inside(state.frame.world_size, state.room, Some(from)), state.room, false)
    }

    /// Zooms out by so many pixels of the wheel, and keeps the part of the world at `point` there.
    pub fn zoom(&mut self, wheel: f64, point: [i32; 2], state: &MapState) -> Option<MapMove> {
        let (from, MapState { frame, room, is_following }) = (self.position(state), state);
        let least = fitting_zoom(frame.world_size, *room);
        let most = Zoom::clamped(MAX_ZOOM.max(4.0 * least)).get();
        let zoom = (from.zoom * (-wheel / WHEEL_PER_HALVING).exp2()).clamp(least.min(from.zoom), most.max(from.zoom));
        let middle = [0, 1].map(|axis| {
            let offset = if *is_following { 0.0 } else { f64::from(point[axis]) - frame.size[axis] as f64 / 2.0 };
            from.middle[axis] + offset / from.zoom - offset / zoom
        });
        let to = MapPosition { middle, zoom };
        // Zooming in shows a part of what was shown, so it needs no correction.
        let to = if zoom < from.zoom { to.held_inside(frame.world_size, *room, None) } else { to };
        self.go(from, to, *room, *is_following)
    }

    fn position(&self, MapState { frame, room, is_following }: &MapState) -> MapPosition {
        let shown = MapPosition::of(frame.view, *room);
        match self.requested.filter(|(it, time)| time.elapsed() < SETTLE_TIME || it.view(*room) == frame.view) {
            Some((requested, _)) if *is_following => MapPosition { middle: shown.middle, ..requested },
            Some((requested, _)) => requested,
            None => shown,
        }
    }

    fn go(&mut self, from: MapPosition, to: MapPosition, room: [usize; 2], keeps_following: bool) -> Option<MapMove> {
        if to != from {
            self.requested = Some((to, Instant::now()));
        }
        (to.view(room) != from.view(room)).then(|| MapMove { view: to.view(room), room, keeps_following })
    }
}
