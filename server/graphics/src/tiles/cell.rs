//! One cell of a tile map: the number of a frame, and how it is flipped.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A cell. It is written as -1 if it is empty, and otherwise as its frame's number plus its flips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell(pub(super) u32);

impl Cell {
    /// A cell that shows nothing.
    pub const EMPTY: Self = Self(0);
    /// Mirrors from left to right.
    pub const FLIP_X: u32 = 1 << 31;
    /// Mirrors from top to bottom.
    pub const FLIP_Y: u32 = 1 << 30;
    /// Swaps x and y before the other flips. On a hexagonal map it turns by 60° after them instead.
    pub const FLIP_DIAGONAL: u32 = 1 << 29;
    /// On a hexagonal map, turns by 120°.
    pub const TURN_120: u32 = 1 << 28;
    /// All the bits of flips, which are those of the Tiled editor.
    pub const FLIPS: u32 = 0xf << 28;

    /// The cell that is written as this number, in which -1 has all bits set.
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits.wrapping_add(1))
    }

    /// The cell that is written as this number, if there is one.
    pub fn from_number(number: f64) -> Option<Self> {
        let is_valid = number.fract() == 0.0 && (-1.0..f64::from(u32::MAX)).contains(&number);
        is_valid.then_some(Self((number + 1.0) as u32))
    }

    /// The number that the cell is written as.
    pub fn number(self) -> i64 {
        i64::from(self.0) - 1
    }

    /// The number of the frame. The cell must not be empty.
    pub(super) fn frame(self) -> u32 {
        self.0.wrapping_sub(1) & !Self::FLIPS
    }

    pub(super) fn flips(self) -> u32 {
        self.0.wrapping_sub(1) & Self::FLIPS
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_i64(self.number())
    }
}

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(from)?;
        Self::from_number(number).ok_or_else(|| {
            de::Error::custom(format_args!("{number} is no cell; use the number of a frame, or -1 for none"))
        })
    }
}

spritecast_values::schema!(Cell, "Cell", |_| {
    "description": "The number of a frame, or -1 for none. Add 2^31, 2^30 or 2^29 to flip it along x, y or its diagonal.",
    "type": "integer",
    "minimum": -1,
    "maximum": u32::MAX - 1,
});
