//! The names of worlds, sprites, fonts, scripts and screens, and the ids of objects. Each can be a segment of a URL.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr};

use ecow::EcoString;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{error::Error, limits::NAME_CHARACTERS};

/// 1 to 128 characters, without `/` or control characters, and not `.` or `..`. Cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(EcoString);

impl Name {
    /// Skips validation. For names that the server generates, never for input.
    pub fn trusted(text: &str) -> Self {
        Self(text.into())
    }

    /// Whether it is too long to be held in place, and so has an allocation, which its clones share.
    #[inline]
    pub fn is_on_heap(&self) -> bool {
        self.0.len() > EcoString::INLINE_LIMIT
    }

    /// The whole rule, of which `from_str` decides the usual case more quickly.
    fn parse_any(text: &str) -> Result<Self, Error> {
        let length = text.chars().count();
        let message = if length == 0 || length > NAME_CHARACTERS {
            format!("a name of {length} characters is not allowed; use 1 to {NAME_CHARACTERS}")
        } else if text == "." || text == ".." {
            format!("{text:?} cannot be a name, because URLs drop it; choose another")
        } else if let Some(bad) = text.chars().find(|&c| c == '/' || c.is_control()) {
            format!("the name {text:?} holds {bad:?}; leave out \"/\" and control characters")
        } else {
            return Ok(Self(text.into()));
        };
        Err(Error::invalid(message))
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self)
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'/';
        if (1..=NAME_CHARACTERS).contains(&text.len()) && !text.starts_with('.') && text.bytes().all(is_plain) {
            return Ok(Self(text.into()));
        }
        Self::parse_any(text)
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    #[inline]
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Name;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a name: a string or a whole number")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Name, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Name, E> {
                self.visit_str(&number.to_string())
            }
        }

        from.deserialize_any(Visitor)
    }
}

crate::schema!(Name, "Name", |_| {
    "description": "Any characters but `/` and control characters, and not `.` or `..`. An integer means its digits.",
    "type": ["string", "integer"],
    "minLength": 1,
    "maxLength": NAME_CHARACTERS,
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_check_agrees_with_the_whole_rule() {
        for character in (0..=u8::MAX).map(char::from) {
            for length in [0, 1, 2, 3, NAME_CHARACTERS, NAME_CHARACTERS + 1] {
                let repeated = character.to_string().repeat(length);
                for text in [format!("a{repeated}"), repeated] {
                    assert_eq!(text.parse().ok(), Name::parse_any(&text).ok(), "{text:?}");
                }
            }
        }
    }
}
