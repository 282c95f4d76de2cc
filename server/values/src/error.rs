//! The error for rejected input and commands. It names the place, the cause and the cure.

use std::fmt::{self, Display};

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is wrong.
    Invalid,
    /// What the command acts on does not exist.
    NotFound,
    /// The input is valid, but conflicts with the world's state.
    Conflict,
    /// The input is past a named limit.
    Limit,
    /// The server lacks the memory at the moment. The same request may succeed later.
    Memory,
}

/// Why input or a command was rejected. It is displayed as `place: cause; cure`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    place: String,
    message: String,
}

impl Error {
    /// An error with no place yet. `message` gives the cause and the cure.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, place: String::new(), message: message.into() }
    }

    /// An [`ErrorKind::Invalid`] error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An [`ErrorKind::Limit`] error.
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

    /// The category of the error.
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

/// The known word that `word` is most likely a misspelling of, if any is close enough.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_CANDIDATES: usize = 1_000;
    if word.len() > 4 * crate::limits::NAME_CHARACTERS {
        return None;
    }
    let word = word.to_lowercase();
    let max_distance = word.chars().count().div_ceil(3);
    let distances =
        known.into_iter().take(MAX_CANDIDATES).map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name));
    distances
        .filter(|&(distance, _)| distance <= max_distance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}
