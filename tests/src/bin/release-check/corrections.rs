//! The changes since the release that are intended, because the released result was wrong or a limit was raised.
//!
//! A correction that changes one answer is listed in [`CORRECTIONS`]. One that changes how a world goes on would make all
//! later answers differ, so the checks avoid it: see [`GOLDEN_EDITS`] and `requests::release_held_input`.
//! `pictures.rs` says how pictures may differ.

use std::{collections::BTreeMap, sync::Mutex};

use crate::compatibility::Change;

/// A kind of change that passes.
struct Correction {
    name: &'static str,
    /// Is given what was compared, such as a request, and the change.
    covers: fn(&str, &Change) -> bool,
}

const CORRECTIONS: &[Correction] = &[
    Correction {
        name: "the cursor of a page stays valid across a restart and a PUT, and so has other numbers",
        covers: |_, change| {
            change.place == ".next" && [&change.released, &change.present].iter().all(|it| it.parse::<u64>().is_ok())
        },
    },
    Correction {
        name: "the page may run WebAssembly",
        covers: |_, change| {
            change.place == "header content-security-policy"
                && change.present.replace(" 'wasm-unsafe-eval'", "") == change.released
        },
    },
    Correction {
        name: "a sprite may be 32,768 pixels a side",
        covers: |_, change| change.released.replace("8192", "32768") == change.present,
    },
    Correction {
        name: "the help of --view also says what --fit shows",
        covers: |what, change| {
            what.contains("--help") && change.released.starts_with("--view <X,Y,W,H> has the default")
        },
    },
    Correction {
        name: "a view may be larger than a picture, or auto, or corner",
        covers: |_, change| {
            change.place == ".components.schemas.View.pattern" && change.present.contains("|auto|corner")
        },
    },
];

/// What is taken out of the golden scene, as the file and the text.
pub const GOLDEN_EDITS: [(&str, &str); 3] = [
    // A script is no longer switched off for the work that others have done.
    ("scene.toml", r#"{ id = "launcher", script = "runaway", data = { launches = true } },"#),
    // A spawn may have a parent that is spawned later, and a caught error names the script's line.
    ("scene.toml", r#"{ id = "saboteur", script = "failing", data = { launches = true } },"#),
    // In a handler of input, `key_down` is as of the event.
    ("listener.luau", ", world.key_down(event.code, event.viewer)"),
];

/// How often each correction has covered a change.
static USES: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());

/// Panics unless each change in `what` is an intended correction.
pub fn expect_intended(what: &str, changes: Vec<Change>) {
    for change in changes {
        let Some(correction) = CORRECTIONS.iter().find(|correction| (correction.covers)(what, &change)) else {
            change.fail(what)
        };
        *USES.lock().expect("nothing panics with the lock").entry(correction.name).or_default() += 1;
    }
}

/// Prints each correction, and how often it was met.
pub fn print_uses() {
    let uses = USES.lock().expect("nothing panics with the lock");
    for Correction { name, .. } in CORRECTIONS {
        println!("intended, and met {} times: {name}", uses.get(name).unwrap_or(&0));
    }
}
