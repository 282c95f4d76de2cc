//! Lossy video as a peer: pipes a viewer's pictures through ffmpeg, and counts the bytes.

use std::{
    fs::File,
    io::{Seek, Write, read_to_string},
    process::{Child, Command, Stdio},
};

use spritecast_client::Pixmap;

use crate::{error::Result, scene::TICK_RATE};

pub const NAME: &str = "x264, CRF 23";
/// With one keyframe only, since the first frame is left out on both sides.
const SETTINGS: &str =
    "-c:v libx264 -pix_fmt yuv420p -crf 23 -preset veryfast -tune zerolatency -x264-params keyint=infinite:scenecut=0";

pub struct X264 {
    ffmpeg: Child,
    /// ffmpeg's list of packets, with a line for each.
    listing: File,
    frames: usize,
}

impl X264 {
    /// Starts an encoder with its first frame.
    pub fn start(first: &Pixmap) -> Result<Self> {
        let (listing, width, height) = (tempfile::tempfile()?, first.width(), first.height());
        // Without its alpha, a premultiplied picture is that picture over black. Threads would cut each frame into
        // slices, which costs bytes.
        let arguments = format!(
            "-v error -f rawvideo -pix_fmt rgb0 -s {width}x{height} -r {TICK_RATE} -i - {SETTINGS} -threads 1 -f framecrc -"
        );
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(listing.try_clone()?);
        let mut encoder = Self { ffmpeg: ffmpeg.spawn()?, listing, frames: 0 };
        encoder.encode(first)?;
        Ok(encoder)
    }

    pub fn encode(&mut self, picture: &Pixmap) -> Result<()> {
        let input = self.ffmpeg.stdin.as_mut().ok_or("ffmpeg has no input")?;
        input.write_all(picture.bytes()).map_err(|error| format!("ffmpeg took no more frames: {error}"))?;
        self.frames += 1;
        Ok(())
    }

    /// The mean bytes of the frames after the first.
    pub fn bytes_a_frame(mut self) -> Result<f64> {
        let status = self.ffmpeg.wait()?;
        self.listing.rewind()?;
        let listing = read_to_string(&self.listing)?;
        let packets = listing.lines().filter(|line| !line.starts_with('#'));
        let sizes: Vec<f64> = packets.filter_map(|line| line.split(',').nth(4)?.trim().parse().ok()).collect();
        if !status.success() || sizes.len() != self.frames {
            return Err(format!("ffmpeg wrote {} packets for {} frames ({status})", sizes.len(), self.frames).into());
        }
        Ok(sizes[1..].iter().sum::<f64>() / (self.frames - 1) as f64)
    }
}
