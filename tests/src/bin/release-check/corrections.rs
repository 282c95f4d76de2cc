//! The changes since the release that are intended, because the released result was wrong or a limit was raised.
//!
//! A correction that changes one answer is listed in [`CORRECTIONS`]. One that changes how a world goes on would make all
//! later answers differ, so the checks avoid it: see [`GOLDEN_EDITS`] and the comments in `requests.rs` and `scenes.rs`.
//! `pictures.rs` says how pictures may differ.

use std::{collections::BTreeMap, sync::Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::compatibility::{self, Change};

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
        name: "a large sprite is exported as the same pixels in a PNG file of other bytes",
        covers: |_, change| {
            let pixels = |text: &str| {
                Some(image::load_from_memory(&BASE64_STANDARD.decode(text.trim_matches('"')).ok()?).ok()?.into_rgba8())
            };
            change.place.ends_with(".base64")
                && pixels(&change.released).is_some_and(|it| Some(it) == pixels(&change.present))
        },
    },
    Correction {
        name: "the events that a script gets, and may pass on, have more fields",
        covers: |_, change| {
            let [released, present] =
                [&change.released, &change.present].map(|text| serde_json::from_str(text).unwrap_or(Value::Null));
            released["event"].is_object() && compatibility::in_json("", &released, &present).is_empty()
        },
    },
    Correction {
        name: "a field that takes more kinds of values refuses others in other words",
        covers: |_, change| {
            let names = |field| change.released.contains(&format!("{field}: ")) && change.present.contains(field);
            let is_message = change.place.ends_with(".detail") || change.place.ends_with(".message");
            is_message && ["color", "ease", "fill", "frame", "rect", "stroke", "text"].into_iter().any(names)
        },
    },
    Correction {
        name: "a schema allows more kinds of values",
        covers: |what, change| what == "/openapi.json" && WIDENED.iter().any(|place| change.place.contains(place)),
    },
    Correction {
        name: "the errors for a cut GIF and for a wrong --out are more exact",
        covers: |_, change| {
            let causes = ["the GIF image is damaged or cut off", "the name gives no format"];
            causes.iter().any(|cause| change.released.contains(cause) && change.present.contains(cause))
        },
    },
    Correction {
        name: "a path starts from the file that names it, which may also be a map or an atlas",
        covers: |_, change| change.released.replace("the scene file", "the file that names it") == change.present,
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

/// The places in the OpenAPI document whose schemas have become one of several choices, or have wider limits.
const WIDENED: [&str; 11] = [
    ".Applied.properties.ids.",
    ".Ease.",
    ".Shape.properties.line.minItems",
    ".Shape.properties.rect.",
    ".schemas.Text.",
    ".properties.color.anyOf",
    ".properties.fill.anyOf",
    ".properties.frame.",
    ".properties.stroke.anyOf",
    "/batch.post.requestBody.",
    "/sprites/{name}.put.parameters",
];

/// Has objects `wait` in place of `stop` and `bounce`, which no longer let one go deeper into what it overlaps already.
pub fn without_stop_and_bounce(text: &str) -> String {
    let starts = [r#"on_collision = ""#, r#""on_collision":""#];
    let pairs = starts.into_iter().flat_map(|start| ["stop", "bounce"].map(|response| (start, response)));
    pairs.fold(text.into(), |text, (start, response)| {
        text.replace(&format!("{start}{response}"), &format!("{start}wait"))
    })
}

/// What is taken out of the golden scene, as the file and the text.
pub const GOLDEN_EDITS: [(&str, &str); 5] = [
    // See `without_stop_and_bounce`.
    ("spawner.luau", r#""bounce", "stop", "#),
    ("writer.luau", r#"{ "on_collision", "stop" }, "#),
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
