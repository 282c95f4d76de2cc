//! Decodes PNG and APNG files.

use std::{borrow::Cow, io::Cursor};

use ::png::{BitDepth, BlendOp, Decoder, DisposeOp, Info, Limits, Reader, Transformations};
use image::{ImageFormat::Png, metadata::Orientation};
use spritecast_values::Error;

use super::{
    DECODER_BYTES, Header,
    animation::{Canvas, Disposal, Patch},
    damaged,
    rgba::Layout,
};
use crate::formats::{
    delay::Delay,
    pixels::{RgbaSink, check_size},
    profile::{ColorModel, ToSrgb},
};

const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

pub(super) fn read_header(bytes: &[u8]) -> Result<(Cow<'_, [u8]>, Header), Error> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    check_size(decoder.read_header_info().map_err(|error| damaged(Png, error))?.size().into())?;
    let reader = decoder.read_info().map_err(|error| damaged(Png, error))?;
    let info = reader.info();
    let mut header = Header::still(info.size().into());
    if let Some(control) = info.animation_control.filter(|control| control.num_frames > 1) {
        (header.frames, header.passes) =
            (control.num_frames as usize, Some(control.num_plays).filter(|&plays| plays > 0));
    } else if let Some(orientation) = info.exif_metadata.as_deref().and_then(Orientation::from_exif_chunk) {
        header.orientation = orientation;
    }
    header.has_ordered_rows = !info.interlaced && header.orientation == Orientation::NoTransforms;
    header.profile = profile(info, &mut header.warnings);
    Ok((with_end(bytes), header))
}

fn profile(info: &Info<'_>, warnings: &mut Vec<String>) -> Option<ToSrgb> {
    let is_gray = matches!(info.color_type, ::png::ColorType::Grayscale | ::png::ColorType::GrayscaleAlpha);
    let model = if is_gray { ColorModel::Gray } else { ColorModel::Rgb };
    if let Some(codes) = info.coding_independent_code_points {
        return ToSrgb::from_cicp(codes.color_primaries, codes.transfer_function, model, warnings);
    }
    let gamma =
        info.gama_chunk.map(|gamma| gamma.into_scaled()).filter(|_| info.icc_profile.is_none() && info.srgb.is_none());
    if let Some(gamma) = gamma.filter(|gamma| !(43_000..48_000).contains(gamma)) {
        let gamma = f64::from(gamma) / 1e5;
        warnings.push(format!("the PNG's gamma of {gamma} is ignored, though a browser applies it; save it as sRGB"));
    }
    ToSrgb::from_icc(info.icc_profile.as_deref(), model, warnings)
}

/// Adds the last chunk, if nothing but that is missing.
fn with_end(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut rest = &bytes[8..];
    while let Some((&length, _)) = rest.split_first_chunk().filter(|_| !END.starts_with(rest)) {
        match rest.get((u32::from_be_bytes(length) as usize).saturating_add(12)..) {
            Some(next) if &rest[4..8] != b"IEND" => rest = next,
            _ => return bytes.into(),
        }
    }
    if rest == END { bytes.into() } else { [&bytes[..bytes.len() - rest.len()], END].concat().into() }
}

type SliceReader<'a> = Reader<Cursor<&'a [u8]>>;

fn open(bytes: &[u8]) -> Result<(SliceReader<'_>, Layout), Error> {
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: DECODER_BYTES as usize });
    decoder.set_transformations(Transformations::EXPAND);
    let reader = decoder.read_info().map_err(|error| damaged(Png, error))?;
    let (color, depth) = reader.output_color_type();
    Ok((reader, Layout { channels: color.samples(), is_wide: depth == BitDepth::Sixteen, is_big_endian: true }))
}

/// Decodes a still image whose rows are stored in the order in which they show.
pub(super) fn decode_by_rows(bytes: &[u8], size: [u32; 2], sink: RgbaSink<'_>) -> Result<(), Error> {
    let ((mut reader, layout), mut rgba) = (open(bytes)?, Vec::new());
    while let Some(row) = reader.next_row().map_err(|error| damaged(Png, error))? {
        layout.to_rgba(row.data(), &mut rgba);
        sink(size, &rgba)?;
    }
    Ok(())
}

pub(super) fn decode_animation(bytes: &[u8], header: &Header, sink: RgbaSink<'_>) -> Result<Vec<Delay>, Error> {
    let (mut reader, layout) = open(bytes)?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or_else(|| damaged(Png, "it is too large"))?];
    let (mut canvas, mut pixels, mut delays) = (Canvas::new(header.size), Vec::new(), Vec::new());
    while delays.len() < header.frames {
        let frame = reader.next_frame(&mut samples).map_err(|error| damaged(Png, error))?;
        // An image before the first control chunk is for programs that cannot play the animation.
        let Some(control) = reader.info().frame_control else { continue };
        layout.to_rgba(&samples[..frame.buffer_size()], &mut pixels);
        let disposal = match control.dispose_op {
            DisposeOp::None => Disposal::Keep,
            DisposeOp::Background => Disposal::Clear,
            DisposeOp::Previous => Disposal::Restore,
        };
        let (corner, blends) = ([control.x_offset, control.y_offset], control.blend_op == BlendOp::Over);
        canvas.show(&Patch { corner, width: frame.width, pixels: &pixels, blends, disposal }, sink)?;
        let denominator = if control.delay_den == 0 { 100 } else { control.delay_den.into() };
        delays.push(Delay::from_milliseconds((u32::from(control.delay_num) * 1000, denominator)));
    }
    Ok(delays)
}
