//! Why a world refused something.

use std::fmt::{self, Display};

/// What sort of refusal it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is wrong.
    Invalid,
    /// What the command acts on does not exist.
    NotFound,
    /// The input is right, but the world's state forbids it.
    Conflict,
    /// The input is past a named limit.
    Limit,
    /// The server has no memory for it now.
    Memory,
}

/// A refusal, shown as `place: cause; cure`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    place: String,
    message: String,
}

impl Error {
    /// A refusal with no place yet. `message` gives the cause and the cure.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, place: String::new(), message: message.into() }
    }

    /// An [`ErrorKind::Invalid`] refusal.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An [`ErrorKind::Limit`] refusal.
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Puts a field name, or an index such as `[3]`, in front of the place.
    #[must_use]
    pub fn at(mut self, outer: impl Display) -> Self {
        let dot = if self.place.is_empty() || self.place.starts_with('[') { "" } else { "." };
        self.place = format!("{outer}{dot}{}", self.place);
        self
    }

    /// What sort of refusal it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The path of the value at fault, as in `objects[3].sprite`. It may be empty.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The cause and the cure.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place.as_str() {
            "" => f.write_str(&self.message),
            place => write!(f, "{place}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}

/// The known word that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CANDIDATES: usize = 1_000;
    if word.len() > 4 * crate::limits::NAME_CHARACTERS {
        return None;
    }
    let word = word.to_lowercase();
    let allowed = word.chars().count().div_ceil(3);
    let distances =
        known.into_iter().take(CANDIDATES).map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name));
    distances.filter(|&(distance, _)| distance <= allowed).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}
