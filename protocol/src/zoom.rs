//! How large a view is drawn: zoom factors, what a viewer may ask for, and the camera that follows from it.

use std::fmt;
use std::str::FromStr;

use crate::geometry::WorldRect;
use crate::limits::{MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE};

/// Pixels of the picture for each pixel of the world, from 1/1024 to 64, in fixed point with 32 fraction bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Zoom(u64);

/// A value that is not a zoom or a size to fit. The text says what to write.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScaleError(String);

impl Zoom {
    /// The smallest zoom, 1/1024.
    pub const MIN: Self = Self(1 << 22);
    /// One pixel of the picture for each pixel of the world.
    pub const ONE: Self = Self(1 << 32);
    /// The largest zoom, 64.
    pub const MAX: Self = Self(1 << 38);

    /// The zoom of this factor, if it is within the range.
    pub fn new(factor: f64) -> Result<Self, ScaleError> {
        if !(Self::MIN.get()..=Self::MAX.get()).contains(&factor) {
            return Err(ScaleError("a zoom is a number from 1/1024 to 64; write one as in 0.5 or 2".into()));
        }
        Ok(Self::clamped(factor))
    }

    /// The nearest zoom to this factor. It is rounded up, so that a length of exactly half a pixel rounds up too.
    pub fn clamped(factor: f64) -> Self {
        Self::from_bits((factor * Self::ONE.0 as f64).ceil() as u64)
    }

    /// The factor.
    pub fn get(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }

    /// The zoom of this fixed-point value, clamped to the range.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits.clamp(Self::MIN.0, Self::MAX.0))
    }

    /// The fixed-point value.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A coordinate of the world in pixels of the picture, rounded to the nearest.
    pub(crate) fn apply(self, coordinate: impl Into<i64>) -> i64 {
        ((i128::from(coordinate.into()) * i128::from(self.0) + (1 << 31)) >> 32) as i64
    }

    /// The size of the picture of an area of this size. A side is at least one pixel.
    pub fn picture_size(self, size: [u32; 2]) -> [u32; 2] {
        size.map(|side| self.apply(side).clamp(1, u32::MAX.into()) as u32)
    }
}

impl FromStr for Zoom {
    type Err = ScaleError;

    /// Parses a number, or a fraction such as `1/8`.
    fn from_str(text: &str) -> Result<Self, ScaleError> {
        let number = |text: &str| text.trim().parse().unwrap_or(f64::NAN);
        Self::new(text.split_once('/').map_or_else(|| number(text), |(above, below)| number(above) / number(below)))
    }
}

/// A width and a height that a picture has to fit into. It is within the limits of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fit([u32; 2]);

impl Fit {
    /// The box of this size, if a picture may be so large.
    pub fn new(width: u32, height: u32) -> Result<Self, ScaleError> {
        if width.min(height) == 0 || !is_picture_size([width, height]) {
            return Err(ScaleError(format!(
                "{width}x{height} is past the limit of a picture, {MAX_PICTURE_PIXELS} pixels and 1 to \
                 {MAX_PICTURE_SIDE} a side; ask for another size"
            )));
        }
        Ok(Self([width, height]))
    }

    /// The width and the height.
    pub fn size(self) -> [u32; 2] {
        self.0
    }
}

impl FromStr for Fit {
    type Err = ScaleError;

    fn from_str(text: &str) -> Result<Self, ScaleError> {
        let sides = text.split_once(['x', 'X', '×', ',']).map(|(width, height)| [width, height]);
        match sides.map(|sides| sides.map(|side| side.trim().parse())) {
            Some([Ok(width), Ok(height)]) => Self::new(width, height),
            _ => Err(ScaleError(format!("\"{text:.60}\" is not a size; write whole pixels, as in 1920x1080"))),
        }
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.0[0], self.0[1])
    }
}

/// Whether a viewer may ask for a picture of this size.
pub(crate) fn is_picture_size([width, height]: [u32; 2]) -> bool {
    width.max(height) <= MAX_PICTURE_SIDE && u64::from(width) * u64::from(height) <= MAX_PICTURE_PIXELS
}

/// How large a viewer wants its view drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scale {
    /// The world at this zoom. Fixed screens are not zoomed.
    Zoom(Zoom),
    /// The world and the fixed screens at the largest zoom that fits.
    Fit(Fit),
}

impl Default for Scale {
    fn default() -> Self {
        Self::Zoom(Zoom::ONE)
    }
}

impl Scale {
    /// The camera for a view of this size.
    pub fn camera(self, view: WorldRect) -> Camera {
        match self {
            Self::Zoom(zoom) => Camera { zoom, screen_zoom: Zoom::ONE },
            Self::Fit(Fit([width, height])) => {
                let ratio = |room: u32, side: u32| (u64::from(room) << 32).div_ceil(side.max(1).into());
                let zoom = Zoom::from_bits(ratio(width, view.width()).min(ratio(height, view.height())));
                Camera { zoom, screen_zoom: zoom }
            }
        }
    }

