//! Checks that an image, an Aseprite file or an atlas is either refused with a cause, or gives a sprite that exports exactly.

use serde_json::json;
use spritecast_engine::{Error, Sprite, spec::SpriteSpec};

/// A few bytes can ask for images that take seconds to make, and test nothing new.
const MAX_BYTES: usize = 4 << 20;
/// The image that the file is tried as the atlas of.
const PAGE: &[u8] = br#"<svg width="16" height="16"><circle r="14" fill="red"/></svg>"#;

/// Returns whether the file was accepted, as an image or as an atlas.
pub fn check(file: &[u8]) -> bool {
    let atlas =
        serde_json::from_value(json!({ "atlas": String::from_utf8_lossy(file), "loop": "file" })).expect("a spec");
    loads(&SpriteSpec::default(), file) || loads(&atlas, PAGE)
}

fn loads(spec: &SpriteSpec, file: &[u8]) -> bool {
    let reserve = |bytes| if bytes <= MAX_BYTES { Ok(()) } else { Err(Error::limit("too large to be worth testing")) };
    let sprite = match Sprite::decode_within(spec, Some(file), &reserve) {
        Ok(sprite) => sprite,
        Err(error) => {
            // A panic in another project's decoder is a refusal. In one of our own it is a fault.
            let is_ours = spec.atlas.is_some() || file.get(4..6) == Some(&[0xe0, 0xa5]);
            // Another error may quote these words from the file, but does not end with them.
            let has_panicked = error.message().ends_with("its decoder gave up; save it again");
            assert!(!(is_ours && has_panicked), "the parser has panicked");
            return false;
        }
    };
    let export =
        serde_json::to_vec(&sprite.to_spec(&|_| Ok(())).expect("a sprite can be exported")).expect("plain JSON");
    let export: SpriteSpec = serde_json::from_slice(&export).expect("the export parses");
    let copy = Sprite::decode(&export, export.base64.as_ref().map(|file| &*file.0)).expect("the export loads");
    assert_eq!(copy.id(), sprite.id(), "the export differs");
    true
}
