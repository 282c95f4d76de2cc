//! The checks of the fuzzers in `tests/fuzz`, run on their seeds and on all that they have found.

#[path = "../fuzz/checks/backup.rs"]
mod backup;
#[path = "../fuzz/checks/decoder.rs"]
mod decoder;
#[path = "../fuzz/checks/scene.rs"]
mod scene;
#[path = "../fuzz/checks/sound.rs"]
mod sound;
#[path = "../fuzz/checks/sprite.rs"]
mod sprite;
#[path = "../fuzz/checks/viewer.rs"]
mod viewer;

use std::{fs, path::Path};

/// A file whose name starts with `refused` has to be refused, and any other taken.
fn run_all(folder: &str, check: fn(&[u8]) -> bool) {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(Result::unwrap);
    let checked = entries.inspect(|entry| {
        let name = entry.file_name().into_string().unwrap();
        eprintln!("checking {name}");
        assert_eq!(check(&fs::read(entry.path()).unwrap()), !name.starts_with("refused"), "{name}");
    });
    assert!(checked.count() > 0);
}

#[test]
fn backups_pass_their_seeds() {
    run_all("fuzz/seeds/backup", backup::check);
}

#[test]
fn the_decoder_passes_its_seeds() {
    run_all("../protocol/golden", decoder::check);
    run_all("fuzz/seeds/decoder", decoder::check);
}

#[test]
fn sprites_pass_their_seeds_also_when_they_are_damaged() {
    run_all("fuzz/seeds/sprite", |file| {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut damaged = file.to_vec();
            damaged[random.usize(..file.len())] =
                if random.bool() { random.u8(..) } else { file[random.usize(..file.len())] };
            sprite::check(&damaged);
        }
        sprite::check(file)
    });
}

#[test]
fn viewer_messages_pass_their_seeds() {
    run_all("fuzz/seeds/viewer", viewer::check);
}

#[test]
fn scenes_pass_their_seeds() {
    run_all("fuzz/seeds/scene", scene::check);
}

#[test]
fn sounds_pass_their_seeds() {
    run_all("fuzz/seeds/sound", sound::check);
}

#[test]
fn tiled_maps_pass_their_seeds() {
    run_all("fuzz/seeds/tiled", scene::check);
}
