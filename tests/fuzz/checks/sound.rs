//! Checks that a sound file is either refused, or measured to a length within the limits.

use spritecast_engine::Sound;

/// Returns whether the file was accepted.
pub fn check(file: &[u8]) -> bool {
    Sound::new(file.into()).inspect(|sound| assert!(sound.seconds() > 0.0 && sound.seconds() <= 300.0)).is_ok()
}
