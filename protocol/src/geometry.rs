//! Half-open rectangles, with their coordinate space as a type parameter.

use std::marker::PhantomData;

/// Coordinates of the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WorldSpace {}

/// Coordinates of a picture, from its top-left pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ViewSpace {}

/// A rectangle in the world.
pub type WorldRect = Rect<WorldSpace>;
/// A rectangle in a picture.
pub type ViewRect = Rect<ViewSpace>;

/// A half-open rectangle. It may be empty, and none of its edges overflows an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rect<S> {
    left: i32,
    top: i32,
    right: i32,
    bottom: i32,
    space: PhantomData<S>,
}

impl<S: Copy> Rect<S> {
    /// The rectangle of no size at 0,0.
    pub const EMPTY: Self = Self::from_edges(0, 0, 0, 0);

    /// A rectangle from its top-left corner and its size, truncated where it would pass `i32::MAX`.
    #[inline]
    pub const fn new(x: i32, y: i32, width: u32, height: u32) -> Self {
        Self::from_edges(x, y, x.saturating_add_unsigned(width), y.saturating_add_unsigned(height))
    }

    /// A rectangle from its edges. It is empty if `right` is less than `left`, or `bottom` less than `top`.
    #[inline]
    pub const fn from_edges(left: i32, top: i32, right: i32, bottom: i32) -> Self {
        let right = if right < left { left } else { right };
        let bottom = if bottom < top { top } else { bottom };
        Self { left, top, right, bottom, space: PhantomData }
    }

    /// The first column.
    #[inline]
    pub const fn x(self) -> i32 {
        self.left
    }

    /// The first row.
    #[inline]
    pub const fn y(self) -> i32 {
        self.top
    }

    /// The first column to the right of the rectangle.
    #[inline]
    pub const fn right(self) -> i32 {
        self.right
    }

    /// The first row below the rectangle.
    #[inline]
    pub const fn bottom(self) -> i32 {
        self.bottom
    }

    /// The number of columns.
    #[inline]
    pub const fn width(self) -> u32 {
        self.right.abs_diff(self.left)
    }

    /// The number of rows.
    #[inline]
    pub const fn height(self) -> u32 {
        self.bottom.abs_diff(self.top)
    }

    /// The width and the height.
    #[inline]
    pub const fn size(self) -> [u32; 2] {
        [self.width(), self.height()]
    }

    /// The number of pixels.
    #[inline]
    pub const fn area(self) -> u64 {
        self.width() as u64 * self.height() as u64
    }

    /// Whether the rectangle covers no pixel.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.left == self.right || self.top == self.bottom
    }

    /// Whether the rectangle covers the pixel at `x`, `y`.
    #[inline]
    pub const fn contains(self, x: i32, y: i32) -> bool {
        self.left <= x && x < self.right && self.top <= y && y < self.bottom
    }

    /// The pixels that both rectangles cover, which may be none.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        Self::from_edges(left, top, self.right.min(other.right), self.bottom.min(other.bottom))
    }

    /// Whether the rectangles share a pixel. Touching edges do not count.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    /// The smallest rectangle that covers the pixels of both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self::from_edges(left, top, self.right.max(other.right), self.bottom.max(other.bottom))
    }

    /// The rectangle with `margin` more pixels on every side.
    #[inline]
    pub const fn inflated(self, margin: i32) -> Self {
        let (left, top) = (self.left.saturating_sub(margin), self.top.saturating_sub(margin));
        Self::from_edges(left, top, self.right.saturating_add(margin), self.bottom.saturating_add(margin))
    }

    /// The rectangle moved by `dx` and `dy`.
    #[inline]
    pub const fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.left.saturating_add(dx), self.top.saturating_add(dy), self.width(), self.height())
    }
}

impl<S: Copy> Default for Rect<S> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl WorldRect {
    /// Where this rectangle lies in a picture of `view`.
    #[inline]
    pub const fn seen_from(self, view: WorldRect) -> ViewRect {
        Rect::new(self.left.saturating_sub(view.left), self.top.saturating_sub(view.top), self.width(), self.height())
    }
}
