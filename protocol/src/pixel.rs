//! A premultiplied RGBA8 pixel, and the integer arithmetic that defines all drawing.

/// `a * b / 255`, rounded to the nearest.
pub const fn mul(a: u8, b: u8) -> u8 {
    ((a as u32 * b as u32 + 127) / 255) as u8
}

/// Red, green, blue and alpha, with the colours already multiplied by alpha.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(4))]
pub struct Pixel(pub [u8; 4]);

impl Pixel {
    /// Fully transparent.
    pub const TRANSPARENT: Self = Self([0; 4]);

    /// Converts from straight alpha, which image files and CSS use.
    pub const fn from_straight([r, g, b, a]: [u8; 4]) -> Self {
        Self([mul(r, a), mul(g, a), mul(b, a), a])
    }

    /// Converts to straight alpha. [`Pixel::from_straight`] returns exactly this pixel for the result.
    #[inline]
    pub fn to_straight(self) -> [u8; 4] {
        let [r, g, b, a] = self.0;
        if a == 0 || a == 255 {
            return self.0;
        }
        let divide = |c: u8| ((u32::from(c) * 255 + u32::from(a) / 2) / u32::from(a)).min(255) as u8;
        [divide(r), divide(g), divide(b), a]
    }

    /// The alpha channel: 0 is transparent and 255 is opaque.
    pub const fn alpha(self) -> u8 {
        self.0[3]
    }

    /// Whether alpha is 255. The test uses the whole word, which vectorises better than reading one byte.
    #[inline]
    pub(crate) const fn is_opaque(self) -> bool {
        u32::from_le_bytes(self.0) >> 24 == 255
    }

    /// The pixel with every channel multiplied by `opacity` / 255.
    #[inline]
    pub fn faded(self, opacity: u8) -> Self {
        let products = self.to_lanes() * u64::from(opacity) + 128 * Self::LANE_ONES;
        Self::from_lanes((products + ((products >> 8) & (255 * Self::LANE_ONES))) >> 8)
    }

    /// This pixel drawn on top of `below`.
    #[inline]
    pub fn over(self, below: Self) -> Self {
        let sum = self.to_lanes() + below.faded(255 - self.alpha()).to_lanes();
        Self::from_lanes(sum | (((sum >> 8) & Self::LANE_ONES) * 255))
    }

    /// The pixel with each channel multiplied by that of `tint`.
    #[inline]
    pub fn tinted(self, tint: Self) -> Self {
        Self(std::array::from_fn(|channel| mul(self.0[channel], tint.0[channel])))
    }

    /// A 1 in each lane of [`Self::to_lanes`].
    pub(crate) const LANE_ONES: u64 = 0x0001_0001_0001_0001;

    /// The four channels in the 16-bit lanes of one word, so that one multiplication serves them all.
    #[inline(always)]
    pub(crate) const fn to_lanes(self) -> u64 {
        let word = u32::from_le_bytes(self.0) as u64;
        (word | word << 24) & (255 * Self::LANE_ONES)
    }

    /// The inverse of [`Self::to_lanes`]. The high byte of each lane is ignored.
    #[inline(always)]
    pub(crate) const fn from_lanes(lanes: u64) -> Self {
        let lanes = lanes & (255 * Self::LANE_ONES);
        Self(((lanes | lanes >> 24) as u32).to_le_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fading_and_blending_follow_the_formulas_in_every_channel() {
        for (a, b) in (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b))) {
            let (above, below) = (Pixel([a, 255 - a, b, a]), Pixel([b, b / 3, 255 - b, 255]));
            assert_eq!(above.faded(b).0, above.0.map(|channel| mul(channel, b)));
            let expected = std::array::from_fn(|at| above.0[at].saturating_add(mul(below.0[at], 255 - a)));
            assert_eq!(above.over(below), Pixel(expected));
        }
    }

    #[test]
    fn straight_alpha_loses_nothing() {
        for alpha in 0..=255 {
            for colour in 0..=alpha {
                let pixel = Pixel([colour, colour, colour, alpha]);
                assert_eq!(Pixel::from_straight(pixel.to_straight()), pixel);
            }
        }
    }
}
