//! The limits that values are validated against.

/// The magnitude of a coordinate or a speed. An object that moves further is clamped to this.
pub const COORDINATE: f64 = 1e9;
/// Pixels along one side of a bitmap, unless it is a line, a polygon or a large sprite.
pub const LOOK_SIDE: u32 = 8_192;
/// Characters in a name or an id.
pub const NAME_CHARACTERS: usize = 128;
/// Points of a shape or a path, and steps of a tween.
pub const POINTS: usize = 10_000;
