//! The desktop viewer and client library of spritecast.
