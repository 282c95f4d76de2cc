//! The built-in sprites and scenes of spritecast.
