//! Decodes the first page of a TIFF file.

use std::{borrow::Cow, io::Cursor};

use ::tiff::{
    ColorType, TiffError,
    decoder::{ChunkType, Decoder, Limits},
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
const BLACK_IS_ZERO: u32 = 1;
const PALETTE: u32 = 3;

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
    let mut bytes = Cow::Borrowed(bytes);
    let mut header = Header::still(adapt(&mut bytes)?);
    let mut decoder = open(&bytes)?;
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

/// Sets a tag of the first page to one number, in a copy of the file. Does nothing to a BigTIFF.
fn set_tag(bytes: &mut Cow<'_, [u8]>, tag: Tag, value: u32) -> Option<()> {
    const LONG: u16 = 4;
    let is_big_endian = bytes.starts_with(b"MM");
    let number = |at: usize, length: usize| {
        let (digits, add) = (bytes.get(at..)?.get(..length)?.iter(), |sum, &byte| sum << 8 | usize::from(byte));
        Some(if is_big_endian { digits.fold(0, add) } else { digits.rev().fold(0, add) })
    };
    let directory = number(4, 4).filter(|_| number(2, 2) == Some(42))?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + 12 * index);
    let entry = entries.find(|&at| number(at, 2) == Some(tag.to_u16().into()))?;
    let mut fields = [&LONG.to_le_bytes()[..], &1_u32.to_le_bytes(), &value.to_le_bytes()].map(<[u8]>::to_vec);
    if is_big_endian {
        fields.iter_mut().for_each(|field| field.reverse());
    }
    bytes.to_mut().get_mut(entry + 2..entry + 12)?.copy_from_slice(&fields.concat());
    Some(())
}

/// Changes the tags of a file so that the decoder can read it, and returns the image's real size.
///
/// The decoder refuses an image with a palette, so its indexes are declared as greys. It can also fail on LZW data that
/// it reads row by row, so the tiles of a tiled image are declared to lie in one column, where it reads each at once.
fn adapt(bytes: &mut Cow<'_, [u8]>) -> Result<[u32; 2], Error> {
    let mut decoder = open(bytes)?;
    let size = <[u32; 2]>::from(decoder.dimensions().map_err(refusal)?);
    let has_palette = decoder.get_tag_u32(Tag::PhotometricInterpretation).is_ok_and(|kind| kind == PALETTE);
    let (width, height) = decoder.chunk_dimensions();
    let column_height = (decoder.get_chunk_type() == ChunkType::Tile)
        .then(|| size[0].div_ceil(width).checked_mul(size[1].div_ceil(height))?.checked_mul(height))
        .flatten()
        .filter(|&rows| area([width, rows]) / 8 <= area(size));
    drop(decoder);
    if has_palette {
        set_tag(bytes, Tag::PhotometricInterpretation, BLACK_IS_ZERO);
    }
    if let Some(rows) = column_height {
        set_tag(bytes, Tag::ImageWidth, width);
        set_tag(bytes, Tag::ImageLength, rows);
    }
    Ok(size)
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
    let is_column = decoder.dimensions().map_err(refusal)?.0 < header.size[0];
    let [tile_width, tile_height] = <[u32; 2]>::from(decoder.chunk_dimensions()).map(|side| side as usize);
    let in_column = |x: usize, y: usize| {
        let tile = y / tile_height * (header.size[0] as usize).div_ceil(tile_width) + x / tile_width;
        (x % tile_width, tile * tile_height + y % tile_height)
    };
    // A sample as a whole number, and as one of 16 bits if it is in floating point.
    let sample = |x: usize, y: usize, channel: usize| {
        let (x, y) = if is_column { in_column(x, y) } else { (x, y) };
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
