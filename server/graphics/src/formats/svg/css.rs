//! Splits CSS into rules and declarations. Unlike usvg's parser, it keeps custom properties and nested functions.

use crate::limits::SVG_DEPTH;

/// One `name: value` of a rule or of a `style` attribute.
#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub is_important: bool,
}

pub(super) fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, comment)) = text.split_once("/*") {
        kept.extend([before, " "]);
        text = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    kept + text
}

/// The offset of the first of some bytes that is neither quoted nor inside brackets.
pub(super) fn find(text: &str, wanted: &[u8]) -> Option<usize> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    text.bytes().position(|byte| {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|&open| open != byte),
            _ if depth == 0 && wanted.contains(&byte) => return true,
            b'"' | b'\'' => quote = Some(byte),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    })
}

/// The trimmed parts between the separators that [`find`] finds.
pub(super) fn split(mut text: &str, separator: u8) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(at) = find(text, &[separator]) {
        parts.push(text[..at].trim());
        text = &text[at + 1..];
    }
    parts.push(text.trim());
    parts
}

pub(super) fn declarations(block: &str) -> Vec<Declaration<'_>> {
    let declarations = split(block, b';').into_iter().filter_map(|text| {
        let (name, value) = text.split_once(':')?;
        let important = value.rsplit_once('!').filter(|(_, word)| word.trim().eq_ignore_ascii_case("important"));
        let value = important.map_or(value, |(value, _)| value).trim();
        Some(Declaration { name: name.trim(), value, is_important: important.is_some() })
    });
    declarations.collect()
}

/// Adds the selectors and the block of each rule that applies on a light screen.
pub(super) fn collect_rules<'a>(mut sheet: &'a str, depth: u32, rules: &mut Vec<(&'a str, &'a str)>) {
    while let Some(at) = find(sheet, b"{;") {
        let (prelude, rest) = (sheet[..at].trim(), &sheet[at + 1..]);
        if sheet.as_bytes()[at] == b';' {
            sheet = rest;
            continue;
        }
        let (block, after) = rest.split_at(find(rest, b"}").unwrap_or(rest.len()));
        if !prelude.starts_with('@') {
            rules.push((prelude, block));
        } else if depth < SVG_DEPTH && applies(prelude) {
            collect_rules(block, depth + 1, rules);
        }
        sheet = after.get(1..).unwrap_or_default();
    }
}

/// Whether the rules inside an at-rule count.
fn applies(prelude: &str) -> bool {
    let compact = prelude.split_whitespace().collect::<String>().to_ascii_lowercase();
    let query = compact.strip_prefix("@media").map(|query| query.trim_start_matches("screenand"));
    matches!(query, Some("all" | "screen" | "(prefers-color-scheme:light)"))
        || compact.starts_with("@supports(")
        || compact.starts_with("@layer")
}
