//! Decodes text files in the encodings that editors and shells save, and locates and explains errors in text.

use std::borrow::Cow;

/// The place of the first bytes that are neither valid UTF-8 nor valid UTF-16.
#[derive(Debug)]
pub struct NotText {
    pub line: usize,
    pub column: usize,
}

impl NotText {
    pub const MESSAGE: &str = "this is not UTF-8 or UTF-16 text; save it as UTF-8";

    fn after(valid: &str) -> Self {
        let (line, column) = position(valid, valid.len());
        Self { line, column }
    }
}

/// Decodes UTF-8 or UTF-16, and removes any byte-order mark. Half a surrogate pair in UTF-16 becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    // Without a mark, UTF-16 is told by the zero byte in its first character, which is ASCII in both JSON and TOML.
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
        match character.unwrap_or(char::REPLACEMENT_CHARACTER) {
            '\0' => return Err(NotText::after(&text)),
            character => text.push(character),
        }
    }
    if odd.is_empty() { Ok(text.into()) } else { Err(NotText::after(&text)) }
}

/// The cause of a syntax error at `offset` and a hint to fix it, if the error comes from pasting formatted text.
pub fn diagnose_paste(text: &str, offset: usize) -> Option<(&'static str, &'static str)> {
    let (before, rest) = text.split_at(text.floor_char_boundary(offset));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let is_odd_space = |letter: char| !letter.is_ascii() && (letter.is_whitespace() || letter == '\u{200b}');
    let is_near = |odd: &dyn Fn(char) -> bool| rest.starts_with(odd) || before.ends_with(odd);
    if before.trim_start().starts_with("```") || rest.starts_with("```") {
        Some(("this is a Markdown fence", "remove the lines with ```"))
    } else if is_near(&is_odd_space) {
        Some(("this is a no-break or invisible space", "type a plain one"))
    } else if is_near(&|letter| "“”„‘’".contains(letter)) {
        Some(("this is a curly quote", "type straight double quotes"))
    } else {
        None
    }
}

/// The line and column of a byte offset, both counted from 1.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (1 + before.bytes().filter(|&byte| byte == b'\n').count(), 1 + before[line_start..].chars().count())
}
