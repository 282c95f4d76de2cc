//! Checks that the decoder either refuses a stream, or ends with a picture equal to a full redraw of its display list.

use spritecast_protocol::{Camera, Codec, Decoder, Update, render_plain};

/// The largest view that is compared. The plain compositor is too slow for more.
const COMPARED_PIXELS: u64 = 1 << 14;

/// Splits a stream into messages. Each follows its length in LEB128, as in `protocol/golden`.
pub fn messages(mut stream: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (digits, rest) = stream.split_at(1 + stream.iter().take(3).position(|byte| *byte < 0x80)?);
        let length = digits.iter().rev().fold(0, |length, digit| length << 7 | usize::from(digit & 0x7f));
        let message;
        (message, stream) = rest.split_at(length.min(rest.len()));
        Some(message)
    })
}

/// Returns whether the decoder accepted the whole stream.
pub fn check(stream: &[u8]) -> bool {
    let mut decoder = Decoder::new();
    for message in messages(stream) {
        match decoder.feed(message) {
            Err(_) => return false,
            Ok(Update::Frame) => {
                let picture = decoder.picture().expect("a frame gives a picture");
                assert!(decoder.camera() != Camera::default() || picture.bounds().size() == decoder.view().size());
                assert!(decoder.dirty().iter().all(|rect| rect.intersection(picture.bounds()) == *rect));
            }
            Ok(_) => {}
        }
    }
    // The lists of the other codecs are zoomed already.
    let is_vector = decoder.hello().is_some_and(|hello| hello.codec == Codec::Vector);
    let camera = if is_vector { decoder.camera() } else { Camera::default() };
    let is_small = decoder.picture().is_none_or(|picture| picture.bounds().area() <= COMPARED_PIXELS);
    if let Some(list) = decoder.display_list().filter(|list| is_small && list.view.area() <= COMPARED_PIXELS) {
        assert!(
            render_plain(&list, camera).ok().as_ref() == decoder.picture(),
            "the patches differ from a full redraw"
        );
    }
    true
}
