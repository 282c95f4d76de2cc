//! Splits Luau source into tokens, and joins them again after they have been replaced or had code put around them.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A name or a keyword.
    Word,
    Number,
    /// A string literal, or the last part of an interpolated string.
    String,
    /// A part of an interpolated string that ends in `{`, so that an expression follows.
    InterpolationPart,
    /// An operator, a punctuation mark or an attribute.
    Symbol,
    /// The end of the source.
    End,
}

pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: Cow<'a, str>,
    pub line: u32,
    /// How many line breaks separate this token from the previous one.
    line_breaks: usize,
    /// Code inserted before the token.
    pub before: String,
    /// Code inserted after the token.
    pub after: String,
}

impl<'a> Token<'a> {
    pub fn new(kind: TokenKind, text: &'a str, line: u32, line_breaks: usize) -> Self {
        Self { kind, text: text.into(), line, line_breaks, before: String::new(), after: String::new() }
    }
}

/// The symbols of more than one character. Each comes before any that is a prefix of it.
const LONG_SYMBOLS: &[&str] =
    &["...", "..=", "//=", "..", "//", "==", "~=", "<=", ">=", "->", "::", "+=", "-=", "*=", "/=", "%=", "^=", "@["];

/// Splits source that Luau has accepted. The last token is always [`TokenKind::End`].
pub(super) fn tokenize(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), source, 1);
    // For each open brace, whether it belongs to an interpolated string.
    let mut braces = Vec::new();
    loop {
        let (trivia, start) = rest.split_at(trivia_length(rest));
        let (kind, length) = scan_token(start, &mut braces);
        let (text, line_breaks) = (&start[..length], trivia.matches('\n').count());
        line += line_breaks as u32;
        tokens.push(Token::new(kind, text, line, line_breaks));
        if kind == TokenKind::End {
            return tokens;
        }
        line += text.matches('\n').count() as u32;
        rest = &start[length..];
    }
}

/// Turns tokens back into source, without comments, and with every token on its original line.
pub(super) fn join(tokens: &[Token]) -> String {
    let mut source = String::new();
    for Token { text, line_breaks, before, after, .. } in tokens {
        source.extend(std::iter::repeat_n('\n', *line_breaks));
        source.extend([" ", before, text, after]);
    }
    source
}

/// The length of the white space and comments that `source` starts with.
fn trivia_length(source: &str) -> usize {
    let mut rest = source;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0b', '\x0c']);
        let Some(comment) = rest.strip_prefix("--") else { return source.len() - rest.len() };
        rest = &comment[long_bracket_length(comment).or_else(|| comment.find(['\r', '\n'])).unwrap_or(comment.len())..];
    }
}

/// The length of the `[==[ ... ]==]` that `source` starts with, if it starts with one.
fn long_bracket_length(source: &str) -> Option<usize> {
    let inside = source.strip_prefix('[')?;
    let level = inside.bytes().take_while(|&byte| byte == b'=').count();
    let body = inside[level..].strip_prefix('[')?;
    let end = body.find(&format!("]{}]", &inside[..level]));
    Some(end.map_or(source.len(), |end| end + 2 * (level + 2)))
}

/// The kind and the length of the token that `source` starts with. Updates the stack of open `braces`.
fn scan_token(source: &str, braces: &mut Vec<bool>) -> (TokenKind, usize) {
    let bytes = source.as_bytes();
    let end_of_run =
        |from: usize, within: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| within(byte)).count();
    let in_word: fn(&u8) -> bool = |byte| byte.is_ascii_alphanumeric() || *byte == b'_';
    if let Some(length) = long_bracket_length(source) {
        return (TokenKind::String, length);
    }
    match bytes {
        [] => (TokenKind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let digits = end_of_run(0, |byte| matches!(byte, b'0'..=b'9' | b'.' | b'_'));
            let signed_exponent = matches!(bytes[digits..], [b'e' | b'E', b'+' | b'-', ..]);
            (TokenKind::Number, end_of_run(digits + if signed_exponent { 2 } else { 0 }, in_word))
        }
        [first, ..] if in_word(first) => (TokenKind::Word, end_of_run(0, in_word)),
        [b'@', second, ..] if in_word(second) => (TokenKind::Symbol, end_of_run(1, in_word)),
        [quote @ (b'"' | b'\''), ..] => (TokenKind::String, quoted_length(bytes, &[*quote])),
        [first @ (b'`' | b'}'), ..] if *first == b'`' || braces.pop() == Some(true) => {
            let length = quoted_length(bytes, b"`{");
            let opens_expression = bytes[length - 1] == b'{';
            braces.extend(opens_expression.then_some(true));
            (if opens_expression { TokenKind::InterpolationPart } else { TokenKind::String }, length)
        }
        [first, ..] => {
            braces.extend((*first == b'{').then_some(false));
            let known = LONG_SYMBOLS.iter().find(|symbol| source.starts_with(**symbol));
            (TokenKind::Symbol, known.map_or(source.ceil_char_boundary(1), |symbol| symbol.len()))
        }
    }
}

/// The length of the string that `bytes` starts with, up to and including the first unescaped byte that is in `ends`.
fn quoted_length(bytes: &[u8], ends: &[u8]) -> usize {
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