    /// The class of this scale. Scales of one class are within a factor of two, and share a display list.
    pub fn class(self) -> ScaleClass {
        /// The sides of 1920x1080 divided by 8. The usual screens are then at the top of their class.
        const STEPS: [u32; 2] = [240, 135];
        ScaleClass(match self {
            Self::Zoom(zoom) => Self::Zoom(Zoom(zoom.0.next_power_of_two())),
            Self::Fit(Fit(size)) => Self::Fit(Fit([0, 1].map(|axis| {
                let mut doublings = (0..).map(|power| (STEPS[axis] << power).div_ceil(256));
                doublings.find(|&side| side >= size[axis]).unwrap_or(size[axis])
            }))),
        })
    }
}

/// The scales that one display list serves: from half of a largest scale up to that scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScaleClass(Scale);

impl Default for ScaleClass {
    fn default() -> Self {
        Scale::default().class()
    }
}

impl ScaleClass {
    /// The cameras with the smallest and the largest zoom of the class, for a view of this size.
    pub fn cameras(self, view: WorldRect) -> [Camera; 2] {
        let largest = self.0.camera(view);
        let zoom = Zoom::from_bits(largest.zoom.0 / 2);
        [Camera { zoom, screen_zoom: if matches!(self.0, Scale::Fit(_)) { zoom } else { Zoom::ONE } }, largest]
    }

    /// The largest scale of the class.
    pub fn largest(self) -> Scale {
        self.0
    }

    /// The class as three numbers, for messages between nodes.
    pub fn to_numbers(self) -> (u64, [u32; 2]) {
        match self.0 {
            Scale::Zoom(zoom) => (zoom.0, [0; 2]),
            Scale::Fit(Fit(size)) => (0, size),
        }
    }

    /// The inverse of [`Self::to_numbers`].
    pub fn from_numbers((zoom, size): (u64, [u32; 2])) -> Self {
        let size = size.map(|side| side.min(2 * MAX_PICTURE_SIDE));
        if zoom == 0 { Scale::Fit(Fit(size)) } else { Scale::Zoom(Zoom::from_bits(zoom)) }.class()
    }
}

/// The zooms at which one picture is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Camera {
    /// The zoom of the world.
    pub zoom: Zoom,
    /// The zoom of the fixed screens.
    pub screen_zoom: Zoom,
}

impl Default for Camera {
    fn default() -> Self {
        Self { zoom: Zoom::ONE, screen_zoom: Zoom::ONE }
    }
}

impl Camera {
    /// The size of the picture of `view` in pixels of the fixed screens.
    pub fn screen_size(self, view: WorldRect) -> [u32; 2] {
        let [zoom, screen_zoom] = [self.zoom, self.screen_zoom].map(|zoom| u128::from(zoom.0));
        view.size().map(|side| ((u128::from(side) * zoom + screen_zoom / 2) / screen_zoom).clamp(1, 1 << 30) as u32)
    }

    /// Where the picture of `view` lies in a picture of the whole world.
    pub fn zoomed(self, view: WorldRect) -> WorldRect {
        /// A view that is further away than this shows nothing of any world.
        const FAR: i64 = 1 << 30;
        if self.zoom == Zoom::ONE {
            return view;
        }
        let [x, y] = [view.x(), view.y()].map(|edge| self.zoom.apply(edge).clamp(-FAR, FAR) as i32);
        let [width, height] = self.zoom.picture_size(view.size());
        WorldRect::new(x, y, width, height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_has_the_rounded_size_of_its_view() {
        for (zoom, side, expected) in
            [("0.1", 5, 1), ("0.1", 15, 2), ("0.35", 10, 4), ("1/3", 1000, 333), ("64", 3, 192)]
        {
            assert_eq!(zoom.parse::<Zoom>().unwrap().picture_size([side; 2]), [expected; 2], "{side} at {zoom}");
        }
        assert_eq!(Zoom::MIN.picture_size([1, 1_000_000]), [1, 977]);
        assert!(["0", "-1", "65", "1/1025", "nan", "1/0", ""].iter().all(|text| text.parse::<Zoom>().is_err()));
    }

    #[test]
    fn a_fit_fills_one_side_and_lies_within_its_class() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let view = WorldRect::new(0, 0, rng.u32(100..20_000), rng.u32(100..20_000));
            let room = [rng.u32(20..6_000), rng.u32(20..6_000)];
            let scale = Scale::Fit(Fit::new(room[0], room[1]).unwrap());
            let (zoom, [least, most]) = (scale.camera(view).zoom, scale.class().cameras(view));
            let size = zoom.picture_size(view.size());
            assert!(size[0] <= room[0] && size[1] <= room[1] && (size[0] == room[0] || size[1] == room[1]));
            assert!((least.zoom..=most.zoom).contains(&zoom), "{view:?} in {room:?}");
            assert_eq!(ScaleClass::from_numbers(scale.class().to_numbers()), scale.class());
        }
    }
}
