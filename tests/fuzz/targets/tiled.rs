#![no_main]

#[path = "../checks/scene.rs"]
mod scene;

// A map is a scene, so this differs from that fuzzer only in its seeds and its dictionary.
libfuzzer_sys::fuzz_target!(
    init: drop(std::panic::take_hook()),
    |file: &[u8]| {
        scene::check(file);
    }
);
