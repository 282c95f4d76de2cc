//! Decodes the first page of a TIFF file.

use std::{borrow::Cow, io::Cursor};

use ::tiff::{
    ColorType, TiffError,
    decoder::{Decoder, Limits},
    tags::{SampleFormat, Tag},
};
use image::{ImageFormat::Tiff, metadata::Orientation};
use spritecast_protocol::Pixel;
use spritecast_values::Error;

use super::{
    DECODER_BYTES, Header, damaged,
    rgba::{Layout, Samples},
};
use crate::formats::{
    pixels::area,
    profile::{ColorModel, ToSrgb, ink_to_srgb},
};

/// Values of the photometric interpretation.
const BLACK_IS_ZERO: u8 = 1;
const PALETTE: usize = 3;

fn refusal(error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedError(feature) => unsupported(feature),
        error => damaged(Tiff, error),
    }
}

fn unsupported(feature: impl std::fmt::Display) -> Error {
    Error::invalid(format!("this kind of TIFF is not supported ({feature}); save it as 8-bit RGB, or as a PNG"))
}

fn open(bytes: &[u8]) -> Result<Decoder<Cursor<&[u8]>>, Error> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = DECODER_BYTES as usize;
    Ok(Decoder::new(Cursor::new(bytes)).map_err(refusal)?.with_limits(limits))
}

pub(super) fn read_header(bytes: &[u8]) -> Result<(Cow<'_, [u8]>, Header), Error> {
    let bytes = with_indexes_as_gray(bytes).map_or(Cow::Borrowed(bytes), Cow::Owned);
    let mut decoder = open(&bytes)?;
    let mut header = Header::still(decoder.dimensions().map_err(refusal)?.into());
    let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
    header.orientation = orientation.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms);
    header.model = match decoder.colortype().map_err(refusal)? {
        _ if decoder.get_tag(Tag::ColorMap).is_ok() => ColorModel::Rgb,
        ColorType::Gray(_) | ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. } => ColorModel::Gray,
        ColorType::RGB(_) | ColorType::RGBA(_) | ColorType::YCbCr(8) => ColorModel::Rgb,
        ColorType::CMYK(_) | ColorType::CMYKA(_) => ColorModel::Cmyk,
        other => return Err(unsupported(format_args!("its colours are {other:?}"))),
    };
    // The samples as they are stored, and a strip or a tile, which may be as large.
    header.sample_bytes = decoder.image_buffer_layout().map_err(refusal)?.complete_len.saturating_mul(2);
    let icc = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    header.profile = ToSrgb::from_icc(icc.as_deref(), header.model, &mut header.warnings);
    if decoder.more_images() {
        header.warnings.push("only the first page of the TIFF is shown; save the others as files of their own".into());
    }
    drop(decoder);
    Ok((bytes, header))
}

/// The decoder refuses an image with a palette. This gives a copy which says that its indexes are greys.
fn with_indexes_as_gray(bytes: &[u8]) -> Option<Vec<u8>> {
    let is_big_endian = bytes.starts_with(b"MM");
    let number = |at: usize, length: usize| {
        let (digits, add) = (bytes.get(at..)?.get(..length)?.iter(), |sum, &byte| sum << 8 | usize::from(byte));
        Some(if is_big_endian { digits.fold(0, add) } else { digits.rev().fold(0, add) })
    };
    let directory = number(4, 4).filter(|_| number(2, 2) == Some(42))?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + 12 * index);
    let entry = entries.find(|&at| number(at, 2) == Some(Tag::PhotometricInterpretation.to_u16().into()))?;
    let mut copy = (number(entry + 8, 2)? == PALETTE).then(|| bytes.to_vec())?;
    copy[entry + 8 + usize::from(is_big_endian)] = BLACK_IS_ZERO;
    Some(copy)
}

