//! A generated picture that compresses as badly as a photograph does.

use image::{Rgb, RgbImage};

/// Soft shapes under grain, as in poor light, with no two tiles alike.
pub fn generate(width: u32, height: u32, seed: u64) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(seed);
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([97.0, 131.0, 173.0].map(|scale: f64| {
            let (x, y) = (f64::from(x) / scale, f64::from(y) / scale);
            (128.0 + 80.0 * (x + y.sin()).sin() * (1.3 * y + x.cos()).cos() + f64::from(random.i8(-20..=20))) as u8
        }))
    })
}
