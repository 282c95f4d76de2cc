#![no_main]

#[path = "../checks/sprite.rs"]
mod sprite;

libfuzzer_sys::fuzz_target!(
    // The usual hook also aborts on the panics of image parsers, which the engine catches and turns into refusals.
    init: drop(std::panic::take_hook()),
    |file: &[u8]| {
        sprite::check(file);
    }
);
