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
    pub fn faded(self, opacity: u8) -> Self {
        Self(self.0.map(|channel| mul(channel, opacity)))
    }

    /// This pixel drawn on top of `below`.
    pub fn over(self, below: Self) -> Self {
        let rest = below.faded(255 - self.alpha());
        Self(std::array::from_fn(|channel| self.0[channel].saturating_add(rest.0[channel])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
