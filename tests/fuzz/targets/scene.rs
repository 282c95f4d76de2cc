#![no_main]

#[path = "../checks/scene.rs"]
mod scene;

libfuzzer_sys::fuzz_target!(
    // The usual hook also aborts on the panics of image parsers, which the engine catches and turns into refusals.
    init: drop(std::panic::take_hook()),
    |file: &[u8]| {
        scene::check(file);
    }
);
