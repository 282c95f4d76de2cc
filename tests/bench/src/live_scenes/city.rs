//! The street network of `fleet`, which the map shows and the vehicles follow. A pixel is a metre.

use fastrand::Rng;

/// The width and height of the city.
pub const SIDE: u32 = 12_000;
/// Blocks along each side.
pub const BLOCKS: usize = 80;
pub const BLOCK_SIDE: f64 = SIDE as f64 / BLOCKS as f64;
/// Every so many streets, one is an avenue.
const AVENUE_SPACING: usize = 8;
pub const RIVER_WIDTH: f64 = 190.0;

pub type Point = [f64; 2];
/// The column and row of a crossing.
pub type Crossing = [usize; 2];

/// A bent grid of streets with some left out, and a river that only avenues cross.
pub struct City {
    /// The place of each crossing, row by row.
    places: Vec<Point>,
    /// For each crossing, whether a street leads east, and whether one leads south.
    streets: Vec<[bool; 2]>,
}

impl City {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let place = |crossing: Crossing| {
            let [x, y] = crossing.map(|index| index as f64 * BLOCK_SIDE);
            let mut bent = |along: f64, across: f64| {
                let bend = 170.0 * (across / 1_300.0 + along / 2_900.0).sin() + 45.0 * (along / 370.0).sin();
                let to_border = along.min(f64::from(SIDE) - along);
                along + (bend + 16.0 * (random.f64() - 0.5)) * (to_border / 900.0).min(1.0)
            };
            [bent(x, y), bent(y, x)]
        };
        let mut city = Self { places: crossings().map(place).collect(), streets: Vec::new() };
        let streets = |from @ [column, row]: Crossing| {
            [[column + 1, row], [column, row + 1]].map(|to| {
                to[0].max(to[1]) <= BLOCKS
                    && (is_avenue(from, to) || (random.f64() < 0.88 && !city.meets_river(from, to)))
            })
        };
        city.streets = crossings().map(streets).collect();
        city
    }

    pub fn place(&self, crossing: Crossing) -> Point {
        self.places[index(crossing)]
    }

    /// The crossings that a street leads to from this one.
    pub fn neighbours(&self, from @ [column, row]: Crossing) -> Vec<Crossing> {
        let [east, south] = self.streets[index(from)];
        let west = column.checked_sub(1).map(|column| [column, row]).filter(|&to| self.streets[index(to)][0]);
        let north = row.checked_sub(1).map(|row| [column, row]).filter(|&to| self.streets[index(to)][1]);
        [east.then_some([column + 1, row]), south.then_some([column, row + 1]), west, north]
            .into_iter()
            .flatten()
            .collect()
    }

    fn meets_river(&self, from: Crossing, to: Crossing) -> bool {
        [from, to].into_iter().any(|end| is_by_river(self.place(end)))
    }
}

pub fn crossings() -> impl Iterator<Item = Crossing> {
    (0..=BLOCKS).flat_map(|row| (0..=BLOCKS).map(move |column| [column, row]))
}

fn index([column, row]: Crossing) -> usize {
    row * (BLOCKS + 1) + column
}

/// Whether the street between two neighbouring crossings is part of an avenue.
pub fn is_avenue(from: Crossing, to: Crossing) -> bool {
    (0..2).any(|axis| from[axis] == to[axis] && from[axis] % AVENUE_SPACING == AVENUE_SPACING / 2)
}

/// The `y` of the middle of the river.
pub fn river_y(x: f64) -> f64 {
    2_400.0 + 0.3 * x + 620.0 * (x / 1_150.0).sin() + 130.0 * (x / 410.0).cos()
}

/// Whether a point is in the river or on its banks.
pub fn is_by_river([x, y]: Point) -> bool {
    (y - river_y(x)).abs() < RIVER_WIDTH
}

/// The point at this share of the way from `from` to `to`.
pub fn interpolate(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}
