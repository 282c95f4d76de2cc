//! Steps through the path of a value in a document, such as `objects[3].sprite`, by which errors name their place.

/// Splits a path such as `[3].sprite` into its leading index and the rest.
pub(super) fn strip_index(path: &str) -> Option<(usize, &str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest.strip_prefix('.').unwrap_or(rest)))
}

/// The rest of a path that starts with `key`. Keys may contain dots, so several can match, and the longest is then
/// meant.
pub(super) fn strip_key<'a>(path: &'a str, key: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(key)?;
    rest.strip_prefix('.').or((rest.is_empty() || rest.starts_with('[')).then_some(rest))
}
