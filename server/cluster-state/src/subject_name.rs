//! Writes a world's name as one token of a NATS subject or key, which cannot hold every character of a name.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use spritecast_engine::spec::Name;

pub fn encode(world: &Name) -> String {
    URL_SAFE_NO_PAD.encode(world.as_bytes())
}

pub fn decode(token: &str) -> Option<Name> {
    String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?.parse().ok()
}
