//! The video formats that `ffmpeg` writes, and its options for each.

use crate::rate::FrameRate;

/// Seconds between the keyframes of H.264, as streaming services ask.
const KEYFRAME_SECONDS: f64 = 2.0;
/// The most bits of a live stream for each pixel of each frame. 1080p at 60 frames a second gets 6 Mbit/s.
const STREAM_BITS_PER_PIXEL: f64 = 0.048;
/// A small picture may still take this many bits a second.
const MIN_STREAM_BITRATE: f64 = 2.5e6;
/// Converts with the matrix that players assume for HD video. `ffmpeg` would use that of standard definition.
/// ProRes takes its tags from the frames, and the other codecs from [`BT709_TAGS`].
const TO_BT709: &str =
    "scale=out_color_matrix=bt709:out_range=tv,setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709";
const BT709_TAGS: &str = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv";
/// H.264 in 4:2:0 has only even sizes.
const PAD_TO_EVEN: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Codec {
    H264,
    Vp9,
    ProRes4444,
    Ffv1,
    Apng,
}

/// A container, and the codec that is put in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The container's name in `ffmpeg`, and any options of its own.
    muxer: &'static str,
    codec: Codec,
}

const FLV: Format = Format { muxer: "flv", codec: Codec::H264 };
const MPEG_TS: Format = Format { muxer: "mpegts", codec: Codec::H264 };

/// The formats of files, by extension.
pub(crate) const FILE_FORMATS: [(&str, Format); 7] = [
    ("mp4", Format { muxer: "mp4 -movflags +faststart", codec: Codec::H264 }),
    ("mkv", Format { muxer: "matroska", codec: Codec::Ffv1 }),
    ("mov", Format { muxer: "mov", codec: Codec::ProRes4444 }),
    ("webm", Format { muxer: "webm", codec: Codec::Vp9 }),
    ("apng", Format { muxer: "apng -plays 0", codec: Codec::Apng }),
    ("ts", MPEG_TS),
    ("flv", FLV),
];

/// The formats of live streams, by the scheme of the address.
pub(crate) const STREAM_FORMATS: [(&str, Format); 3] = [("rtmp", FLV), ("rtmps", FLV), ("srt", MPEG_TS)];

impl Format {
    pub(crate) fn has_alpha(self) -> bool {
        self.codec != Codec::H264
    }

    /// The options for a file. They are separated by spaces, and hold nothing that a user wrote.
    pub(crate) fn file_options(self, rate: FrameRate) -> String {
        let codec = match self.codec {
            Codec::H264 => format!(
                "-vf {PAD_TO_EVEN},{TO_BT709},format=yuv420p {BT709_TAGS} -c:v libx264 -preset veryfast -crf 18 -g {}",
                (KEYFRAME_SECONDS * rate.get()).round().max(1.0)
            ),
            Codec::Vp9 => format!(
                "-vf {TO_BT709},format=yuva420p {BT709_TAGS} -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -row-mt 1 \
                 -crf 20 -b:v 0"
            ),
            // With a fixed quantiser the encoder does not search for one, and is several times as fast.
            Codec::ProRes4444 => {
                format!("-vf {TO_BT709},format=yuva444p10le {BT709_TAGS} -c:v prores_ks -profile:v 4444 -qscale:v 4")
            }
            Codec::Ffv1 => "-pix_fmt bgra -c:v ffv1".into(),
            Codec::Apng => "-pix_fmt rgba -c:v apng".into(),
        };
        format!("{codec} -f {}", self.muxer)
    }

    /// The options for a live stream: little delay, a bounded bit rate, and for RTMP a silent sound track, without
    /// which some services show nothing.
    pub(crate) fn stream_options(self, [width, height]: [u32; 2], rate: FrameRate) -> String {
        let pixel_rate = f64::from(width) * f64::from(height) * rate.get();
        let bitrate = (STREAM_BITS_PER_PIXEL * pixel_rate).clamp(MIN_STREAM_BITRATE, f64::from(i32::MAX)).round();
        let sound = match self {
            FLV => "-f lavfi -i anullsrc=r=48000:cl=stereo -c:a aac -shortest -flvflags no_duration_filesize",
            _ => "",
        };
        format!("{sound} {} -tune zerolatency -maxrate {bitrate} -bufsize {bitrate}", self.file_options(rate))
    }
}
