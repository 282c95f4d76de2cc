//! Reads JSON from one type of source, and writes it through one type of writer, so that each type's parser and serialiser
//! are compiled once. rustc shares a generic function among crates only if it is never inlined.

use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

/// It has to be flushed at the end.
pub type JsonWriter<'a> = BufWriter<&'a mut dyn Write>;

/// Enough for most answers, and quick to allocate.
const SMALL_BUFFER: usize = 1_024;

/// Reads one value.
#[inline(never)]
pub fn from_str<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text)
}

/// Adds a value to what a writer has.
#[inline(never)]
pub fn append<T: Serialize + ?Sized>(to: &mut JsonWriter<'_>, value: &T) -> io::Result<()> {
    Ok(serde_json::to_writer(to, value)?)
}

/// Writes one value.
pub fn write<T: Serialize + ?Sized>(to: &mut dyn Write, value: &T) -> io::Result<()> {
    write_with(to, &|writer| append(writer, value))
}

/// A value as text. It must be one that JSON can express.
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut text = Vec::new();
    write(&mut text, value).expect("the value is plain JSON");
    text
}

#[inline(never)]
fn write_with(to: &mut dyn Write, fill: &dyn Fn(&mut JsonWriter<'_>) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(SMALL_BUFFER, to);
    let written = fill(&mut writer);
    // Flushing the buffer alone leaves it to the caller when the destination is flushed.
    let (to, rest) = writer.into_parts();
    written.and_then(|()| to.write_all(&rest.unwrap_or_else(|panicked| panicked.into_inner())))
}

/// For `#[serde(serialize_with)]` on a member whose serialiser is large, so that all types with such a member share it.
#[inline(never)]
pub fn serialize_shared<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
    value.serialize(to)
}

/// The same for `#[serde(deserialize_with)]`.
#[inline(never)]
pub fn deserialize_shared<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    T::deserialize(from)
}
