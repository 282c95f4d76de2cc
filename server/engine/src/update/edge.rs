//! What the world's edges do to an object, along one axis.

use crate::spec::Edge;

/// What an edge did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Crossing {
    /// It turned the object round or stopped it.
    Held,
    /// It brought the object in on the other side.
    Wrapped,
    /// It terminates the object.
    Gone,
}

/// An object's unsnapped, unturned box in the world.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// From the object's position to the start of the box.
    pub origin: f64,
    pub extent: f64,
    /// The world's size.
    pub limit: f64,
}

impl Span {
    /// Applies the rule of the edge that the object moves toward. `rules` are those of the low and the high edge.
    pub fn meet(self, rules: [Edge; 2], at: &mut f64, speed: &mut f64) -> Option<Crossing> {
        let low = *at + self.origin;
        let high = low + self.extent;
        let (ahead, behind, direction, excess, outside) = match *speed {
            speed if speed > 0.0 => (rules[1], rules[0], 1.0, high - self.limit, low >= self.limit),
            speed if speed < 0.0 => (rules[0], rules[1], -1.0, -low, high <= 0.0),
            _ => return None,
        };
        match ahead {
            Edge::Terminate if outside => return Some(Crossing::Gone),
            Edge::Wrap if outside => {
                *at -= direction * (self.limit + self.extent);
                return Some(Crossing::Wrapped);
            }
            Edge::Stop if excess > 0.0 => (*at, *speed) = (*at - direction * excess, 0.0),
            Edge::Bounce if excess > 0.0 && (excess <= self.room() || behind != Edge::Bounce) => {
                (*at, *speed) = (*at - direction * 2.0 * excess, -*speed);
            }
            Edge::Bounce if excess > 0.0 => self.fold(direction, excess, at, speed),
            _ => return None,
        }
        Some(Crossing::Held)
    }

    fn room(self) -> f64 {
        self.limit - self.extent
    }

    /// Bounces between both edges as often as `excess` takes. A box with no room to move is held in the middle.
    fn fold(self, direction: f64, excess: f64, at: &mut f64, speed: &mut f64) {
        let room = self.room();
        let rest = excess % (2.0 * room);
        let (from_edge, turned) = match rest {
            _ if room <= 0.0 => (room / 2.0, true),
            rest if rest > 0.0 && rest <= room => (rest, true),
            rest if rest > room => (2.0 * room - rest, false),
            _ => (0.0, false),
        };
        *at = if direction > 0.0 { room - from_edge } else { from_edge } - self.origin;
        *speed = if turned { -*speed } else { *speed };
    }
}
