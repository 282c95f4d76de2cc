//! Decodes JPEG files, and reads from their segments what the decoder does not tell.

use std::borrow::Cow;

use image::{ImageFormat::Jpeg, metadata::Orientation};
use spritecast_values::Error;
use zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::JpegDecoder;

use super::{
    Header, damaged,
    rgba::{Layout, Samples},
};
use crate::formats::profile::{ColorModel, ToSrgb, ink_to_srgb};

const START_OF_SCAN: u8 = 0xda;
/// The markers that start a baseline frame and an extended sequential one.
const SEQUENTIAL_FRAMES: [u8; 2] = [0xc0, 0xc1];
const END: [u8; 2] = [0xff, 0xd9];

fn decoder(bytes: &[u8], options: DecoderOptions) -> JpegDecoder<ZCursor<&[u8]>> {
    JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_max_width(usize::MAX).set_max_height(usize::MAX))
}

/// A file without an end marker gets one.
pub(super) fn read_header(bytes: &[u8]) -> Result<(Cow<'_, [u8]>, Header), Error> {
    let mut decoder = decoder(bytes, DecoderOptions::default().set_strict_mode(false));
    decoder.decode_headers().map_err(|error| damaged(Jpeg, error))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut header = Header::still([width as u32, height as u32]);
    header.orientation =
        decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif)).unwrap_or(header.orientation);
    header.model = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorModel::Gray,
        Some(ColorSpace::CMYK | ColorSpace::YCCK) => ColorModel::Cmyk,
        _ => ColorModel::Rgb,
    };
    header.profile = ToSrgb::from_icc(decoder.icc_profile().as_deref(), header.model, &mut header.warnings);
    if has_end_marker(bytes) {
        return Ok((bytes.into(), header));
    }
    // Whole scans may be missing from a file that has several.
    if !has_one_scan(bytes) {
        return Err(damaged(Jpeg, "its end is missing"));
    }
    header.is_unfinished = true;
    Ok(([bytes.strip_suffix(&END[..1]).unwrap_or(bytes), &END].concat().into(), header))
}

pub(super) fn decode(bytes: &[u8], header: &Header) -> Result<Samples, Error> {
    let ink = header.profile.as_ref().filter(|_| header.model == ColorModel::Cmyk);
    let (colors, channels) = match header.model {
        ColorModel::Gray => (ColorSpace::Luma, 1),
        _ if ink.is_some() => (ColorSpace::CMYK, 4),
        _ => (ColorSpace::RGB, 3),
    };
    // Unless it is strict, the decoder silently fills what is missing with grey.
    let options = DecoderOptions::default().set_strict_mode(header.is_unfinished).jpeg_set_out_colorspace(colors);
    let mut samples = decoder(bytes, options).decode().map_err(|error| damaged(Jpeg, error))?;
    if ink.is_some() {
        // A JPEG has 255 for no ink.
        samples.iter_mut().for_each(|sample| *sample = !*sample);
        samples.as_chunks_mut().0.chunks_mut(header.size[0] as usize).for_each(|row| ink_to_srgb(ink, row));
    }
    let layout = Layout { channels, ..Layout::RGBA };
    Ok(Samples { bytes: samples, layout, size: header.size, orientation: header.orientation })
}

fn has_end_marker(bytes: &[u8]) -> bool {
    // The segments before the scan are skipped, because a thumbnail in them has an end marker of its own.
    segments(bytes).last().is_some_and(|scan| scan.windows(2).any(|pair| pair == END))
}

/// Whether the first scan holds the whole image, so that the decoder keeps no coefficients for later ones.
pub(super) fn has_one_scan(bytes: &[u8]) -> bool {
    let components = |markers: &[u8], offset: usize| {
        segments(bytes).find(|segment| segment.get(1).is_some_and(|marker| markers.contains(marker)))?.get(offset)
    };
    components(&SEQUENTIAL_FRAMES, 9).is_some_and(|count| components(&[START_OF_SCAN], 4) == Some(count))
}

/// The rest of the file from the start of each segment, up to that of the first scan.
fn segments(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(bytes.get(2..), |rest| match **rest {
        [0xff, START_OF_SCAN, ..] => None,
        [0xff, 0xff, _, _, ..] => Some(&rest[1..]),
        [0xff, _, high, low, ..] => {
            Some(rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default())
        }
        _ => None,
    })
}
