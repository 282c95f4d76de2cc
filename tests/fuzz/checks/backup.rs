//! Checks that a backup is either refused, or gives a world that runs, and whose own backup loads.

use spritecast_documents::backup::{load_backup, save_backup};
use spritecast_engine::Tuning;

/// Returns whether the backup was accepted.
pub fn check(text: &[u8]) -> bool {
    let Ok(mut world) = load_backup(text, Tuning::default()) else { return false };
    world.tick();
    let text = save_backup(&world).expect("a world can be saved");
    let copy = load_backup(&text, Tuning::default()).unwrap_or_else(|error| panic!("its backup is refused: {error}"));
    assert_eq!((copy.snapshot().hash(), copy.seq()), (world.snapshot().hash(), world.seq()));
    true
}
