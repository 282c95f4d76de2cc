//! CPU per tick to move a scene and find its overlapping boxes, or with `--draw` to draw all of it.
//! Usage: native-peers SCENE [TICKS] [--draw]
//!
//! This crate is internal to the benchmark.

mod drawing;
mod pairs;
mod scene;

use std::{error::Error, path::Path};

use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, arguments): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--draw");
    let path = Path::new(arguments.first().ok_or("usage: native-peers SCENE [TICKS] [--draw]")?);
    let ticks = arguments.get(1).map_or(Ok(60), |text| text.parse())?;
    let (scene, movers) = scene::load(path)?;
    let mut report =
        json!({"peer": "native", "scene": path.file_stem().map(|stem| stem.to_string_lossy()), "ticks": ticks});
    if flags.is_empty() {
        report["broccoli"] = pairs::measure(movers.clone(), ticks, pairs::with_broccoli());
        report["rapier2d"] = pairs::measure(movers.clone(), ticks, pairs::with_rapier(&movers));
    } else {
        report["pixman"] = json!({"cpu_ms": drawing::measure(path, &scene, movers, ticks)?});
    }
    println!("{report}");
    Ok(())
}
