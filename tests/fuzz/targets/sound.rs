#![no_main]

#[path = "../checks/sound.rs"]
mod sound;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    sound::check(file);
});
