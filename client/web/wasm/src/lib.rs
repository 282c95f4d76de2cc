//! The protocol crate's [`Decoder`] behind functions that JavaScript can call. This crate is internal.
//!
//! `build.sh` compiles this crate into `page/stream/decoder.wasm`, and `page/stream/decoder.js` is its only caller. An
//! instance of the module decodes one connection. Only numbers cross the boundary: JavaScript reads and writes the
//! module's buffers at the addresses that these functions return, and an address is valid until the next call.

#![expect(
    unsafe_code,
    reason = "exporting a function takes `no_mangle`, which is unsafe as names may clash; there is no unsafe block"
)]

use std::cell::RefCell;

use spritecast_protocol::{DecodeError, Decoder, Fit, Pixel, Pixmap, Scale, Update, Viewport, Zoom};

#[derive(Default)]
struct State {
    decoder: Decoder,
    /// The message to decode.
    message: Vec<u8>,
    /// The text of the decoder's error.
    error: String,
    /// The numbers that [`status`] returns.
    status: Vec<f64>,
    /// The pixels that [`straight_pixels`] returns.
    straight: Vec<[u8; 4]>,
}

/// The free memory that is made ready before each message.
const SPARE_BYTES: usize = 4 << 20;

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

/// The effect of a call on the decoder.
#[repr(u32)]
pub enum Outcome {
    /// Nothing visible has changed.
    Pending,
    /// There is a new picture.
    Frame,
    /// A heartbeat confirmed the picture.
    Heartbeat,
    /// A heartbeat showed that the picture is wrong.
    ChecksumFailure,
    /// The stream cannot be decoded, and [`error_text`] says why.
    Error,
}

impl State {
    fn outcome(&mut self, result: Result<Update, DecodeError>) -> Outcome {
        match result {
            Ok(Update::Pending | Update::Hello) => Outcome::Pending,
            Ok(Update::Frame) => Outcome::Frame,
            Ok(Update::Heartbeat) => Outcome::Heartbeat,
            Ok(Update::ChecksumFailure) => Outcome::ChecksumFailure,
            Err(error) => {
                self.error = error.to_string();
                Outcome::Error
            }
        }
    }
}

/// Makes room for a message of `length` bytes, and returns where to write it.
#[unsafe(no_mangle)]
pub extern "C" fn message_buffer(length: usize) -> *mut u8 {
    STATE.with_borrow_mut(|state| {
        // The allocator grows the module's memory by no more than it needs, and a browser may collect garbage each time.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(SPARE_BYTES)));
        state.message.resize(length, 0);
        state.message.as_mut_ptr()
    })
}

/// Decodes the message in [`message_buffer`].
#[unsafe(no_mangle)]
pub extern "C" fn feed() -> Outcome {
    STATE.with_borrow_mut(|state| {
        let result = state.decoder.feed(&state.message);
        state.outcome(result)
    })
}

/// Sets how `vector` frames are drawn. The scale is `zoom`, or if that is 0, a fit into `fit_width` by `fit_height`.
/// The rest is the [`Viewport`], which has no size if `width` is 0.
///
/// A fit that no picture may have changes nothing: the server refuses it.
#[unsafe(no_mangle)]
pub extern "C" fn set_scale(
    zoom: f64,
    fit_width: u32,
    fit_height: u32,
    pixel_ratio: f64,
    width: u32,
    height: u32,
) -> Outcome {
    let scale = match Fit::new(fit_width, fit_height) {
        _ if zoom != 0.0 => Scale::Zoom(Zoom::clamped(zoom)),
        Ok(fit) => Scale::Fit(fit),
        Err(_) => return Outcome::Pending,
    };
    let viewport = Viewport { pixel_ratio: Zoom::clamped(pixel_ratio), size: Fit::new(width, height).ok() };
    STATE.with_borrow_mut(|state| {
        let result = state.decoder.set_viewport(scale, viewport);
        state.outcome(result.map(|is_redrawn| if is_redrawn { Update::Frame } else { Update::Pending }))
    })
}

