//! Applies an object's `edge` rules: bounces, wraps, stops or terminates it at the edges of the world.

use spritecast_values::rounding::SLACK;

use crate::{
    model::{Edge, Reason, Record},
    store::ObjectMut,
};

/// What the edges do to an object in one tick.
pub(super) struct Response {
    position: [f64; 2],
    velocity: [f64; 2],
    pub wrapped: bool,
    terminates: bool,
}

impl Response {
    pub fn apply(self, object: &mut ObjectMut<'_>) {
        object.set_position(self.position);
        object.set_velocity(self.velocity);
        if self.terminates {
            object.mark_terminating(Reason::Edge);
        }
    }
}

/// Applies the rules along the axes that are not `steered`. Returns `None` if no edge acts on the object.
pub(super) fn respond(
    record: &Record,
    position: [f64; 2],
    world_size: [u32; 2],
    steered: [bool; 2],
) -> Option<Response> {
    let mut response = Response { position, velocity: [record.vx.0, record.vy.0], wrapped: false, terminates: false };
    let mut any = false;
    for axis in (0..2).filter(|&axis| !steered[axis]) {
        let span = Span::of(record, axis, world_size);
        let effect = span.apply(record.edge.0[axis], &mut response.position[axis], &mut response.velocity[axis]);
        any |= effect.is_some();
        response.wrapped |= effect == Some(Effect::Wrapped);
        response.terminates |= effect == Some(Effect::Terminated);
    }
    any.then_some(response)
}

/// For the low and the high edge of each axis, whether its rule is `stop` and the object has reached it.
pub(crate) fn stopping_edges(record: &Record, position: [f64; 2], world_size: [u32; 2]) -> [[bool; 2]; 2] {
    [0, 1].map(|axis| {
        let span = Span::of(record, axis, world_size);
        let low = position[axis] + span.origin;
        let gaps = [low, span.free_length() - low];
        [0, 1].map(|side| record.edge.0[axis][side] == Edge::Stop && gaps[side] <= SLACK)
    })
}

/// What an edge did along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    /// The object bounced or stopped.
    Blocked,
    Wrapped,
    Terminated,
}

/// An object's unsnapped, unrotated box along one axis.
#[derive(Clone, Copy)]
struct Span {
    /// From the object's position to the start of the box.
    origin: f64,
    length: f64,
    world_length: f64,
}

impl Span {
    fn of(record: &Record, axis: usize, world_size: [u32; 2]) -> Self {
        let bitmap = record.bitmap.as_ref();
        let (origin, length) =
            bitmap.map_or((0.0, 0), |bitmap| (bitmap.upright_origin[axis], bitmap.upright_size[axis]));
        Self { origin, length: length.into(), world_length: world_size[axis].into() }
    }

    /// Applies the rule of the edge that the object moves toward. `rules` are those of the low and the high edge.
    fn apply(self, rules: [Edge; 2], position: &mut f64, speed: &mut f64) -> Option<Effect> {
        let low = *position + self.origin;
        let high = low + self.length;
        let (ahead, behind, direction, overshoot, is_outside) = match *speed {
            speed if speed > 0.0 => (rules[1], rules[0], 1.0, high - self.world_length, low >= self.world_length),
            speed if speed < 0.0 => (rules[0], rules[1], -1.0, -low, high <= 0.0),
            _ => return None,
        };
        match ahead {
            Edge::Terminate if is_outside => return Some(Effect::Terminated),
            Edge::Wrap if is_outside => {
                *position -= direction * (self.world_length + self.length);
                return Some(Effect::Wrapped);
            }
            Edge::Stop if overshoot > 0.0 => (*position, *speed) = (*position - direction * overshoot, 0.0),
            Edge::Bounce if overshoot > 0.0 && (overshoot <= self.free_length() || behind != Edge::Bounce) => {
                (*position, *speed) = (*position - direction * 2.0 * overshoot, -*speed);
            }
            Edge::Bounce if overshoot > 0.0 => self.bounce_repeatedly(direction, overshoot, position, speed),
            _ => return None,
        }
        Some(Effect::Blocked)
    }

    /// How far the box can move between the two edges.
    fn free_length(self) -> f64 {
        self.world_length - self.length
    }

    /// Bounces between both edges as often as `overshoot` takes. A box that cannot move is held in the middle.
    fn bounce_repeatedly(self, direction: f64, overshoot: f64, position: &mut f64, speed: &mut f64) {
        let free = self.free_length();
        let (from_edge, reversed) = match overshoot % (2.0 * free) {
            _ if free <= 0.0 => (free / 2.0, true),
            rest if rest > 0.0 && rest <= free => (rest, true),
            rest if rest > free => (2.0 * free - rest, false),
            _ => (0.0, false),
        };
        *position = if direction > 0.0 { free - from_edge } else { from_edge } - self.origin;
        *speed = if reversed { -*speed } else { *speed };
    }
}