pub(super) fn decode(bytes: &[u8], header: &Header) -> Result<Samples, Error> {
    let mut decoder = open(bytes)?;
    let (color, layout) = (decoder.colortype().map_err(refusal)?, decoder.image_buffer_layout().map_err(refusal)?);
    let (bits, channels) = (usize::from(color.bit_depth()), usize::from(color.num_samples()));
    let is_float = layout.sample_format == SampleFormat::IEEEFP && bits == 32;
    if !(is_float || layout.sample_format == SampleFormat::Uint && [1, 2, 4, 8, 16].contains(&bits)) {
        return Err(unsupported(format_args!("its samples are {bits}-bit {:?}", layout.sample_format)));
    }
    let palette = decoder.get_tag_u16_vec(Tag::ColorMap).ok().filter(|map| bits <= 16 && map.len() == 3 << bits);
    let is_premultiplied = decoder.get_tag_u16_vec(Tag::ExtraSamples).is_ok_and(|kinds| kinds.first() == Some(&1));
    let mut stored = vec![0; layout.complete_len];
    decoder.read_image_bytes(&mut stored).map_err(refusal)?;

    let [row_bytes, plane_bytes] = [layout.row_stride, layout.plane_stride].map(|stride| stride.map_or(0, usize::from));
    // A sample as a whole number, and as one of 16 bits if it is in floating point.
    let sample = |x: usize, y: usize, channel: usize| {
        let (plane, index) = if layout.planes > 1 { (channel, x) } else { (0, x * channels + channel) };
        let at = &stored[plane * plane_bytes + y * row_bytes + index * bits / 8..];
        match bits {
            32 => (f32::from_ne_bytes([at[0], at[1], at[2], at[3]]).clamp(0.0, 1.0) * 65_535.0).round() as u32,
            16 => u16::from_ne_bytes([at[0], at[1]]).into(),
            _ => u32::from(at[0] << (index * bits % 8) >> (8 - bits)),
        }
    };
    let narrow = |value: u32, max: u32| ((value * 255 + max / 2) / max) as u8;
    let ([width, height], max) = (header.size.map(|side| side as usize), (1 << bits.min(16)) - 1);
    let mut pixels = Vec::with_capacity(area(header.size) as usize);
    for y in 0..height {
        let channel = |x, index| if index < channels { narrow(sample(x, y, index), max) } else { u8::MAX };
        pixels.extend((0..width).map(|x| match &palette {
            Some(map) => {
                let [r, g, b] =
                    [0, 1, 2].map(|part| narrow(map[(part << bits) + sample(x, y, 0) as usize].into(), 65_535));
                [r, g, b, channel(x, 1)]
            }
            None if channels <= 2 => [0, 0, 0, 1].map(|index| channel(x, index)),
            None => [0, 1, 2, 3].map(|index| channel(x, index)),
        }));
        let row = &mut pixels[y * width..];
        if header.model == ColorModel::Cmyk {
            ink_to_srgb(header.profile.as_ref(), row);
            row.iter_mut().enumerate().for_each(|(x, pixel)| pixel[3] = channel(x, 4));
        } else if matches!(color, ColorType::YCbCr(_)) {
            row.iter_mut().for_each(|pixel| *pixel = from_luma_and_chroma(*pixel));
        } else if is_premultiplied {
            row.iter_mut().for_each(|pixel| *pixel = Pixel(*pixel).to_straight());
        }
    }
    Ok(Samples {
        bytes: pixels.into_flattened(),
        layout: Layout::RGBA,
        size: header.size,
        orientation: header.orientation,
    })
}

/// As in JPEG, which is how such a TIFF is compressed.
fn from_luma_and_chroma([luma, blue, red, alpha]: [u8; 4]) -> [u8; 4] {
    let [blue, red] = [blue, red].map(|chroma| f32::from(chroma) - 128.0);
    let [r, g, b] = [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue]
        .map(|difference| (f32::from(luma) + difference).round() as u8);
    [r, g, b, alpha]
}
