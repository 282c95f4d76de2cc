//! Converts the colours of an image that has an ICC profile, or CICP codes, to sRGB.

use std::sync::Arc;

use moxcms::{CicpProfile, ColorProfile, DataColorSpace, Layout, Transform8BitExecutor, TransformOptions};

/// A profile that changes no channel by more than this is taken to be sRGB, of which there are many slightly different
/// versions. Its image keeps its exact values.
const SRGB_TOLERANCE: u8 = 4;
/// Light is counted in this many steps, and so are the factors of a matrix.
const ONE: i64 = 1 << 14;

/// What the samples of an image are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColorModel {
    Gray,
    Rgb,
    /// The amounts of ink, in the four bytes of a pixel.
    Cmyk,
}

/// The conversion of one image.
pub(super) enum ToSrgb {
    /// The grey for each grey.
    Gray(Vec<u8>),
    /// The profiles of screens and cameras. They are applied here, because `moxcms` is built without optimisation.
    Matrix { to_light: [Vec<i64>; 3], matrix: [[i64; 3]; 3], from_light: Vec<u8> },
    /// A profile with tables, as for printing.
    Tables(ColorModel, Arc<Transform8BitExecutor>),
}

impl ToSrgb {
    /// `None` if the samples need no conversion, or if the profile is of no use, which adds a warning.
    pub fn from_icc(icc: Option<&[u8]>, model: ColorModel, warnings: &mut Vec<String>) -> Option<Self> {
        Self::checked(ColorProfile::new_from_slice(icc?).ok(), model, warnings)
    }

    /// Does the same for the codes of colour primaries and a transfer function in ITU-T H.273.
    pub fn from_cicp(primaries: u8, transfer: u8, model: ColorModel, warnings: &mut Vec<String>) -> Option<Self> {
        // PQ and HLG would need tone mapping.
        if [16, 18].contains(&transfer) {
            warnings.push("the image is HDR, and is shown without tone mapping; save it as sRGB".into());
            return None;
        }
        let codes = || {
            Some(CicpProfile {
                color_primaries: primaries.try_into().ok()?,
                transfer_characteristics: transfer.try_into().ok()?,
                matrix_coefficients: 1_u8.try_into().ok()?,
                full_range: true,
            })
        };
        Self::checked(codes().map(ColorProfile::new_from_cicp), model, warnings)
    }

    fn checked(profile: Option<ColorProfile>, model: ColorModel, warnings: &mut Vec<String>) -> Option<Self> {
        let Some(conversion) = profile.and_then(|profile| Self::new(&profile, model)) else {
            warnings.push(
                "the image's colour profile is damaged or does not suit it, and is ignored; save it as sRGB".into(),
            );
            return None;
        };
        (model == ColorModel::Cmyk || !conversion.is_nearly_identity(model)).then_some(conversion)
    }

    fn new(profile: &ColorProfile, model: ColorModel) -> Option<Self> {
        let srgb = ColorProfile::new_srgb();
        let transform =
            |layout| profile.create_transform_8bit(layout, &srgb, Layout::Rgb, TransformOptions::default()).ok();
        match (profile.color_space, model) {
            (DataColorSpace::Gray, ColorModel::Gray) => {
                let mut colors = [0; 3 * 256];
                transform(Layout::Gray)?.transform(&Vec::from_iter(0..=u8::MAX), &mut colors).ok()?;
                Some(Self::Gray(colors.into_iter().skip(1).step_by(3).collect()))
            }
            (DataColorSpace::Rgb, ColorModel::Gray | ColorModel::Rgb) => Self::of_matrix(profile, &srgb)
                .or_else(|| transform(Layout::Rgb).map(|tables| Self::Tables(ColorModel::Rgb, tables))),
            (DataColorSpace::Cmyk, ColorModel::Cmyk) => {
                transform(Layout::Rgba).map(|tables| Self::Tables(model, tables))
            }
            _ => None,
        }
    }

    fn of_matrix(profile: &ColorProfile, srgb: &ColorProfile) -> Option<Self> {
        if !profile.is_matrix_shaper() || profile.lut_a_to_b_perceptual.is_some() {
            return None;
        }
        let fixed = |value: f64| (value.clamp(-64.0, 64.0) * ONE as f64).round() as i64;
        let [red, green, blue] = [&profile.red_trc, &profile.green_trc, &profile.blue_trc].map(|curve| {
            let table = profile.build_8bit_lin_table(curve).ok()?;
            Some(table.iter().map(|&light| fixed(light.into())).collect())
        });
        let encode = |step| {
            let light = step as f64 / ONE as f64;
            let value = if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055 };
            (255.0 * value).round() as u8
        };
        let matrix = profile.transform_matrix(srgb).v.map(|row| row.map(fixed));
        Some(Self::Matrix { to_light: [red?, green?, blue?], matrix, from_light: (0..=ONE).map(encode).collect() })
    }

    fn is_nearly_identity(&self, model: ColorModel) -> bool {
        let levels = || (0..=u8::MAX).step_by(15);
        let colors = levels().flat_map(|r| levels().flat_map(move |g| levels().map(move |b| [r, g, b, u8::MAX])));
        let before: Vec<_> = colors.filter(|&[r, g, b, _]| model != ColorModel::Gray || r == g && g == b).collect();
        let mut after = before.clone();
        self.apply(&mut after);
        before.as_flattened().iter().zip(after.as_flattened()).all(|(a, &b)| a.abs_diff(b) <= SRGB_TOLERANCE)
    }

    /// Converts pixels with straight alpha, which stays. Ink becomes opaque.
    pub fn apply(&self, pixels: &mut [[u8; 4]]) {
        match self {
            Self::Gray(grays) => pixels.iter_mut().for_each(|pixel| {
                let gray = grays[usize::from(pixel[0])];
                pixel[..3].fill(gray);
            }),
            Self::Matrix { to_light, matrix, from_light } => pixels.iter_mut().for_each(|pixel| {
                let [r, g, b] = [0, 1, 2].map(|channel| to_light[channel][usize::from(pixel[channel])]);
                for (value, [red, green, blue]) in pixel.iter_mut().zip(matrix) {
                    *value = from_light[((r * red + g * green + b * blue + ONE / 2) / ONE).clamp(0, ONE) as usize];
                }
            }),
            Self::Tables(model, tables) => {
                let is_ink = *model == ColorModel::Cmyk;
                let samples: Vec<u8> =
                    pixels.iter().flat_map(|pixel| &pixel[..3 + usize::from(is_ink)]).copied().collect();
                let mut colors = vec![[0; 3]; pixels.len()];
                tables.transform(&samples, colors.as_flattened_mut()).expect("the two have as many pixels");
                for (pixel, [r, g, b]) in pixels.iter_mut().zip(colors) {
                    *pixel = [r, g, b, if is_ink { u8::MAX } else { pixel[3] }];
                }
            }
        }
    }
}

/// Turns amounts of ink into opaque colours: by a profile, or without one as browsers do.
pub(super) fn ink_to_srgb(profile: Option<&ToSrgb>, pixels: &mut [[u8; 4]]) {
    let Some(profile) = profile else {
        for pixel in pixels {
            let [r, g, b, _] = pixel.map(|ink| spritecast_protocol::mul(!ink, !pixel[3]));
            *pixel = [r, g, b, u8::MAX];
        }
        return;
    };
    profile.apply(pixels);
}
