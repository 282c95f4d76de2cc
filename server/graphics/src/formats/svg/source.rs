//! Decodes the text of an SVG file from UTF-8, UTF-16 or Latin-1, and checks it before it is parsed as XML.

use std::borrow::Cow;

use spritecast_values::Error;

use crate::limits::SVG_BYTES;

/// How far into a file its `<svg` may lie: after the declaration, a licence and a DTD.
const PROLOGUE_BYTES: usize = 64 << 10;

/// Whether the bytes start as an SVG file does.
pub(crate) fn is_svg(bytes: &[u8]) -> bool {
    let start = decode(&bytes[..bytes.len().min(PROLOGUE_BYTES)]);
    start.trim_start().starts_with('<') && (start.contains("<svg") || start.contains(":svg"))
}

/// The text to give the XML parser. Rejects a file that is too long, or whose entities could expand too far.
pub(super) fn text(bytes: &[u8]) -> Result<String, Error> {
    let too_long =
        |what| Error::limit(format!("{what} past the limit of {} MiB for an SVG; simplify it", SVG_BYTES >> 20));
    if bytes.len() > SVG_BYTES {
        return Err(too_long("the file is"));
    }
    let text = decode(bytes);
    if longest_entity(&text)?.saturating_mul(text.matches('&').count()) > SVG_BYTES {
        return Err(too_long("its entities expand"));
    }
    Ok(with_namespace(text.trim_start()))
}

/// The text of an XML or JSON file, without any byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest),
        // Latin-1 is the other encoding that drawing programs write.
        _ => str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Cow::from),
    }
}

/// The length of the longest XML entity. Plain entities are allowed because Illustrator writes them. One that refers to
/// others is rejected, because it could grow without bound.
fn longest_entity(text: &str) -> Result<usize, Error> {
    let mut longest = 0;
    for declaration in text.split("<!ENTITY").skip(1) {
        let quoted = declaration.find(['"', '\'']).map(|quote| declaration[quote..].split_at(1));
        match quoted.and_then(|(quote, rest)| rest.split_once(quote)) {
            Some((value, _)) if !value.contains('&') => longest = longest.max(value.len()),
            _ => return Err(Error::limit("the SVG nests its entities; save it as plain SVG")),
        }
    }
    Ok(longest)
}

/// Adds the SVG namespace if it is missing, as it is from an SVG that was copied out of a web page.
fn with_namespace(text: &str) -> String {
    match text.contains("http://www.w3.org/2000/svg") {
        true => text.into(),
        false => text.replacen("<svg", r#"<svg xmlns="http://www.w3.org/2000/svg""#, 1),
    }
}