/// The address of the error's text, which is UTF-8.
#[unsafe(no_mangle)]
pub extern "C" fn error_text() -> *const u8 {
    STATE.with_borrow(|state| state.error.as_ptr())
}

/// The length of [`error_text`] in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn error_length() -> usize {
    STATE.with_borrow(|state| state.error.len())
}

/// The address of a list of numbers that describe the decoder. The first is the count of the others, which are:
///
/// - the codec and the role, or -1 before the hello;
/// - the tick, the count of frames, and 1 if the world is paused;
/// - the world's width and height, its zoom, and the zoom of the fixed screens;
/// - 1 if the frame depends on the size of a pixel;
/// - the picture's address, width and height, or zeros before the first frame;
/// - x, y, width and height of the view, and then of each dirty rectangle.
#[unsafe(no_mangle)]
pub extern "C" fn status() -> *const f64 {
    STATE.with_borrow_mut(|State { decoder, status, .. }| {
        let (view, camera) = (decoder.view(), decoder.camera());
        status.clear();
        status.push(0.0);
        status.extend(decoder.hello().map_or([-1.0; 2], |hello| [hello.codec as u8, hello.role as u8].map(f64::from)));
        status.extend([decoder.tick() as f64, decoder.frames() as f64, decoder.paused().into()]);
        status.extend(decoder.world_size().map(f64::from));
        status.extend([camera.zoom.get(), camera.screen_zoom.get(), decoder.depends_on_pixel_size().into()]);
        status.extend(decoder.picture().map_or([0.0; 3], |picture| {
            [picture.pixels().as_ptr().expose_provenance() as f64, picture.width().into(), picture.height().into()]
        }));
        status.extend::<[f64; 4]>([view.x().into(), view.y().into(), view.width().into(), view.height().into()]);
        for rect in decoder.dirty() {
            status.extend::<[f64; 4]>([rect.x().into(), rect.y().into(), rect.width().into(), rect.height().into()]);
        }
        status[0] = (status.len() - 1) as f64;
        status.as_ptr()
    })
}

/// The address of a copy of this rectangle of the picture, with the straight alpha that a canvas takes. It is null if
/// the picture's own pixels will do, because none in the rectangle is translucent. The rectangle must be in the picture.
#[unsafe(no_mangle)]
pub extern "C" fn straight_pixels(x: u32, y: u32, width: u32, height: u32) -> *const [u8; 4] {
    fn rows(picture: &Pixmap, [x, y, width, height]: [u32; 4]) -> impl Iterator<Item = &[Pixel]> {
        (y..y + height).map(move |y| &picture.row(y)[x as usize..][..width as usize])
    }

    STATE.with_borrow_mut(|State { decoder, straight, .. }| {
        let rect = [x, y, width, height];
        let Some(picture) = decoder.picture().filter(|picture| rows(picture, rect).any(has_translucent)) else {
            return std::ptr::null();
        };
        straight.clear();
        for run in rows(picture, rect).flat_map(|row| row.chunks(RUN_LENGTH)) {
            if has_translucent(run) {
                straight.extend(run.iter().map(|pixel| pixel.to_straight()));
            } else {
                straight.extend(run.iter().map(|pixel| pixel.0));
            }
        }
        straight.as_ptr()
    })
}

/// Pixels are converted in runs of this length, so that those with nothing translucent are only copied.
const RUN_LENGTH: usize = 64;

/// Whether any alpha is neither 0 nor 255. It does not stop early, so that it is compiled into SIMD instructions.
fn has_translucent(pixels: &[Pixel]) -> bool {
    // Adding 1 to alpha turns exactly those two values into 1 and 0.
    pixels.iter().fold(0, |bits, pixel| bits | u32::from_le_bytes(pixel.0).wrapping_add(1 << 24)) >> 25 != 0
}
