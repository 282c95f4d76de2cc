//! Saves the client's picture as a PNG or BMP file.

use std::{
    fs,
    io::Cursor,
    path::{Path, PathBuf},
};

use image::{ColorType, ImageFormat};
use spritecast_protocol::Pixmap;

use super::error::ProgramError;

fn format_of(path: &Path) -> Option<ImageFormat> {
    match path.extension() {
        None => Some(ImageFormat::Png),
        Some(extension) => ImageFormat::from_extension(extension)
            .filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Bmp)),
    }
}

pub(super) fn parse_path(text: &str) -> Result<PathBuf, &'static str> {
    format_of(text.as_ref()).filter(|_| !text.is_empty()).map(|_| text.into()).ok_or("name a .png or a .bmp file")
}

pub(super) fn save(picture: Option<&Pixmap>, path: &Path) -> Result<(), ProgramError> {
    let save_error = |cause: &dyn ToString| ProgramError::Screenshot { path: path.into(), cause: cause.to_string() };
    let picture = picture.ok_or_else(|| save_error(&"no picture has come from the server"))?;
    let (format, mut file) = (format_of(path).unwrap_or(ImageFormat::Png), Cursor::new(Vec::new()));
    let (width, height) = (picture.width(), picture.height());
    image::write_buffer_with_format(&mut file, &picture.to_straight(), width, height, ColorType::Rgba8, format)
        .map_err(|error| save_error(&error))?;
    fs::write(path, file.into_inner()).map_err(|error| save_error(&error))
}

/// A file name for a screenshot of `tick` that is not yet taken in the current folder.
pub(super) fn unused_path(tick: u64) -> PathBuf {
    let mut path = PathBuf::from(format!("spritecast-{tick}.png"));
    for copy in 2.. {
        if path.symlink_metadata().is_err() {
            break;
        }
        path = format!("spritecast-{tick}-{copy}.png").into();
    }
    path
}
