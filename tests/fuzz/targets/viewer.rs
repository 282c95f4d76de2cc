#![no_main]

#[path = "../checks/viewer.rs"]
mod viewer;

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    viewer::check(stream);
});
