//! Cuts Luau source into tokens, each of which can be replaced or have text put around it.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// A whole string.
    Text,
    /// A piece of an interpolated string that an expression follows.
    OpenText,
    Symbol,
    End,
}

pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    pub line: u32,
    /// Line breaks between it and the token before.
    breaks: usize,
    pub before: String,
    pub after: String,
}

const SYMBOLS: &[&str] =
    &["...", "..=", "//=", "..", "//", "==", "~=", "<=", ">=", "->", "::", "+=", "-=", "*=", "/=", "%=", "^=", "@["];

/// The tokens of source that Luau has accepted. The last is [`Kind::End`].
pub(super) fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), source, 1);
    // For each open brace, whether it belongs to an interpolated string.
    let mut braces = Vec::new();
    loop {
        let (gap, start) = rest.split_at(gap_length(rest));
        let (kind, length) = measure(start, &mut braces);
        let (text, breaks) = (&start[..length], gap.matches('\n').count());
        line += breaks as u32;
        tokens.push(Token { kind, text: text.into(), line, breaks, before: String::new(), after: String::new() });
        if kind == Kind::End {
            return tokens;
        }
        line += text.matches('\n').count() as u32;
        rest = &start[length..];
    }
}

/// The source again, without comments, and with every token on the line that it came from.
pub(super) fn join(tokens: &[Token]) -> String {
    let mut source = String::new();
    for Token { text, breaks, before, after, .. } in tokens {
        source.extend(std::iter::repeat_n('\n', *breaks));
        source.extend([" ", before, text, after]);
    }
    source
}

fn gap_length(source: &str) -> usize {
    let mut rest = source;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0b', '\x0c']);
        let Some(comment) = rest.strip_prefix("--") else { return source.len() - rest.len() };
        rest = &comment[long_bracket(comment).or_else(|| comment.find(['\r', '\n'])).unwrap_or(comment.len())..];
    }
}

/// The length of the `[==[ ... ]==]` that `source` starts with.
fn long_bracket(source: &str) -> Option<usize> {
    let inside = source.strip_prefix('[')?;
    let level = inside.bytes().take_while(|&byte| byte == b'=').count();
    let body = inside[level..].strip_prefix('[')?;
    let end = body.find(&format!("]{}]", &inside[..level]));
    Some(end.map_or(source.len(), |end| end + 2 * (level + 2)))
}

fn measure(source: &str, braces: &mut Vec<bool>) -> (Kind, usize) {
    let bytes = source.as_bytes();
    let run =
        |from: usize, within: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| within(byte)).count();
    let in_word: fn(&u8) -> bool = |byte| byte.is_ascii_alphanumeric() || *byte == b'_';
    if let Some(length) = long_bracket(source) {
        return (Kind::Text, length);
    }
    match bytes {
        [] => (Kind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let digits = run(0, |byte| matches!(byte, b'0'..=b'9' | b'.' | b'_'));
            let signed_exponent = matches!(bytes[digits..], [b'e' | b'E', b'+' | b'-', ..]);
            (Kind::Number, run(digits + if signed_exponent { 2 } else { 0 }, in_word))
        }
        [first, ..] if in_word(first) => (Kind::Word, run(0, in_word)),
        [b'@', second, ..] if in_word(second) => (Kind::Symbol, run(1, in_word)),
        [quote @ (b'"' | b'\''), ..] => (Kind::Text, quoted(bytes, &[*quote])),
        [first @ (b'`' | b'}'), ..] if *first == b'`' || braces.pop() == Some(true) => {
            let length = quoted(bytes, b"`{");
            let is_open = bytes[length - 1] == b'{';
            braces.extend(is_open.then_some(true));
            (if is_open { Kind::OpenText } else { Kind::Text }, length)
        }
        [first, ..] => {
            braces.extend((*first == b'{').then_some(false));
            let known = SYMBOLS.iter().find(|symbol| source.starts_with(**symbol));
            (Kind::Symbol, known.map_or(source.ceil_char_boundary(1), |symbol| symbol.len()))
        }
    }
}

/// The length of a string up to and with the first of `ends` that is not escaped.
fn quoted(bytes: &[u8], ends: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() {
        at += match bytes[at..] {
            [b'\\', b'u', b'{', ..] => 3,
            [b'\\', ..] => 2,
            [byte, ..] if ends.contains(&byte) => return at + 1,
            _ => 1,
        };
    }
    bytes.len()
}
