//! Text as editors and shells save it.

use std::borrow::Cow;

/// Bytes that are no text in any encoding that can be told.
#[derive(Debug)]
pub(crate) struct NotText {
    pub line: usize,
    pub column: usize,
}

impl NotText {
    pub const MESSAGE: &str = "this is not UTF-8 or UTF-16 text; save it as UTF-8";

    fn after(good: &str) -> Self {
        let (line, column) = position(good, good.len());
        Self { line, column }
    }
}

/// Reads UTF-8 or UTF-16, without its byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    // Without a mark, UTF-16 shows by the zero half of its first character, which is ASCII in both JSON and TOML.
    match bytes {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [1..0x80, 0, ..] => from_utf16(bytes, u16::from_le_bytes),
        [0, 1..0x80, ..] => from_utf16(bytes, u16::from_be_bytes),
        _ => match str::from_utf8(bytes) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').into()),
            Err(error) => Err(NotText::after(&String::from_utf8_lossy(&bytes[..error.valid_up_to()]))),
        },
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, NotText> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) if character != '\0' => text.push(character),
            _ => return Err(NotText::after(&text)),
        }
    }
    if odd.is_empty() { Ok(text.into()) } else { Err(NotText::after(&text)) }
}

/// The line and column of a byte, both from 1.
pub(crate) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (1 + before.bytes().filter(|&byte| byte == b'\n').count(), 1 + before[line_start..].chars().count())
}
