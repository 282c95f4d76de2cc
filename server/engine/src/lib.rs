//! The deterministic world that a spritecast server ticks.
