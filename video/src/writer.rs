//! Writes a sequence of pictures, each shown for some time, to any target.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use spritecast_protocol::Pixmap;

use crate::{
    animation::Animation,
    error::Error,
    ffmpeg::{Ffmpeg, KillSwitch},
    letterbox::letterbox,
    limits::GIF_FRAME_SECONDS,
    rate::FrameRate,
    target::Target,
};

/// A video that is being written. It has the size of its first picture.
pub struct VideoWriter {
    target: Target,
    sink: Sink,
    size: [u32; 2],
    rate: FrameRate,
    /// The current picture, in the form that the sink takes.
    frame: Vec<u8>,
    /// The time for which pictures have been held and no frame written. Rounding can leave it below zero.
    unwritten_seconds: f64,
}

enum Sink {
    Raw,
    Gif(Box<Animation<BufWriter<File>>>),
    Ffmpeg { process: Ffmpeg, has_alpha: bool },
}

impl VideoWriter {
    /// Finds the faults that show before there is a picture: a missing `ffmpeg`, or a file that cannot be created.
    pub fn check(target: &Target) -> Result<(), Error> {
        target.check_writable()?;
        match target {
            Target::Raw | Target::Gif(_) => Ok(()),
            Target::File(..) | Target::Stream(..) => Ffmpeg::check_installed(target),
        }
    }

    /// Opens the target, and makes `first` the current picture. An existing file is replaced.
    pub fn start(target: &Target, first: &Pixmap, rate: FrameRate) -> Result<Self, Error> {
        let size = [first.width(), first.height()];
        let sink = match target {
            Target::Raw => Sink::Raw,
            Target::Gif(path) => {
                let animation = File::create(path).and_then(|file| Animation::new(BufWriter::new(file), size));
                Sink::Gif(Box::new(animation.map_err(|cause| target.write_error(cause))?))
            }
            Target::File(_, format) | Target::Stream(_, format) => {
                Sink::Ffmpeg { process: Ffmpeg::start(target, *format, size, rate)?, has_alpha: format.has_alpha() }
            }
        };
        let mut writer = Self { target: target.clone(), sink, size, rate, frame: Vec::new(), unwritten_seconds: 0.0 };
        writer.show(first).map(|()| writer)
    }

    /// Makes this the current picture. One of another size is scaled to fit.
    pub fn show(&mut self, picture: &Pixmap) -> Result<(), Error> {
        self.write_gif_frame()?;
        let picture = letterbox(picture, self.size);
        match self.sink {
            // Premultiplied colours are the picture over black.
            Sink::Ffmpeg { has_alpha: false, .. } => picture.bytes().clone_into(&mut self.frame),
            _ => self.frame = picture.to_straight(),
        }
        Ok(())
    }

    /// Lets the current picture last so much longer, and writes the frames that fall into that time. Blocks while the
    /// encoder or the reader is busy.
    pub fn hold(&mut self, seconds: f64) -> Result<(), Error> {
        self.unwritten_seconds += seconds;
        let frame_seconds = self.rate.get().recip();
        while self.unwritten_seconds >= frame_seconds / 2.0 {
            match &mut self.sink {
                Sink::Raw => write_raw(&self.frame).map_err(|cause| self.target.write_error(cause))?,
                Sink::Ffmpeg { process, .. } => process.write(&self.frame)?,
                // A GIF's frame has a duration of its own, so it is written when the picture changes.
                Sink::Gif(_) if self.unwritten_seconds < GIF_FRAME_SECONDS => break,
                Sink::Gif(_) => return self.write_gif_frame(),
            }
            self.unwritten_seconds -= frame_seconds;
        }
        Ok(())
    }

    /// Completes the file or the stream.
    pub fn finish(mut self) -> Result<(), Error> {
        self.write_gif_frame()?;
        match self.sink {
            Sink::Raw => Ok(()),
            Sink::Gif(animation) => {
                animation.finish().and_then(|mut file| file.flush()).map_err(|cause| self.target.write_error(cause))
            }
            Sink::Ffmpeg { process, .. } => process.finish(),
        }
    }

    /// A way to end `ffmpeg` from another thread, if the target has one.
    pub fn kill_switch(&self) -> Option<KillSwitch> {
        match &self.sink {
            Sink::Ffmpeg { process, .. } => Some(process.kill_switch()),
            Sink::Raw | Sink::Gif(_) => None,
        }
    }

    fn write_gif_frame(&mut self) -> Result<(), Error> {
        match &mut self.sink {
            Sink::Gif(animation) if self.unwritten_seconds > 0.0 => animation
                .push(self.frame.as_chunks().0, std::mem::take(&mut self.unwritten_seconds))
                .map_err(|cause| self.target.write_error(cause)),
            _ => Ok(()),
        }
    }
}

fn write_raw(frame: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(frame).and_then(|()| stdout.flush())
}
