#![no_main]

#[path = "../checks/backup.rs"]
mod backup;

libfuzzer_sys::fuzz_target!(
    // The usual hook also aborts on the panics of image parsers, which the engine catches and turns into refusals.
    init: drop(std::panic::take_hook()),
    |text: &[u8]| {
        backup::check(text);
    }
);
