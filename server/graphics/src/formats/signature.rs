//! Tells the format of an image file from its first bytes, and names the formats that are not read.

use image::ImageFormat;
use spritecast_values::Error;

use super::svg::source::is_svg;

const SUPPORTED: &str = "use a PNG, BMP, JPEG, GIF, WebP, QOI, TGA, TIFF, ICO, Aseprite or SVG file";

/// Formats that people send by mistake: an offset, the bytes there, what the file is, and how to get an image from it.
const UNSUPPORTED: [(usize, &[u8], &str, &str); 15] = [
    (0, b"\xff\x0a", "JPEG XL", "convert it, as with: djxl in.jxl out.png"),
    (4, b"JXL ", "JPEG XL", "convert it, as with: djxl in.jxl out.png"),
    (4, b"jP  ", "JPEG 2000", "convert it, as with: ffmpeg -i in.jp2 out.png"),
    (0, b"8BPS", "Photoshop's format", "export it as a PNG"),
    (0, b"gimp xcf", "GIMP's format", "export it as a PNG"),
    (0, b"%PDF", "PDF", "export the page as an SVG or a PNG"),
    (0, b"%!PS", "PostScript", "export it as an SVG or a PNG"),
    (0, b"icns", "ICNS", "convert it, as with: sips -s format png in.icns --out out.png"),
    (0, b"\xabKTX", "KTX", "export the texture as a PNG"),
    (0, b"DDS ", "DDS", "convert it, as with: ffmpeg -i in.dds out.png"),
    (0, b"\x1a\x45\xdf\xa3", "video", VIDEO_CURE),
    (4, b"ftyp", "video", VIDEO_CURE),
    (8, b"AVI ", "video", VIDEO_CURE),
    (0, b"PK\x03\x04", "a ZIP archive", "unpack it, or export the image as a PNG"),
    (0, b"\x1f\x8b", "a file that is compressed with gzip", "unpack it, or send it with Content-Encoding: gzip"),
];
const VIDEO_CURE: &str = "convert it to an animation, as with: ffmpeg -i VIDEO -plays 0 out.apng";

/// A kind of file that a sprite can be made from.
pub(crate) enum FileKind {
    Raster(ImageFormat),
    Aseprite,
    Svg,
}

pub(crate) fn identify(bytes: &[u8]) -> Result<FileKind, Error> {
    use ImageFormat::{Bmp, Gif, Ico, Jpeg, Png, Qoi, Tga, Tiff, WebP};
    match (image::guess_format(bytes), bytes) {
        // These start with their length, which may look like anything.
        (_, [_, _, _, _, 0xe0, 0xa5, ..]) if matches!(bytes.get(12..14), Some([8 | 16 | 32, 0])) => {
            Ok(FileKind::Aseprite)
        }
        (Ok(format @ (Png | Bmp | Jpeg | Gif | WebP | Qoi | Tiff)), _) => Ok(FileKind::Raster(format)),
        (_, [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..]) => Ok(FileKind::Raster(Tiff)),
        _ if is_svg(bytes) => Ok(FileKind::Svg),
        // An icon or a cursor, with its count of images. A TGA can start with the same four bytes, but has a 0 there.
        (_, [0, 0, 1 | 2, 0, 1..=0x40, 0, ..]) => Ok(FileKind::Raster(Ico)),
        _ if is_tga(bytes) => Ok(FileKind::Raster(Tga)),
        _ => Err(unsupported(bytes)),
    }
}

/// A TGA has no signature, so this asks whether its header makes sense.
fn is_tga(bytes: &[u8]) -> bool {
    let Some(&[_, has_palette, kind, _, _, _, _, entry_bits, _, _, _, _, w0, w1, h0, h1, bits, layout]) =
        bytes.first_chunk()
    else {
        return false;
    };
    matches!((has_palette, kind, entry_bits), (0, 2 | 3 | 10 | 11, _) | (1, 1..=3 | 9..=11, 15 | 16 | 24 | 32))
        && matches!(bits, 8 | 15 | 16 | 24 | 32)
        && layout < 0x40
        && w0 | w1 != 0
        && h0 | h1 != 0
}

fn unsupported(bytes: &[u8]) -> Error {
    let has = |offset: usize, magic: &[u8]| bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    // The first box of an ISO media file lists the brands that it conforms to.
    let has_brand = |brands: &[&[u8]]| {
        has(4, b"ftyp") && (8..usize::from(bytes[3])).step_by(4).any(|at| brands.iter().any(|brand| has(at, brand)))
    };
    let known = UNSUPPORTED.iter().find(|(offset, magic, ..)| has(*offset, magic));
    Error::invalid(match (known, image::guess_format(bytes)) {
        _ if bytes.is_empty() => format!("the image is empty; {SUPPORTED}"),
        _ if has_brand(&[b"avif", b"avis"]) => {
            "AVIF is not supported; convert it, as with: avifdec in.avif out.png, or ffmpeg -i in.avif out.png".into()
        }
        _ if has_brand(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) => {
            "HEIC is not supported; export it as a JPEG, or convert it, as with: heif-convert in.heic out.jpg".into()
        }
        _ if has(0, b"\x89PNG") => {
            format!("the PNG was altered as if it were text (with curl: --data-binary); {SUPPORTED}")
        }
        (Some((_, _, what, cure)), _) => format!("{what} is not supported; {cure}"),
        (_, Ok(format)) => format!("{} images are not supported; {SUPPORTED}", format!("{format:?}").to_uppercase()),
        _ if [&b"<TextureAtlas"[..], b"\"frames\""].iter().any(|word| (0..1_024).any(|at| has(at, word))) => {
            "this is an atlas, not an image; give it as the sprite's atlas".into()
        }
        _ => format!("this is not an image in a known format; {SUPPORTED}"),
    })
}
